# The paper's +POS.
model:
  syntax: isdg
  inputs:
    tokenization: words
  encoder:
    upos: true
    local_layers: 0
    global_paths: false
    final_layers: 0
    mask: soft
    fusion: replace
  decoding:
    rules: paper
    max_answer_length: 30
