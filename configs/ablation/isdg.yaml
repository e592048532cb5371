# The paper's +L&G, its full model.
model:
  inputs:
    tokenization: words
  encoder:
    early_layer: null
    upos: true
    local_layers: 1
    global_paths: true
    final_layers: 1
    mask: soft
    fusion: replace
  decoding:
    rules: paper
    max_answer_length: 30
