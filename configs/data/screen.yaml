# For choosing among variants: one epoch on TyDiQA-GoldP's English questions, scored on those held
# out and on a fixed sample of MLQA's dev sets. `isdg download tydiqa` and `mlqa` put the files here.
trainer:
  max_epochs: 1
data:
  parser: universal
  holdout: 0.15
  train:
    tydiqa: {path: data/tydiqa/tydiqa-goldp-v1.1-train.json, lang: en}
  test:
    mlqa-dev-en:
      {path: data/mlqa/dev/dev-context-en-question-en.json, lang: en, scorer: mlqa, sample: 100}
    mlqa-dev-de:
      {path: data/mlqa/dev/dev-context-de-question-de.json, lang: de, scorer: mlqa, sample: 100}
    mlqa-dev-es:
      {path: data/mlqa/dev/dev-context-es-question-es.json, lang: es, scorer: mlqa, sample: 100}
    mlqa-dev-hi:
      {path: data/mlqa/dev/dev-context-hi-question-hi.json, lang: hi, scorer: mlqa, sample: 100}
    mlqa-dev-zh:
      {path: data/mlqa/dev/dev-context-zh-question-zh.json, lang: zh, scorer: mlqa, sample: 100}
    mlqa-dev-ar:
      {path: data/mlqa/dev/dev-context-ar-question-ar.json, lang: ar, scorer: mlqa, sample: 100}
    mlqa-dev-de-en:
      {path: data/mlqa/dev/dev-context-de-question-en.json, lang: de, question_lang: en, scorer: mlqa, sample: 100}
    mlqa-dev-en-de:
      {path: data/mlqa/dev/dev-context-en-question-de.json, lang: en, question_lang: de, scorer: mlqa, sample: 100}
