# mBERT cut down to train on a CPU: the two savings of minilm.yaml, and a batch of 16 in two halves.
trainer:
  precision: bf16-mixed
  accumulate_grad_batches: 2
data:
  batch_size: 8
model:
  backbone: google-bert/bert-base-multilingual-cased
  backbone_config:
    attention_probs_dropout_prob: 0.0
  optimizer:
    freeze_embeddings: true
