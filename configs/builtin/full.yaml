# After race.yaml: every weight is trained, on as many questions as take the race's time.
model:
  lora:
    rank: 0
data:
  train:
    squad: {path: data/squad-open/train.json, lang: en, sample: 950}
