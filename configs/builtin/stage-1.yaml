# After race.yaml: the winner, trained on for one pass over a new sample of questions.
model:
  optimizer:
    lr: 3.0e-4
    freeze_layers: 8
data:
  holdout: 0.02
  train:
    squad: {path: data/squad-open/train.json, lang: en, sample: 7000, sample_seed: 1}
