# Open-domain sets that `isdg retrieve` builds from SQuAD and XQuAD. Short paragraphs and a sample of
# the questions make a fit half an hour on one core. docs/results.md builds a test set, and this
# command builds the training set:
#   isdg retrieve data/squad/train-v1.1-subset.json data/open/en --split train --force-gold
trainer:
  max_epochs: 1
model:
  loss:
    normalization: shared
  decoding:
    rules: paper
data:
  batch_size: 4
  paragraph_words: 100
  train:
    squad-open: {path: data/open/en/train.txt, lang: en, sample: 2500}
  test:
    open-en: {path: data/open/en/test.txt, lang: en, scorer: triviaqa}
    open-de: {path: data/open/de/test.txt, lang: de, scorer: triviaqa}
    open-ru: {path: data/open/ru/test.txt, lang: ru, scorer: triviaqa}
