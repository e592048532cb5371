# The built-in reader, trained on with LoRA above its multilingual half: the recipe for a CPU.
trainer:
  max_epochs: 1
data:
  batch_size: 8
model:
  backbone: builtin
  backbone_config:
    attention_probs_dropout_prob: 0.0  # it is slow on a processor
  lora:
    rank: 16
  optimizer:
    freeze_layers: 8
