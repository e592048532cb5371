# The shortest passages of SQuAD and XQuAD, which `python scripts/short_passages.py` cuts.
trainer:
  max_epochs: 1
data:
  parser: universal
  train:
    squad: {path: data/short/squad.json, lang: en}
  test:
    xquad: {path: data/short/xquad.*.json, scorer: unicode}
