# The default model: syntax enters halfway up the backbone, and nothing stands on top.
model:
  inputs:
    tokenization: native
  encoder:
    early_layer: middle
    upos: false
    local_layers: 0
    global_paths: false
    final_layers: 0
