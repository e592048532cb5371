# The backbone and the span head alone. It needs no parser.
model:
  syntax: none
  inputs:
    tokenization: native
  decoding:
    rules: paper
    max_answer_length: 30
