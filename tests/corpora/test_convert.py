import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isdg.core.schema import Example, Gold
from isdg.corpora import open_corpus, read_corpus
from isdg.corpora.writing import write_squad
from tests.corpora.test_xqa import ASKED, TYDI, lines, split, tydi_row
from tests.support.writing import write_jsonl, write_xqa

LETTERS = 'aé北த😀\u0301"\\'
words = st.text(LETTERS, min_size=1, max_size=4) | st.just("NULL")
padding = st.text(LETTERS + " \n\r\x85\u2028\u2029\x0b\x1c\ufeff", max_size=6)
quick = settings(max_examples=20)


@st.composite
def corpora(draw):
    examples = []
    for number in range(draw(st.integers(1, 4))):
        before, answer, after = draw(padding), draw(words), draw(padding)
        answers = (Gold(answer, len(before)),) * draw(st.integers(0, 2))
        example = Example(
            f"{draw(words)}{number}",
            draw(words) + draw(padding),
            (before + answer + after,),
            answers,
            unanswerable=not answers and draw(st.booleans()),
            lang="ta",
            question_lang=draw(st.sampled_from(["ta", "en"])),
            sources=draw(st.sampled_from([(), ("北",), ("b",)])),
        )
        examples += [example, replace(example, id=f"{number}-again")][: draw(st.integers(1, 2))]
    return tuple(examples)


def unplaced(examples):
    return tuple(replace(e, answers=tuple(Gold(g.text) for g in e.answers)) for e in examples)


@quick
@given(corpora())
def test_every_format_keeps_every_question_and_answer(tmp_path_factory, examples):
    folder = tmp_path_factory.mktemp("formats")
    for write in (write_squad, write_jsonl):
        assert write(examples, folder / "a.json") == len(examples)
        again = read_corpus(folder / "a.json").examples
        assert again == examples and [e.sources for e in again] == [e.sources for e in examples]
    write_xqa(examples, folder, "dev")
    assert read_corpus(folder).examples == unplaced(examples)
    for name in ("a.json", "dev.txt", "dev_doc.json"):
        assert len((folder / name).read_text("utf-8").splitlines()) == len(examples)


@quick
@given(corpora())
def test_whole_articles_keep_every_answer_in_its_place(tmp_path_factory, examples):
    path = tmp_path_factory.mktemp("articles") / "a.json"
    for write in (write_squad, write_jsonl):
        write(examples, path)
        for old, new in zip(examples, open_corpus(path, articles=True), strict=True):
            assert unplaced([replace(new, contexts=old.contexts)]) == unplaced([old])
            for before, after in zip(old.answers, new.answers, strict=True):
                assert new.contexts[0].startswith(old.contexts[0], after.start - before.start)


@quick
@given(padding, words, padding)
def test_tydi_bytes_become_characters(tmp_path_factory, before, answer, after):
    path = tmp_path_factory.mktemp("tydi") / "a.jsonl"
    span = len(before.encode()), len((before + answer).encode()), "NONE"
    path.write_text(lines([tydi_row(1, span, text=before + answer + after)]), encoding="utf-8")
    assert read_corpus(path).examples[0].answers == (Gold(answer, len(before)),)


def paragraph(context, *ids):
    answers = [{"text": context[-1], "answer_start": len(context) - 1}]
    return {
        "context": context,
        "qas": [{"id": i, "question": "?", "answers": answers} for i in ids],
    }


@pytest.fixture
def squad(tmp_path):
    data = [
        {"title": "T", "paragraphs": [paragraph("äa", "1"), paragraph("b"), paragraph("c", "2")]},
        {"title": "T", "paragraphs": [paragraph("d", "3")]},
        {"paragraphs": [paragraph("e", "4"), paragraph("f", "5")]},
        {"title": ["odd"], "paragraphs": [paragraph("g", "6")]},
    ]
    (tmp_path / "xquad.de.json").write_text(json.dumps({"data": data}))
    return tmp_path / "xquad.de.json"


def test_an_article_is_one_entry_whatever_its_title(squad, tmp_path, isdg):
    assert isdg("convert", squad, tmp_path / "out", "--to", "squad", "--articles")[0] == 0
    examples = read_corpus(tmp_path / "out/dev.json").examples
    assert [(*e.contexts, e.answers[0].start, e.sources) for e in examples] == [
        ("äa\nb\nc", 1, ("T",)),
        ("äa\nb\nc", 5, ("T",)),
        ("d", 0, ("T",)),
        ("e\nf", 0, ()),
        ("e\nf", 2, ()),
        ("g", 0, ()),
    ]


