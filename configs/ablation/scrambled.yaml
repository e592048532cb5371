# A control: full ISDG over random trees. Its gain is that of the added layers, not of syntax.
model:
  syntax: isdg
  inputs:
    tokenization: words
    trees: scrambled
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
