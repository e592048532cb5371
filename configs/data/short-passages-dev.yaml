# After short-passages.yaml: a brief fit that is tested on MLQA dev, to choose settings.
data:
  train:
    squad: {path: data/short/squad.json, lang: en, sample: 800}
  test:
    mlqa-dev: {path: data/short/dev-*.json, scorer: mlqa}
