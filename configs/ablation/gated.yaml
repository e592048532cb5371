# ISDG as a correction to the backbone: its own subtokens, and a gate that starts closed.
model:
  syntax: isdg
  inputs:
    tokenization: native
  encoder:
    upos: true
    local_layers: 1
    global_paths: true
    final_layers: 1
    mask: soft
    fusion: gated
  decoding:
    rules: paper
    max_answer_length: 30
