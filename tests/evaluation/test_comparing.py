"""`isdg compare`, `isdg grid` and the scrambled control."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given

from isdg.cli import main
from isdg.commands import grid
from isdg.evaluation.comparing import comparison
from isdg.evaluation.comparing.comparison import interval, passages
from isdg.evaluation.runs import Run, scores_of
from isdg.features.windows import list_edges
from isdg.graph.nodes import scramble
from tests.support.builders import letter_tokenizer, parsed_texts, windows_for
from tests.support.probes import probe
from tests.support.project import checkpoint, config
from tests.support.runs import record, write_run


@pytest.fixture
def groups(tmp_path):
    write_run(tmp_path / "bare" / "1-test", 0.1, checkpoint="a")  # tested again below
    write_run(tmp_path / "bare" / "2-test", 0.4, checkpoint="a")
    write_run(tmp_path / "bare" / "3-test", 0.6, checkpoint="b")
    write_run(tmp_path / "x_y|z", 0.75, syntax=True)
    return tmp_path / "bare", tmp_path / "x_y|z"


def test_compare_gives_means_spreads_differences_and_the_papers_figures(isdg, groups, tmp_path):
    lines = isdg("compare", *groups, "--format=markdown", "--plot", tmp_path / "gain.png")[
        1
    ].splitlines()
    assert lines[2] == "| tydiqa-en | squad | bare | 2 | 50.0 ± 14.1 | 50.0 |  |  | 74.3 |"
    assert (
        lines[-1]
        == r"| average | squad | x\_y\|z | 1 | 75.0 | 75.0 | +25.0 | +25.0 to +25.0 | 67.8 |"
    )
    assert (tmp_path / "gain.png").read_bytes()[1:4] == b"PNG"
    assert r"x\_y\textbar{}z & 1 & 75.0" in isdg("compare", *groups, "--format=latex")[1]
    shutil.rmtree(groups[1] / "answers")
    shutil.rmtree(groups[1] / "scores")
    last = isdg("compare", *groups)[1].splitlines()[-1]
    assert last.split() == ["average", "squad", "x_y|z", "1", "75.0", "75.0", "+25.0", "67.8"]


def test_compare_takes_only_the_named_sets(isdg, groups):
    lines = isdg("compare", *groups, "--sets", "tydiqa-en")[1].splitlines()
    assert {line.split()[0] for line in lines[1:]} == {"tydiqa-en", "average"}
    assert lines[-1].split()[-1] == "74.4"
    status, _, err = isdg("compare", *groups, "--sets", "tydiqa-en", "xquad-en")
    assert status == 1 and "set xquad-en. They share tydiqa-en" in err


FLAT = {"data": {"parser": "flat"}}


@pytest.mark.parametrize(
    "control", [{"config": FLAT, "training": {"parser": "flat"}}, {"trees": "scrambled"}]
)
def test_a_gain_stands_beside_that_over_its_control(isdg, groups, tmp_path, control):
    write_run(tmp_path / "control", 0.7, syntax=True, **control)
    header, *_, model, last = isdg("compare", *groups, tmp_path / "control", "--format=markdown")[
        1
    ].splitlines()
    assert header.endswith("| 95% interval | Control | Over control | 95% interval | Paper's F1 |")
    assert model.endswith("| +25.0 | +25.0 to +25.0 | control | +5.0 | +5.0 to +5.0 | 67.8 |")
    assert last.endswith("| 70.0 | +20.0 | +20.0 to +20.0 |  |  |  |  |")


@pytest.mark.parametrize(
    ("data", "training", "reason"),
    [
        ({}, {"parser": "universal"}, "only some"),
        ({}, {"parser": "flat and universal"}, "only some"),
        ({"parser": "universal"}, {}, "only some"),
        ({"test": {"tydiqa-en": {"parser": "stanza"}}}, {}, "only some"),
        ({"test": {"tydiqa-en": {"ranker": "tfidf"}}}, {}, "data.test.tydiqa-en.ranker"),
        ({"hide_question": "testing"}, {}, "data.hide_question"),
        ({}, {"steps": 10}, "training's steps"),
        ({}, {"questions": "other"}, "training's questions"),
        ({}, {"started_from": "other"}, "training's started_from"),
    ],
)
def test_only_the_same_recipe_without_trees_is_a_control(
    isdg, groups, tmp_path, data, training, reason
):
    settings = {
        "config": {"data": {"parser": "flat"} | data},
        "training": {"parser": "flat"} | training,
    }
    write_run(tmp_path / "other", 0.7, syntax=True, **settings)
    status, table, notes = isdg("compare", *groups, tmp_path / "other")
    assert status == 0 and "other" in table and "control" not in table.lower()
    assert "other is no control" in notes and reason in notes


@pytest.mark.parametrize(
    ("syntax", "epochs", "found"), [(True, 2, True), (True, 3, False), (False, 2, False)]
)
def test_a_control_has_as_many_epochs_whatever_its_steps(
    isdg, groups, tmp_path, syntax, epochs, found
):
    write_run(tmp_path / "model", 0.8, syntax=True, training={"epochs": 2, "steps": 5})
    write_run(
        tmp_path / "flat", 0.7, syntax=syntax, config=FLAT, training={"epochs": epochs, "steps": 4}
    )
    table = isdg("compare", groups[0], tmp_path / "model", tmp_path / "flat")[1]
    assert ("Over control" in table) == found


def test_compare_refuses_unlike_runs(isdg, groups, tmp_path):
    assert "differ in their model" in isdg("compare", tmp_path)[2]
    assert "no results" in isdg("compare", tmp_path / "none")[2]
    write_run(tmp_path / "fair", 0.5, scorer="unicode")
    assert "scored by squad and by unicode" in isdg("compare", groups[0], tmp_path / "fair")[2]
    Run(groups[1]).write_answers("tydiqa-fi", [record(str(i), "other") for i in range(20)])
    assert "tydiqa-fi has other questions" in isdg("compare", *groups)[2]


@pytest.mark.parametrize("dropped", ["answers", "scores"])
def test_answers_and_scores_give_the_same_intervals(isdg, groups, dropped):
    varied = [record(f"tydiqa-fi{i}", f"tydiqa-fi{i // 2}", i / 20) for i in reversed(range(20))]
    Run(groups[1]).write_answers("tydiqa-fi", varied)
    whole = isdg("compare", *groups)[1]
    assert whole.count(" to ") == 3
    shutil.rmtree(groups[1] / dropped)
    assert isdg("compare", *groups)[1] == whole


def test_scores_hold_no_text_and_need_labels(tmp_path):
    run = Run(tmp_path)
    run.write_answers("labelled", [record("1", "a secret", 0.5)])
    run.write_answers("unlabelled", [record("1", "a secret", None)])
    [file] = (tmp_path / "scores").iterdir()
    assert json.loads(file.read_text())["f1"] == [0.5]
    assert "secret" not in file.read_text() and "Q?" not in file.read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "Upgrade isdg"),
        ({"format": 0}, "damaged"),
        ({"format": None}, "damaged"),
        ({"f1": [0.5]}, "damaged"),
        ({"f1": [50] * 20}, "damaged"),
        ({"f1": [None] * 20}, "damaged"),
        ({"passages": [[]] * 20}, "damaged"),
        ({"fingerprint": "other"}, "other questions"),
    ],
)
def test_faulty_scores_are_refused(isdg, groups, change, message):
    shutil.rmtree(groups[1] / "answers")
    file = Run(groups[1]).scores("tydiqa-fi")
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    assert message in isdg("compare", *groups)[2]


def test_translations_of_a_passage_are_resampled_together():
    sets = {
        "xquad-en": [record("1", "one"), record("2", "one"), record("3", "two")],
        "xquad-de": [record("3", "zwei"), record("2", "eins")],
        "mine": [record("1", "other")],
    }
    numbers = passages({name: scores_of(records) for name, records in sets.items()})
    assert [part.tolist() for part in numbers] == [[0, 0, 1], [0, 1], [2]]


def test_the_interval_covers_at_its_rate_where_one_over_questions_does_not():
    random, by_passage, by_question = np.random.default_rng(0), [], []
    passage = np.repeat(np.arange(80), 4)
    for number in range(400):
        effect = random.normal(1.0, 5, 80)[passage]  # shared by two parallel sets
        differences = [effect + random.normal(0, 3, 320) for _ in range(2)]
        low, high = interval(differences, [passage, passage], resamples=400)
        by_passage.append(low <= 1 <= high)
        if number < 60:
            low, high = interval(differences, [np.arange(320), np.arange(320, 640)], resamples=200)
            by_question.append(low <= 1 <= high)
    assert np.mean(by_passage) == pytest.approx(0.95, abs=0.03)
    assert np.mean(by_question) < 0.75


def test_resampling_in_pieces_gives_the_interval_of_one_piece(monkeypatch):
    sample = [np.random.default_rng(0).normal(size=90)], [np.arange(90) // 3]
    whole = interval(*sample)
    monkeypatch.setattr(comparison, "_COUNTS_AT_ONCE", 30 * 7)
    assert interval(*sample) == pytest.approx(whole)


@given(parsed_texts())
def test_scrambling_gives_one_tree_a_sentence_and_keeps_the_rest(parsed):
    before, after = parsed[1], scramble(parsed[1])
    assert (after.forms, after.upos.tolist()) == (before.forms, before.upos.tolist())
    assert sorted(after.relations) == sorted(before.relations)
    assert (after.heads < 0).sum() == before.sentences.max() + 1
    top = np.arange(len(after.heads))
    for _ in top:
        top = np.where(after.heads[top] < 0, top, after.heads[top])
    assert (after.heads[top] == -1).all()
    assert after.sentences[top].tolist() == before.sentences.tolist()


def test_scrambled_windows_have_other_edges_and_the_same_ones_each_time():
    parsed, once, again = (
        windows_for(letter_tokenizer(), "a", "b c d e f g h", trees=trees)[1][0]
        for trees in ("parsed", "scrambled", "scrambled")
    )
    assert list_edges(parsed) != list_edges(once) == list_edges(again)
    assert parsed.tokens["id"].tolist() == once.tokens["id"].tolist()


def test_a_grid_resumes_what_is_unfinished_and_skips_what_is_finished(project, monkeypatch):
    calls = []

    def in_this_process(arguments):
        calls.append(arguments[0])
        try:
            main([*arguments, *([probe("Interrupt", batch=2)] if len(calls) == 3 else [])])
        except SystemExit as stop:
            return stop.code
        return 0

    monkeypatch.setattr(grid, "_call", in_this_process)
    variants = {"plain": None, "control": "-c configs/ablation/scrambled.yaml"}
    plan = {
        "root": str(project.root),
        "seeds": [7],
        "options": f"-c {project.config}",
        "variants": variants,
    }
    (file := project.folder / "grid.yaml").write_text(json.dumps(plan))
    assert project.isdg("grid", file)[0] == 143
    assert [line.split()[1] for line in project.isdg("grid", file, "--list")[1].splitlines()] == [
        "finished",
        "to",
    ]
    assert project.isdg("grid", file, "--index=1")[0] == project.isdg("grid", file)[0] == 0
    assert calls == ["fit", "test", "fit", "fit", "test"]
    stopped, resumed, test = sorted((project.root / "control" / "seed-7").iterdir())
    assert [checkpoint(run)["global_step"] for run in (stopped, resumed)] == [2, 8]
    assert (config(test)["seed_everything"], config(test)["model"]["inputs"]["trees"]) == (
        7,
        "scrambled",
    )
    assert "control" in project.isdg("compare", project.root / "plain", project.root / "control")[1]
    file.write_text(json.dumps(plan | {"variants": {"plain": "--trainer.max_epochs=2"}}))
    assert "finished with other flags" in project.isdg("grid", file)[2]


def test_a_grid_runs_isdg_as_a_process_and_refuses_a_faulty_file(isdg, tmp_path):
    assert (grid._call(["--version"]), grid._call(["nothing"])) == (0, 2)
    assert len(isdg("grid", "configs/grid/minilm-tydiqa.yaml", "--list")[1].splitlines()) == 9
    for text in (
        "",
        "root: a",
        "{root: a, seeds: 3, variants: {a: ''}}",
        "{root: a, seeds: [1], variants: {../a: ''}}",
        "{root: a, seeds: [1.5], variants: {a: ''}}",
    ):
        (tmp_path / "grid.yaml").write_text(text)
        assert "is not a grid" in isdg("grid", tmp_path / "grid.yaml")[2]
    (tmp_path / "grid.yaml").write_text("{root: a, seeds: [1], variants: {a: '', a: --b}}")
    assert "given twice" in isdg("grid", tmp_path / "grid.yaml")[2]


def test_a_grids_variants_are_named_as_typed(tmp_path):
    (file := tmp_path / "grid.yaml").write_text(
        "root: a\nseeds: [1]\nvariants: {no: , off: , 1.10: }", "utf-16"
    )
    assert [cell.folder.parent.name for cell in grid.read_grid(file)] == ["no", "off", "1.10"]
