# XQA's mBERT baseline (Tables 3.3 and 3.4). Add one of configs/ablation/ after it for ISDG.
trainer:
  max_epochs: 10
model:
  syntax: none
  backbone: google-bert/bert-base-multilingual-cased
  inputs:
    tokenization: native
    window: 512
    question_length: 128
  loss:
    normalization: shared
  optimizer:
    lr: 3.0e-5
  decoding:
    rules: paper
data:
  batch_size: 4
