# A small training file and a quick test: 1,000 of TyDiQA-GoldP's English questions, and 100 of its
# dev questions in each of six languages. `isdg download tydiqa` puts the files here.
data:
  holdout: 0.05
  eval_batch_size: 4
  train:
    tydiqa: {path: data/tydiqa/tydiqa-goldp-v1.1-train.json, lang: en, sample: 1000}
  test:
    tydiqa-en: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: en, sample: 100}
    tydiqa-fi: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: fi, sample: 100}
    tydiqa-ko: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: ko, sample: 100}
    tydiqa-ru: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: ru, sample: 100}
    tydiqa-sw: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: sw, sample: 100}
    tydiqa-ar: {path: data/tydiqa/tydiqa-goldp-v1.1-dev.json, lang: ar, sample: 100}
