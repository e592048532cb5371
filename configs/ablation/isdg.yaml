# The paper's +L&G, its full model.
model:
  syntax: isdg
  inputs:
    tokenization: words
  encoder:
    upos: true
    local_layers: 1
    global_paths: true
    final_layers: 1
    mask: soft
    fusion: replace
  decoding:
    rules: paper
    max_answer_length: 30
