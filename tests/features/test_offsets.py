"""Offsets and windows with the published tokenisers."""

import unicodedata
from collections import Counter
from functools import cache

import numpy as np
import pytest

from isdg.config import InputConfig
from isdg.core.schema import UPOS, Example, Gold
from isdg.datamodules.preparing import Preparer
from isdg.datamodules.sets import DataFile, QuestionSet
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.features.windows import Annotations, list_edges
from isdg.models.decoding import Decoder
from isdg.nn.backbone import Backbone
from tests.support.builders import letter_tokenizer, parse_of, windows_for
from tests.support.hub import from_hub

MBERT, XLMR = "google-bert/bert-base-multilingual-cased", "FacebookAI/xlm-roberta-base"
both_backbones = pytest.mark.parametrize("name", [MBERT, XLMR])
both_ways = pytest.mark.parametrize("tokenization", ["native", "words"])


@cache
def tokenizer(name):
    return Backbone.find(from_hub(name)).tokenizer


def labelled_answer(name, question, context, gold, **inputs):
    """What a model would answer whose logits peak at the training labels."""
    text = context if isinstance(context, str) else context[0]
    example, windows = windows_for(
        tokenizer(name), question, context, [Gold(gold, text.rindex(gold))], **inputs
    )
    logits = [np.zeros((len(window.tokens), 2), np.float32) for window in windows]
    for window, rows in zip(windows, logits, strict=True):
        rows[window.first, 0] = rows[window.last, 1] = 9
    [answer] = Decoder(30, whole_words=False)(example, zip(windows, logits, strict=True)).answers
    return answer.text, answer.start, answer.end


def pieces(name, window):
    return tokenizer(name).convert_ids_to_tokens(window.tokens["id"].tolist())


def nfd(text):
    return unicodedata.normalize("NFD", text)


