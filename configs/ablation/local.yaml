# The paper's +L.
model:
  inputs:
    tokenization: words
  encoder:
    early_layer: null
    upos: true
    local_layers: 2
    global_paths: false
    final_layers: 1
    mask: soft
    fusion: replace
  decoding:
    rules: paper
    max_answer_length: 30
