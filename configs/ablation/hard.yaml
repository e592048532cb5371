# The backbone's own subtokens, attention along edges only, and added layers that learn faster.
model:
  syntax: isdg
  inputs:
    tokenization: native
  encoder:
    upos: true
    local_layers: 1
    global_paths: true
    final_layers: 1
    mask: hard
    fusion: replace
  optimizer:
    new_lr: 5.0e-4
  decoding:
    rules: paper
    max_answer_length: 30
