# The paper's +POS.
model:
  inputs:
    tokenization: words
  encoder:
    early_layer: null
    upos: true
    local_layers: 0
    global_paths: false
    final_layers: 0
    mask: soft
    fusion: replace
  decoding:
    rules: paper
    max_answer_length: 30
