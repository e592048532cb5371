"""Where answers may begin and end, how long they may be, and how much of a question is read."""

import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import transformers

import isdg as package
from isdg.config import DecodingConfig, InputConfig
from isdg.core.schema import Example, Gold
from isdg.features import subtokens
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.features.windows import Annotations
from isdg.models.boundaries import word_boundaries
from isdg.models.decoding import Decoder
from tests.conftest import ROOT
from tests.features.test_offsets import MBERT, XLMR, tokenizer
from tests.support.builders import letter_tokenizer, save_backbone, tiny_bert, windows_for
from tests.support.models import built, saved

FAIR = Decoder(128, whole_words=True)
MODEL = ROOT / "tests" / "fixtures" / "export-v2"


@pytest.mark.parametrize(
    "units",
    [
        "Die| |Französische| |Küste|,| |1.950|,| |3,5| |km|.",
        "किसान| |चावल| |उगाते| |हैं|।",
        unicodedata.normalize("NFD", "café| |서|울|은"),
        "東|京|は|1950|年|に|Tokyo|ー",
        "น้ำ|ที่|นี่",
        "بِ|ا|ل|ق|ل|م",
        "Ankara|'|da| |м'ята| |Donau\xadschiff| |👩‍👩‍👧|\r\n",
    ],
)
def test_answers_may_begin_and_end_only_between_these(units):
    text = units.replace("|", "")
    places = np.flatnonzero(word_boundaries(text))
    assert "|".join(text[a:b] for a, b in pairwise(places)) == units


@pytest.mark.parametrize("name", [MBERT, XLMR])
@pytest.mark.parametrize("context", ["किसान चावल उगाते हैं।", "Die Stratigraphie Frankreichs"])
def test_no_logits_give_a_part_of_a_word(name, context):
    example, [window] = windows_for(tokenizer(name), "?", context)
    words = context.replace("।", " ।").split()
    for seed in range(20):
        logits = np.random.default_rng(seed).normal(size=(len(window.tokens), 2)).astype("f")
        for answer in FAIR(example, [(window, logits)], top_k=3).answers:
            assert set(answer.text.replace("।", " ।").split()) <= set(words)


def test_a_model_that_abstains_answers_from_the_paragraph_whose_span_most_beats_its_null():
    _, [window] = windows_for(letter_tokenizer(), "?", "a")
    example = Example("q", "?", ("a", "b"))
    scored = []
    for context, (span, null) in enumerate([(5, 9), (3, 1)]):
        logits = np.full((len(window.tokens), 2), span, "f")
        logits[window.null] = null
        scored.append((window._replace(context=context), logits))
    relative = replace(FAIR, against_null=True)
    assert (FAIR(example, scored).text(0.5), relative(example, scored).text(0.5)) == ("a", "b")
    assert relative(example, scored).no_answer == FAIR(example, scored[1:]).no_answer


@pytest.mark.parametrize(
    ("normalization", "threshold", "expected"),
    [("window", 0.5, True), ("window", None, False), ("shared", 0.5, False)],
)
def test_a_module_and_its_export_compare_paragraphs_alike(
    isdg, backbone, tmp_path, normalization, threshold, expected
):
    module = built(backbone, syntax="none", loss={"normalization": normalization})
    module._tuned_threshold = threshold
    assert isdg("export", saved(module, tmp_path / "a.ckpt"), tmp_path / "export")[0] == 0
    reader = package.load(tmp_path / "export", no_answer_threshold=1)
    assert module.decoder == reader._decode == replace(FAIR, against_null=expected)


def test_the_oracle_is_what_the_decoder_can_reach():
    context = "ab " * 20 + "cde"
    golds = [Gold("d", 61), Gold(context[:59], 0)]
    example, windows = windows_for(letter_tokenizer(), "Q", context, golds)
    assert FAIR.reachable(example, windows) == {"cde", context[:59]}
    assert Decoder(30, whole_words=False).reachable(example, windows) == {"d"}


def test_only_the_papers_rules_cap_an_answer_at_30_subtokens(backbone):
    architecture = built(backbone).architecture
    assert architecture.decoder(DecodingConfig()) == FAIR
    assert architecture.decoder(DecodingConfig(rules="paper")) == Decoder(30, whole_words=False)


def test_a_reader_reads_a_long_question_to_its_end():
    reader, start = package.load(MODEL), "ab " * 60
    scores = {reader(start + end, "fg 12 h.")[0].score for end in ("How many?", "So it is.")}
    assert len(scores) == 2


@pytest.mark.parametrize(("length", "read"), [(300, 300), (400, 334)])
def test_windows_still_overlap_beside_a_long_question(length, read):
    featurizer, counts = SubwordFeaturizer(letter_tokenizer(), InputConfig(), edges=None), Counter()
    examples = [Example("q", "a " * length, ("b " * 200,), (Gold("b " * 19 + "b", 130),))]
    windows = list(featurizer.windows(examples, Annotations(whole_question=True), counts))
    assert {int((window.tokens["type"] == 0).sum()) - 2 for window in windows} == {read}
    assert counts["questions_cut"] == (read < length)
    assert any(window.last - window.first == 19 for window in windows)


@pytest.mark.parametrize("name", [MBERT, XLMR])
def test_a_long_text_is_tokenised_in_pieces_to_the_same_subtokens(name, monkeypatch):
    texts = ["Die Küste  liegt\nim Süden Frankreichs. " * 9, "", "kurz"]
    cutter = subtokens.Subtokenizer(tokenizer(name))
    whole = cutter.native(texts, [None] * 3)
    monkeypatch.setattr(subtokens, "_CHARACTERS_AT_ONCE", 40)
    np.testing.assert_equal(cutter.native(texts, [None] * 3), whole)


def test_names_of_files_in_a_list_are_neither_searched_nor_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my notes.text").write_text("ab 12 cde.")
    Path("fg").write_text("ab 13 cde.")
    Path("manuals").mkdir()
    reader = package.load(MODEL)
    for names in (["manuals"], ["gone/a.txt", "b.txt"], ["my notes.text"], [str(tmp_path)]):
        with pytest.raises(package.IsdgError, match="pass `Path`s"):
            reader("How many?", documents=names)
    assert reader("How many fg?", documents=["fg"])[0].text == "fg"
    assert reader("How many txt?", documents={0: "a.txt"})[0].text in "a.txt"


def test_a_backbones_span_head_is_kept_by_default(tmp_path):
    model = tiny_bert(transformers.BertForQuestionAnswering)
    folder = save_backbone(tmp_path, model, letter_tokenizer())
    kept, replaced = (built(folder, encoder=encoder) for encoder in ({}, {"fusion": "replace"}))
    assert kept.network.head.weight.equal(model.qa_outputs.weight)
    assert (kept.has_trained_head, replaced.has_trained_head) == (True, False)


def test_a_backbone_without_all_its_weights_is_refused(backbone):
    with pytest.raises(package.IsdgError, match="no weights for"):
        built(backbone, backbone_config={"num_hidden_layers": 2})
