# Train for one epoch on a part of SQuAD 1.1, which a CPU can afford; test on XQuAD.
# The part is SQuAD's training file cut to the 44 articles with these titles (11,877 questions):
# University_of_Notre_Dame, Beyoncé, Montana, Genocide, Antibiotics, Frédéric_Chopin,
# Sino-Tibetan_relations_during_the_Ming_dynasty, IPod, The_Legend_of_Zelda:_Twilight_Princess,
# Spectre_(2015_film), 2008_Sichuan_earthquake, New_York_City, To_Kill_a_Mockingbird, Solar_energy,
# Tajikistan, Anthropology, Portugal, Kanye_West, Buddhism, American_Idol, Dog,
# 2008_Summer_Olympics_torch_relay, Alfred_North_Whitehead, Financial_crisis_of_2007%E2%80%9308,
# Saint_Barth%C3%A9lemy, Genome, Comprehensive_school, Republic_of_the_Congo, Prime_minister,
# Institute_of_technology, Wayback_Machine, Dutch_Republic, Symbiosis, Canadian_Armed_Forces,
# Cardinal_(Catholicism), Iranian_languages, Lighting,
# Separation_of_powers_under_the_United_States_Constitution, Architecture, Human_Development_Index,
# Southern_Europe, BBC_Television, Arnold_Schwarzenegger, Plymouth.
trainer:
  max_epochs: 1
data:
  holdout: 0.02
  train:
    squad: {path: data/squad/train-v1.1-subset.json, lang: en}
  test:
    xquad-en: {path: data/xquad/xquad.en.json, lang: en}
    xquad-de: {path: data/xquad/xquad.de.json, lang: de}
    xquad-el: {path: data/xquad/xquad.el.json, lang: el}
    xquad-es: {path: data/xquad/xquad.es.json, lang: es}
    xquad-hi: {path: data/xquad/xquad.hi.json, lang: hi}
    xquad-ru: {path: data/xquad/xquad.ru.json, lang: ru}
