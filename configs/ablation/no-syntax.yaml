# A control: the same model, trained and tested on words and sentences without tags or trees. Give
# it last, so that no data config names another parser.
data:
  parser: flat
