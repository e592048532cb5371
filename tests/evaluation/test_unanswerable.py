"""Answerable and unanswerable questions are scored apart, as by SQuAD 2.0's script."""

import json

import pytest

from isdg.core.schema import Example, Gold
from isdg.corpora import read_corpus
from isdg.evaluation.scoring import score_answer
from isdg.lightning_modules.metrics import AnswerScores
from tests.evaluation.test_report import Page
from tests.support.builders import write_squad
from tests.support.project import logged, results, sets

TEXT = "The ferry leaves Bergen at nine."
GOLD = {"a": "Bergen", "b": "at nine", "c": "ferry", "d": None, "e": None}
PREDICTED = {"a": "Bergen", "b": "nine", "c": "", "d": "", "e": "Bergen"}
EXPECTED = {
    "exact_match": 40,
    "f1": 100 * (1 + 2 / 3 + 1) / 5,
    "answerable_exact_match": 100 / 3,
    "answerable_f1": 100 * (1 + 2 / 3) / 3,
    "answerable_questions": 3,
    "unanswerable_exact_match": 50,
    "unanswerable_f1": 50,
    "unanswerable_questions": 2,
}


@pytest.fixture
def mixed(tmp_path):
    rows = [(name, "What?", TEXT, answer) for name, answer in GOLD.items()]
    return write_squad(tmp_path / "mixed.json", rows)


def test_score_gives_each_kind_its_figures(isdg, mixed, tmp_path):
    (path := tmp_path / "predictions.json").write_text(json.dumps(PREDICTED))
    scores = json.loads(isdg("score", mixed, path, "--json", "--scorer=squad")[1])
    assert scores == pytest.approx(EXPECTED | {"scorer": "squad"})
    assert isdg("score", mixed, path)[1].splitlines()[2:] == [
        "answerable: exact match 33.33, F1 55.56, questions: 3",
        "unanswerable: exact match 50.00, F1 50.00, questions: 2",
    ]
    path.write_text('{"a": "Bergen"}')  # a missing prediction is no abstention
    scores = json.loads(isdg("score", mixed, path, "--json")[1])
    assert (scores["unanswerable_f1"], scores["unanswerable_questions"]) == (0, 2)


def test_the_metric_gives_the_kinds_once_it_has_seen_both(mixed):
    examples, texts = read_corpus(mixed).examples, list(PREDICTED.values())
    metric = AnswerScores("squad")
    metric.update([], [])
    assert metric(texts[3:], examples[3:]) == {"exact_match": 50, "f1": 50}
    metric.update(texts[:3], examples[:3])
    assert {key: value.item() for key, value in metric.compute().items()} == pytest.approx(EXPECTED)


def test_abstaining_does_not_match_a_stray_full_stop_among_the_gold_answers():
    example = Example("q", "From where?", (TEXT,), (Gold("Bergen"), Gold(".")))
    assert score_answer("", example, "squad", "en") == (0, 0)


def test_a_run_records_logs_prints_and_reports_each_kind(project, mixed):
    files = sets(mixed=mixed, numbers=project.data)
    run = project.run("test", f"--data.test={files}", "--model.decoding.no_answer_threshold=0")
    both, one = results(run)["sets"].values()
    assert [both[key] for key in EXPECTED] == [40, 40, 0, 0, 3, 100, 100, 2]
    assert [key for key in EXPECTED if key in one] == ["exact_match", "f1"]
    [row] = logged(run, "test/mixed/unanswerable_f1")
    assert [float(row[f"test/mixed/{key}"]) for key in EXPECTED] == [both[key] for key in EXPECTED]
    assert [line.split() for line in project.out.splitlines() if "answerable" in line] == [
        ["mixed,", "answerable", "en", both["scorer"], "3", "0.0", "0.0"],
        ["mixed,", "unanswerable", "en", both["scorer"], "2", "100.0", "100.0"],
    ]
    project.isdg("report", run)
    assert "unanswerable2100.0100.0" in "".join(Page(run / "report.html").text.split())
