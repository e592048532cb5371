# mBERT cut down to train on a CPU: only its upper six layers learn.
trainer:
  accumulate_grad_batches: 2
data:
  batch_size: 8
model:
  backbone: google-bert/bert-base-multilingual-cased
  backbone_config:
    # PyTorch's fused attention kernel for CPUs has no dropout; with any, it is not used.
    attention_probs_dropout_prob: 0.0
  optimizer:
    lr: 1.0e-4
    new_lr: 5.0e-4
    freeze_layers: 6