@both_backbones
@both_ways
@pytest.mark.parametrize(
    ("context", "gold", "start"),
    [
        ("Tea is sufficient", "sufficient", 7),
        ("Capital: Lima.", "Lima", 9),
        ("Capital: \u00a0\n Lima .", "Lima", 12),
        (nfd("Ana abrió el café"), nfd("café"), 14),
        (nfd("수도는 서울 이다"), nfd("서울"), 8),
        ("北京是首都", "北京", 0),
        ("Lima is dry", "Lima", 0),
        ("Lima is dry", "dry", 8),
        ("😀 a </s> or [SEP] then Lima", "Lima", 23),
        ("It is dry. " * 200 + "It is Lima.", "Lima", 2206),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_gold_answer_comes_back_exactly(name, tokenization, context, gold, start):
    found = labelled_answer(name, "What?", context, gold, tokenization=tokenization)
    assert found == (gold, start, start + len(gold))


def test_a_bare_space_piece_is_never_an_answer_and_belongs_to_the_next_word():
    example, [window] = windows_for(tokenizer(XLMR), "What?", "Tea is sufficient")
    bare = pieces(XLMR, window).index("▁")
    logits = np.zeros((len(window.tokens), 2), np.float32)
    logits[bare], logits[bare + 1] = 9, 1
    assert (
        Decoder(30, whole_words=False)(example, [(window, logits)]).answers[0].text == "sufficient"
    )
    assert (bare, bare + 1, "subtoken") in list_edges(window)


@both_backbones
def test_native_windows_are_what_the_tokenizer_gives_with_case_and_accents(name):
    _, [window] = windows_for(tokenizer(name), "Hà Nội?", "서울 is far.")
    pair = tokenizer(name)("Hà Nội?", "서울 is far.")
    assert window.tokens["id"].tolist() == pair["input_ids"]
    assert window.tokens["type"].tolist() == pair.get("token_type_ids", [0] * len(window.tokens))
    assert {"Hà", "Nội", "서울"} <= {piece.lstrip("▁") for piece in pieces(name, window)}


@both_backbones
@both_ways
def test_special_tokens_in_the_text_stay_text(name, tokenization):
    text = "</s> a<s> [SEP] <pad> [PAD] <mask>"
    _, [window] = windows_for(tokenizer(name), text, text, tokenization=tokenization)
    special = np.isin(window.tokens["id"], tokenizer(name).all_special_ids)
    assert special.sum() == tokenizer(name).num_special_tokens_to_add(pair=True)
    assert (window.tokens["sentence"][special] == -1).all()


@both_backbones
def test_a_long_question_is_cut_counted_and_answered(name):
    counts, question = Counter(), "why " * 300
    _, [window] = windows_for(tokenizer(name), question, "Lima", counts=counts)
    assert (counts["questions_cut"], "".join(pieces(name, window)).count("why")) == (1, 64)
    assert labelled_answer(name, question, "Lima", "Lima") == ("Lima", 0, 4)


def test_windows_step_by_128_and_point_at_the_first_special_token_without_the_answer():
    context = "a " * 700 + "b"
    _, windows = windows_for(letter_tokenizer(), "q", context, [Gold("b", 1400)])
    assert [int(window.tokens["start"][3]) // 2 for window in windows] == [0, 128, 256, 384]
    assert [len(window.tokens) for window in windows] == [384, 384, 384, 321]
    assert [(w.first, w.last) for w in windows] == [(0, 0)] * 3 + [(319, 319)]


def test_t5_points_at_the_separator_after_the_question():
    _, [window] = windows_for(tokenizer("google-t5/t5-small"), "Who is it?", "Ana")
    assert (window.first, pieces("google-t5/t5-small", window).index("</s>")) == (4, 4)


def test_a_contraction_is_read_as_its_words_or_as_written():
    text = "Er ist im Haus"
    words = [("Er", "PRON", 2, "nsubj"), ("ist", "AUX", 0, "root"), ("in", "ADP", 5, "case", 7, 9)]
    context = (
        text,
        parse_of(text, [*words, ("dem", "DET", 5, "det", 7, 9), ("Haus", "NOUN", 2, "obl")]),
    )
    for tokenization, read in (("words", ["in", "dem"]), ("native", ["im"])):
        _, [window] = windows_for(tokenizer(MBERT), "Wo", context, tokenization=tokenization)
        assert pieces(MBERT, window)[5:-2] == read
        assert labelled_answer(MBERT, "Wo", context, "im Haus", tokenization=tokenization) == (
            "im Haus",
            7,
            14,
        )


def test_a_piece_across_two_words_goes_to_the_one_it_overlaps_most():
    context = (
        "cannot",
        parse_of("cannot", [("ca", "AUX", 0, "root"), ("nnot", "PART", 1, "advmod")]),
    )
    _, [window] = windows_for(tokenizer(MBERT), "Wo", context)
    assert (pieces(MBERT, window)[3], UPOS[window.tokens["upos"][3]]) == ("cannot", "PART")


def test_the_best_span_is_found_among_several_contexts():
    example = Example("q", "q", ("a b", "c de"), (Gold("de", 2, context=1),))
    featurizer = SubwordFeaturizer(letter_tokenizer(), InputConfig(), edges=None)
    windows = list(featurizer.windows([example], Annotations(), Counter()))
    assert [(w.context, w.first, w.last) for w in windows] == [(0, 0, 0), (1, 4, 5)]
    logits = [np.zeros((7, 2), np.float32) for _ in windows]
    logits[1][4, 0] = logits[1][5, 1] = 9
    [answer] = Decoder(30, whole_words=False)(example, zip(windows, logits, strict=True)).answers
    assert (answer.text, answer.start) == ("de", 2)


@both_backbones
def test_xquad_answers_survive_the_round_trip(shared, name):
    preparer = Preparer(SubwordFeaturizer(tokenizer(name), InputConfig(), edges=None))
    for lang in ("en", "de", "el", "es", "hi", "ru"):
        file = DataFile(str(shared / "data" / "xquad" / f"xquad.{lang}.json"))
        prepared = preparer.prepare(QuestionSet.read(lang, file, parser="flat", labelled=True))
        assert prepared.oracle()["f1"] >= 99
