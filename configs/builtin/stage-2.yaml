# After race.yaml: adapters on both halves, more unanswerable questions, and questions in French
# and Romanian. No test set has those two languages, so the scores stay zero-shot.
trainer:
  max_steps: 2000
model:
  backbone_config:
    attention_probs_dropout_prob: 0.0
    hidden_dropout_prob: 0.0
  optimizer:
    lr: 3.0e-4
data:
  holdout: 0.015
  train:
    squad: {path: data/squad-open-2/train.json, lang: en, sample: 13500, sample_seed: 2}
    french: {path: data/squad-fr/train.json}
    romanian: {path: data/squad-ro/train.json}
  val:
    mlqa-de-en: {path: data/mlqa/dev/dev-context-de-question-en.json, scorer: mlqa, sample: 80}
    mlqa-en-de: {path: data/mlqa/dev/dev-context-en-question-de.json, scorer: mlqa, sample: 80}
