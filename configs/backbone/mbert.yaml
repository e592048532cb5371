model:
  backbone: google-bert/bert-base-multilingual-cased
