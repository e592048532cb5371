# The paper's +L.
model:
  syntax: isdg
  inputs:
    tokenization: words
  encoder:
    upos: true
    local_layers: 2
    global_paths: false
    final_layers: 1
    mask: soft
    fusion: replace
  decoding:
    rules: paper
    max_answer_length: 30
