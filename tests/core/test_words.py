from itertools import pairwise
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isdg.core.schema import Example, Gold
from isdg.core.words.answers import find_answers
from isdg.core.words.sentences import sentence_spans
from isdg.core.words.splitting import split_words, token_spans, word_spans
from isdg.core.words.terms import index_terms
from isdg.core.words.vocabulary import stop_words
from isdg.evaluation.scoring import score_answer

PIECES = [*"aT1.,'’-İς北京は한ปเ😀\u0301\u093f\u200d\u200b\xad \n。", "the", "<Query>", "п", "𠀀"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def cut(text, spans):
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize(
    ("lang", "text", "words"),
    [
        ("en", "<Query> sold 1,200.5 well-made_hats.", "sold 1,200.5 well made hats"),
        ("fr", "L’eau d'été", "L eau d été"),
        ("es", normalize("NFD", "abrió el café."), normalize("NFD", "abrió el café")),
        ("uk", "п'ять 'слів'", "п'ять слів"),
        ("ta", "சென்னை தமிழ்நாட்டின் தலைநகரம்.", "சென்னை தமிழ்நாட்டின் தலைநகரம்"),
        ("hi", "दिल्ली राजधानी है।", "दिल्ली राजधानी है"),
        ("fa", "می\u200cروم", "می\u200cروم"),
        ("ko", "서울은 수도이다.", "서울은 수도이다"),
        ("zh-hans", "<Query>是中国的首都，有GDP数据3.5万。", "是 中国 的 首都 有 GDP 数据 3.5 万"),
        (None, "中国的首都", "中国 的 首都"),
        ("ja", "東京大学はロボットを作る", "東京 大学 は ロボット を 作 る"),
        ("th", "เมืองหลวงของประเทศไทย", "เมือง หลวง ของ ประ เทศ ไทย"),
        ("en", " …\u200b❤️ ", ""),
    ],
)
def test_words_suit_the_script(lang, text, words):
    assert split_words(text, lang) == words.split()


def test_tokens_are_words_and_marks():
    text = "\ufeff<Query> isn't «3.5»?!"
    assert cut(text, token_spans(text, "en")) == ["<Query>", "isn", "'", "t", "«", "3.5", *"»?!"]


@given(texts, st.sampled_from([None, "ja", "th"]))
def test_spans_are_in_order_and_lose_nothing_visible(text, lang):
    words, tokens = word_spans(text, lang), token_spans(text, lang)
    assert cut(text, words) == split_words(text, lang)
    assert set(words) <= set(tokens)
    assert split_words(text + " は", lang)[:-1] == split_words(text, lang)  # the general pattern
    for spans in (tokens, sentence_spans(text, lang)):
        assert all(left[1] <= right[0] for left, right in pairwise(spans))
        assert all(part and part == part.strip() for part in cut(text, spans))
        assert visible("".join(cut(text, spans))) == visible(text)


def visible(text):
    return [char for char in text if char.isprintable() and char != " "]


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("en", ["Dr. J. Lee paid 3.5 dollars, i.e. little. ", '"Why?" ', "No stop\n", "End"]),
        ("en", ["It ended in 1990.[2] ", "It was Ann's. ", '"Go!" she said.']),
        ("de", ["Am 3. Oktober 1990. ", "Danach"]),
        ("zh", ["他说：“好。”", "你呢？", "不"]),
        ("hi", ["यह घर है। ", "वह नहीं"]),
        ("ko", ["수도이다. ", "크다."]),
        ("th", ["เมืองหลวง ", "ประเทศไทย"]),
    ],
)
def test_sentences(lang, sentences):
    text = "".join(sentences)
    assert cut(text, sentence_spans(text, lang)) == [one.strip() for one in sentences]


@pytest.mark.parametrize(
    ("lang", "stopped", "kept"),
    [
        ("en", "the of which", "won first two 10 invention year world name state us"),
        ("de", "der wurde für", "jahre erste zwei"),
        ("fr", "le quelle", "premier deux droite"),
        ("pl", "się który", "dwa viii"),
        ("pt", "que é", "trabalho primeira"),
        ("ru", "и который", "россия война три"),
        ("ta", "மற்றும் என்ன", "சென்னை"),
        ("uk", "і на що", "київ"),
        ("zh-hans", "的 是", "三 中国"),
    ],
)
def test_stop_words_spare_content_words_and_numbers(lang, stopped, kept):
    assert set(stopped.split()) <= stop_words(lang)
    assert not set(kept.split()) & stop_words(lang)


def test_every_language_of_the_benchmarks_has_stop_words():
    assert all(map(stop_words, ["ar", "bn", "el", "es", "fi", "hi", "id", "ja", "ko", "ro"]))
    assert all(map(stop_words, ["sw", "te", "th", "tr", "vi"]))
    assert stop_words("xx") == stop_words(None) == frozenset()


def terms(text, lang):
    return list(index_terms(text, lang))