def test_one_language_goes_straight_into_the_folder_and_comes_back(squad, tmp_path, isdg):
    out = tmp_path / "out"
    assert isdg("convert", squad, out, "--to", "xqa", "--split", "test")[1].endswith(
        "6 questions\n"
    )
    assert sorted(path.name for path in out.iterdir()) == ["test.txt", "test_doc.json"]
    isdg("convert", out, out, "--to", "jsonl")
    assert read_corpus(out / "dev.jsonl").examples == read_corpus(squad).examples


def test_several_languages_get_a_folder_each(tmp_path, isdg):
    rows = [*TYDI, tydi_row(2, language="thai")]
    (tmp_path / "a.jsonl").write_text(lines(rows), encoding="utf-8")
    status, _, err = isdg("convert", tmp_path / "a.jsonl", tmp_path / "out", "--to", "xqa")
    assert status == 0 and "yes/no questions, written as unanswerable: 1" in err
    sizes = {path.name: len(read_corpus(path).examples) for path in (tmp_path / "out").iterdir()}
    assert sizes == {"ru": 3, "fi": 1, "th": 2}


@pytest.mark.parametrize(
    ("documents", "message"),
    [(["Köln", "Cöln"], "has 2 documents"), ([], "no text")],
)
def test_what_squad_cannot_hold_is_refused(tmp_path, isdg, documents, message):
    path = split(
        tmp_path, ASKED[::-1], [[{"document": "1248"}], [{"document": d} for d in documents]]
    )
    status, _, err = isdg("convert", path, tmp_path / "out", "--to", "squad")
    assert status == 1 and message in err and not (tmp_path / "out").exists()


def test_nothing_is_overwritten_unasked(squad, tmp_path, isdg):
    command = "convert", squad, tmp_path, "--to", "xqa"
    assert isdg(*command)[0] == isdg(*command)[0] == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "--overwrite" in isdg(*command, "--articles")[2]
    assert "cannot name a split" in isdg(*command, "--split", "../dev")[2]
    assert "the input" in isdg("convert", tmp_path, tmp_path, "--to", "xqa", "--overwrite")[2]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert isdg(*command, "--articles", "--overwrite")[0] == 0
    assert read_corpus(tmp_path).examples[0].contexts == ("äa\nb\nc",)


@pytest.mark.parametrize(
    ("context", "answer", "placed"),
    [
        ("In 1950 there were 5 cats.", "5", Gold("5", 19)),
        ("Cat, concatenate, cat", "cat", Gold("cat", 18)),
        ("Concatenate a Cat", "cat", Gold("Cat", 14)),
        ("bathe cat, the cat", "the cat", Gold("the cat", 11)),
        ("150% or 50 or 50%", "50%", Gold("50%", 14)),
        ("A beast went east", "east", Gold("east", 13)),
        ("An orange has vitamin A", "A", Gold("A", 22)),
        ("1.5 or 5,000 or 5", "5", Gold("5", 16)),
        ("In Helsingissä", "Helsing", Gold("Helsing", 3)),
    ],
)
def test_an_answer_without_a_place_prefers_whole_words(tmp_path, isdg, context, answer, placed):
    write_xqa([Example("q", "?", (context,), (Gold(answer),))], tmp_path, "dev")
    for to, name in (("squad", "dev.json"), ("jsonl", "dev.jsonl")):
        isdg("convert", tmp_path / "dev.txt", tmp_path / to, "--to", to)
        assert read_corpus(tmp_path / to / name).examples[0].answers == (placed,)
    (tmp_path / "a.csv").write_text(f'question,context,answer\n?,"{context}",{answer}')
    assert read_corpus(tmp_path / "a.csv").examples[0].answers == (placed,)


@pytest.mark.parametrize("options", [[], ["--articles"]])
def test_an_answer_that_could_not_be_placed_gets_no_place_by_converting(tmp_path, isdg, options):
    rows = "T,?,Rome,Rome,0\nT,?,Oslo or Oslo,Oslo,3\nT,?,Oslo or Oslo,Bern,0"
    (tmp_path / "a.csv").write_text(f"title,question,context,answer,answer_start\n{rows}")
    assert isdg("convert", tmp_path / "a.csv", tmp_path / "out", "--to", "squad", *options)[0] == 0
    answers = [example.answers for example in read_corpus(tmp_path / "out/dev.json").examples]
    assert answers == [(Gold("Rome", 0),), (Gold("Oslo"),), (Gold("Bern"),)]


@pytest.mark.parametrize("command", [("convert", "--to", "xqa"), ("retrieve", "--retriever=bm25")])
def test_split_picks_the_input_too(tmp_path, isdg, command):
    split(tmp_path), split(tmp_path, ASKED[1:], [[{"document": "1248"}]], name="test")
    assert "Name one of dev.txt, test.txt" in isdg(*command, tmp_path, tmp_path / "o")[2]
    assert isdg(*command, tmp_path, tmp_path / "o", "--split", "test")[0] == 0
    assert [e.question for e in read_corpus(tmp_path / "o/test.txt").examples] == ["Wann?"]
