# The race between two recipes for the built-in reader. docs/stitching.md has the commands.
trainer:
  max_epochs: 1
  num_sanity_val_steps: 0
model:
  syntax: none
  backbone_config:
    attention_probs_dropout_prob: 0.0
  inputs:
    step: 240
  lora:
    rank: 16
data:
  batch_size: 8
  eval_batch_size: 4
  holdout: 0.03
  train:
    squad: {path: data/squad-open/train.json, lang: en, sample: 2400}
  val:
    mlqa-en: {path: data/mlqa/dev/dev-context-en-question-en.json, scorer: mlqa, sample: 80}
    mlqa-de: {path: data/mlqa/dev/dev-context-de-question-de.json, scorer: mlqa, sample: 80}
    mlqa-es: {path: data/mlqa/dev/dev-context-es-question-es.json, scorer: mlqa, sample: 80}
    mlqa-hi: {path: data/mlqa/dev/dev-context-hi-question-hi.json, scorer: mlqa, sample: 80}
    mlqa-zh: {path: data/mlqa/dev/dev-context-zh-question-zh.json, scorer: mlqa, sample: 80}
    mlqa-ar: {path: data/mlqa/dev/dev-context-ar-question-ar.json, scorer: mlqa, sample: 80}