@pytest.mark.parametrize(
    ("lang", "one", "other"),
    [
        ("fr", "Café", "cafe"),
        ("de", normalize("NFD", "Köln"), "koln"),
        ("de", "Straße", "STRASSE"),
        ("pl", "Łódź", "Lodz"),
        ("ru", "Москва\u0301 ёлки", "москве елка"),
        ("el", "ΔΡΟΜΟΣ", "δρόμους"),
        ("tr", "IRMAK İzmir", "ırmak izmir"),
        ("ar", "كِتَـاب", "الكتاب"),
        ("ar", "إسلام مدرسة مستشفى", "اسلام مدرسه مستشفي"),
        ("fa", "کتاب\u200cهای ایران", "كتابهاي ايران"),
        ("hi", "हिन्दी ज़मीन गाँव", "हिंदी जमीन गांव"),
        ("th", "๒๕๖๓", "2563"),
        ("ar", "٣٫٥ ۱۹ १९", "3.5 19 19"),
        ("ja", "ｶﾞｽ ＧＤＰ ３．５ ⽇本", "ガス gdp 3.5 日本"),
        ("ko", normalize("NFD", "한국"), "한국"),
        ("en", "Acme™ ﬁsh", "acme fish"),
    ],
)
def test_spellings_of_a_word_are_one_term_even_without_a_language(lang, one, other):
    assert terms(one, lang) == terms(other, lang) != []
    assert terms(one, None) == terms(other, None) != []


@pytest.mark.parametrize(
    ("lang", "one", "other"),
    [
        ("en-latn", "the bridges", "bridge"),
        ("de", "Müller Häuser", "Mueller Haus"),
        ("fi", "talossa", "talot"),
        ("tr", "Ankara'nın kitapları İÇİN", "ankara kitap"),
        ("nb", "bilene", "bil"),
    ],
)
def test_words_are_stemmed_in_their_language(lang, one, other):
    assert terms(one, lang) == terms(other, lang) != []


@pytest.mark.parametrize(
    ("lang", "word", "inflected", "typed"),
    [
        ("pl", "domów", "domy", "domow"),
        ("pt", "informações", "informação", "informacoes"),
        ("fr", "chantèrent", "chanter", "chanterent"),
    ],
)
def test_an_ending_with_an_accent_is_stemmed_and_may_be_typed_without(lang, word, inflected, typed):
    assert set(terms(word, lang)) & set(terms(inflected, lang))
    assert set(terms(word, lang)) & set(terms(typed, lang))


@pytest.mark.parametrize(
    ("lang", "one", "other"),
    [("ko", "산", "사"), ("hi", "काम", "कम"), ("ja", "ガ", "カ"), ("ru", "бой", "боль")],
)
def test_what_spells_a_word_is_kept(lang, one, other):
    assert set(terms(one, lang)).isdisjoint(terms(other, lang))


def test_scripts_without_word_edges_give_pairs():
    assert terms("<Query>京都府、2位", None) == ["京", "都", "府", "京都", "都府", "2", "位"]
    assert terms("서울에서", None) == ["서", "서울", "울에", "에서"]
    assert terms("น้ำมัน", None) == ["น้ำ", "มัน", "น้ำมัน"]


@given(texts, st.sampled_from([None, "en", "tr", "ja", "xx"]))
def test_no_term_is_blank(text, lang):
    assert all(term.split() == [term] for term in index_terms(text, lang))


@pytest.mark.parametrize(
    ("text", "aliases", "found"),
    [
        ("LIMA, “Lima”, Limas, sublima, Lima's", ["lima"], ["LIMA", "Lima", "Lima"]),
        ("Lord of the Rings", ["The lord-of rings!"], ["Lord of the Rings"]),
        ("Ann Lee", ["Lee", "Ann Lee", "ann lee"], ["Ann Lee", "Lee"]),
        ("Annlee, Ann B. Lee", ["Ann Lee"], []),
        ("ho ho ho", ["ho ho"], ["ho ho", "ho ho"]),
        ("the a . — $", ["the", "", " ", "A.", "—", "$"], []),
        ("15, 3.5, 5,000 and 5.", ["5"], ["5"]),
        ("İİ İzmir ΟΔΟΣ'Α", ["izmir", "οδος"], ["İzmir", "ΟΔΟΣ"]),
        ("cafe\u0301 cafe Le\u0301a", ["cafe", "Le\u0301a"], ["cafe", "Le\u0301a"]),
        ("भारती भारत", ["भारत"], ["भारत"]),
        ("北京大学在北 京", ["北京"], ["北京", "北 京"]),
        ("于1990年用GPS", ["1990 年", "gps", "990"], ["1990年", "GPS"]),
        ("서울에서는 서울대 서울이다", ["서울"], ["서울", "서울"]),
        ("NASA의 1945년에", ["nasa", "1945년", "1945", "194"], ["NASA", "1945", "1945년"]),
        ("ของประเทศไทยคือ", ["ไทย"], ["ไทย"]),
    ],
)
def test_answers_are_found_as_whole_normalised_words(text, aliases, found):
    assert cut(text, find_answers(text, aliases, None)) == found


words = st.lists(st.sampled_from(["ab", "Ab", "b", "the", "A", "北", "京"]), max_size=8)


@given(words, words, st.sampled_from([" ", ", ", "-", "_"]))
def test_an_answer_is_found_exactly_where_the_scorer_would_accept_it(text, alias, gap):
    text, alias = gap.join(text), " ".join(alias[:2])
    example = Example("", "", (text,), (Gold(alias),))
    parts = [(s, e) for s, e in word_spans(text, "zh") if text[s:e] not in ("the", "A")]
    accepted = [
        (start, end)
        for start, _ in parts
        for _, end in parts
        if start < end and score_answer(text[start:end], example, "triviaqa", "zh")[0]
    ]
    assert find_answers(text, [alias], "zh") == accepted
