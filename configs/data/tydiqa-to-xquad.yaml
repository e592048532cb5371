# One epoch on TyDiQA-GoldP's English questions, tested on a fixed sample of XQuAD in six
# languages. `isdg download tydiqa` and `xquad` put the files here.
trainer:
  max_epochs: 1
data:
  parser: universal
  holdout: 0.15
  train:
    tydiqa: {path: data/tydiqa/tydiqa-goldp-v1.1-train.json, lang: en}
  test:
    xquad-en: {path: data/xquad/xquad.en.json, lang: en, scorer: mlqa, sample: 200}
    xquad-de: {path: data/xquad/xquad.de.json, lang: de, scorer: mlqa, sample: 200}
    xquad-es: {path: data/xquad/xquad.es.json, lang: es, scorer: mlqa, sample: 200}
    xquad-hi: {path: data/xquad/xquad.hi.json, lang: hi, scorer: mlqa, sample: 200}
    xquad-zh: {path: data/xquad/xquad.zh.json, lang: zh, scorer: mlqa, sample: 200}
    xquad-ar: {path: data/xquad/xquad.ar.json, lang: ar, scorer: mlqa, sample: 200}
