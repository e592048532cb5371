# The whole workflow on the shipped sample. It is too small to say anything about accuracy.
trainer:
  default_root_dir: runs/demo
  devices: 1
  max_epochs: 6
model:
  backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  backbone_config:
    attention_probs_dropout_prob: 0.0
  optimizer:
    lr: 1.0e-4
    new_lr: 3.0e-4
    freeze_embeddings: true
data:
  parser: conllu:sample:parses
  batch_size: 8
  holdout: 0.1
  train:
    sample: {path: "sample:train.en.json", lang: en}
  test:
    sample-en: {path: "sample:test.en.json", lang: en}
    sample-de: {path: "sample:test.de.json", lang: de}
    sample-es: {path: "sample:test.es.json", lang: es}
