import json
import subprocess
import sys

import pytest

SOUND = """id,question,context,answer,answer_start,is_impossible,lang
a,¿Dónde?,Él vive en Lima,Lima,12,,es
a,Where?,Lima or Lima,Lima,,,en
b,When?,Lima or Lima,,,TRUE,en
c,Why?,Lima or Lima,,,,
"""


@pytest.fixture
def check(isdg, tmp_path):
    def run(text, *options):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        return isdg("check", tmp_path / "data.csv", *options)

    return run


def test_repairs_are_listed_by_id_and_are_no_error(check):
    status, out, err = check(SOUND, "--json")
    report = json.loads(out)
    repairs = [(note["id"], note["kind"]) for note in report.pop("repairs")]
    assert (status, err) == (0, "")
    assert repairs == [("a", "byte-offset"), ("a", "first-occurrence")]
    assert report == {
        "questions": 4,
        "answered": 2,
        "unanswerable": 1,
        "unlabelled": 1,
        "contexts": 2,
        "languages": {"es": 1, "en": 2, "unknown": 1},
        "scorer": "unicode",
        "problems": [],
    }


def test_every_problem_is_listed_and_the_status_is_one(check):
    status, out, err = check(SOUND + "d,Where?,Lima,Quito\ne,,Lima\nc,Who?,Ana\n", "--json")
    report = json.loads(out)
    assert (status, report["questions"]) == (1, 7)
    assert [(note["id"], note["kind"]) for note in report["problems"]] == [
        ("d", "answer-not-found"),
        ("e", "empty-question"),
        ("c", "duplicate-id"),
    ]
    assert 'data.csv: 3 of 7 questions cannot be repaired, first question "d"' in err


def test_an_id_that_two_languages_share_by_mistake_is_listed(check):
    rows = "".join(f"{number},Where?,Lima,en\n" for number in range(10))
    status, out, _ = check(f"id,question,context,lang\n{rows}3,Wo?,Lima,de", "--json")
    report = json.loads(out)
    assert (status, report["questions"], report["languages"]) == (1, 11, {"en": 10})
    assert [(note["id"], note["kind"]) for note in report["problems"]] == [("3", "duplicate-id")]


def test_the_plain_report(check):
    _, out, _ = check(SOUND)
    assert out.startswith("questions: 4\n") and out.endswith("problems: none\n")
    assert 'unlabelled: 1 ("c")\n' in out
    assert "repairs: byte-offset 1, first-occurrence 1\n" in out
    assert 'question "a": the offset 12 counts UTF-8 bytes; the answer is at character 11.' in out


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_control_characters_do_not_reach_the_terminal(check, options):
    _, out, err = check("id,question,context,answer\n\x1b[2J,?,Lima,\x9b31m\u202e\x07", *options)
    assert (out + err).replace("\n", "").isprintable()
    assert r'question "\x1b[2J": the answer "\x9b31m\u202e\x07"' in err


def test_check_and_score_load_no_heavy_library(tmp_path):
    (tmp_path / "gold.csv").write_text("id,question,context,answer\n1,Where?,Lima,Lima")
    (tmp_path / "predictions.json").write_text('{"1": "Lima"}')
    program = """
import sys
from isdg.cli import main
main(["check", sys.argv[1]])
main(["score", *sys.argv[1:]])
heavy = {"torch", "numpy", "pyarrow", "openpyxl", "langcodes", "requests", "transformers"}
assert not heavy & set(sys.modules)
"""
    files = tmp_path / "gold.csv", tmp_path / "predictions.json"
    subprocess.run([sys.executable, "-c", program, *files], check=True, capture_output=True)
