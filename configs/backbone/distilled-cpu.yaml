# The distilled mBERT with its lower half frozen: half the cost of mbert-cpu.yaml, for trying ideas.
data:
  batch_size: 8
model:
  backbone: distilbert/distilbert-base-multilingual-cased
  backbone_config:
    attention_dropout: 0.0
  optimizer:
    lr: 1.0e-4
    new_lr: 5.0e-4
    freeze_layers: 3
