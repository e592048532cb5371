# A model that `isdg stitch` wrote to `stitched`, trained on with LoRA above its multilingual half.
trainer:
  precision: 32
data:
  batch_size: 8
  eval_batch_size: 4
model:
  backbone: stitched
  backbone_config:  # dropout is slow on a processor, and one epoch needs none
    attention_probs_dropout_prob: 0.0
    hidden_dropout_prob: 0.0
  cache_frozen_layers: true
  lora:
    rank: 16
  optimizer:
    freeze_layers: 8
  decoding:
    no_answer_threshold: 1  # it never abstains
