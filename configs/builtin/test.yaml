# The samples that the built-in reader is tested on.
data:
  eval_batch_size: 4
  test:
    xquad: {path: data/xquad/xquad.*.json, scorer: unicode, sample: 300}
    mlqa-de-en: {path: data/mlqa/dev/dev-context-de-question-en.json, sample: 100, sample_seed: 1}
    mlqa-en-de: {path: data/mlqa/dev/dev-context-en-question-de.json, sample: 100, sample_seed: 1}
