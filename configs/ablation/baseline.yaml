# The backbone and the span head alone. It needs no parser.
model:
  inputs:
    tokenization: native
  encoder:
    early_layer: null
    upos: false
    local_layers: 0
    global_paths: false
    final_layers: 0
    mask: soft
  decoding:
    rules: paper
    max_answer_length: 30
