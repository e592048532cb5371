# Two epochs on TyDiQA-GoldP's English questions with the bundled parser; tested on six languages of
# its dev set. `isdg download tydiqa` puts the files here.
trainer:
  max_epochs: 2
data:
  parser: universal
  holdout: 0.05
  train:
    tydiqa: {path: data/tydiqa/tydiqa-goldp-v1.1-train.json, lang: en}
  test:
    tydiqa-en: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: en}
    tydiqa-fi: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: fi}
    tydiqa-ko: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: ko}
    tydiqa-ru: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: ru}
    tydiqa-sw: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: sw}
    tydiqa-ar: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: ar}
