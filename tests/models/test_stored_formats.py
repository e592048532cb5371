"""What earlier releases stored must keep opening. Add a fixture with every new format; never
rewrite an old one. The parse cache has its own, beside the parsing tests."""

import shutil
from dataclasses import replace

import huggingface_hub
import pytest
import torch

import isdg as package
from isdg.evaluation import question_scores, runs
from isdg.evaluation.runs import Run
from isdg.models import checkpoints, exports
from tests.conftest import ROOT
from tests.support.builders import number_rows
from tests.support.open_domain import open_domain
from tests.support.project import checkpoint, predictions, results, sets

FIXTURES = ROOT / "tests" / "fixtures"


def versions(newest):
    return pytest.mark.parametrize("version", range(1, newest + 1))


def assert_answers_as_recorded(folder, run):
    reader = package.load(folder, parser="flat")
    for record in run.read_answers("numbers"):
        [answer] = reader(record.question, record.context, lang="en")
        assert (answer.start, answer.end) == (record.start, record.end)
        assert answer.score == pytest.approx(record.score, abs=1e-5)


@versions(checkpoints.FORMAT)
def test_a_stored_checkpoint_tests_resumes_and_exports(project, version):
    stored = FIXTURES / f"run-v{version}"
    assert checkpoint(stored, "best")["isdg"]["format"] == version
    scorer = results(stored)["sets"]["numbers"]["scorer"]
    data = sets(numbers={"path": project.data, "lang": "en", "scorer": scorer})
    options = [f"--data.test={data}", "--model.inputs.trees=scrambled"]
    test = project.run("test", "--ckpt_path", stored, *options)
    assert "model.inputs.trees stays parsed" in project.err  # a setting newer than the fixture
    assert (predictions(test), results(test)["sets"]) == (
        predictions(stored),
        results(stored)["sets"],
    )
    epochs = checkpoint(stored, "best")["epoch"] + 2
    resumed = project.run("fit", "--ckpt_path", stored, f"--trainer.max_epochs={epochs}")
    assert checkpoint(resumed)["global_step"] == 8 * epochs
    assert_answers_as_recorded(project.export(stored), Run(stored))


@versions(exports.FORMAT)
def test_a_stored_export_answers(version):
    assert_answers_as_recorded(FIXTURES / f"export-v{version}", Run(FIXTURES / f"run-v{version}"))


@versions(runs.FORMAT)
def test_stored_results_make_a_report(isdg, tmp_path, version):
    stored = FIXTURES / f"run-v{version}"
    assert [record.context for record in Run(stored).read_answers("numbers")] == [
        row[2] for row in number_rows(16)
    ]
    assert isdg("report", stored, "--out", tmp_path / "page.html")[0] == 0
    assert f"{results(stored)['average']['f1']:.1f}" in (tmp_path / "page.html").read_text()


@versions(question_scores.FORMAT)
def test_stored_scores_equal_those_of_their_answers(version):
    stored = Run(FIXTURES / f"scores-v{version}").read_scores("numbers")
    assert len(stored.ids) == 16
    assert stored == Run(FIXTURES / "run-v2").read_scores("numbers")


def test_a_stored_stitched_model_with_adapters_finds_its_bases_and_resumes(project, monkeypatch):
    stored = FIXTURES / "stitched-v4"
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(project.folder))
    for name in ("encoder", "reader"):
        snapshot = project.folder / f"models--tiny--{name}" / "snapshots" / ("0" * 40)
        shutil.copytree(stored / name, snapshot)
    for model in (stored / "run", stored / "export"):
        assert_answers_as_recorded(model, Run(stored / "run"))
    resumed = project.run("fit", "--ckpt_path", stored / "run", "--trainer.max_epochs=3")
    assert checkpoint(resumed)["global_step"] == 24


def test_a_stored_documentqa_run_and_export_answer_as_recorded(project):
    stored = Run(FIXTURES / "documentqa-v2" / "run")
    model = FIXTURES / "documentqa-v2" / "export"
    options = [*open_domain(project), f"--data.vectors={model / 'vectors' / '0'}"]
    test = Run(project.run("test", *options, "--ckpt_path", stored.folder))
    reader = package.load(model)
    for record, again in zip(stored.read_answers("docs"), test.read_answers("docs"), strict=True):
        assert again == replace(record, score=again.score, no_answer=again.no_answer)
        assert again.score == pytest.approx(record.score, abs=1e-5)
        assert reader(record.question, record.context, lang="en")[0].text == record.text
    epochs = checkpoint(stored.folder, "best")["epoch"] + 2
    resume = ["--ckpt_path", stored.folder, f"--trainer.max_epochs={epochs}"]
    assert checkpoint(project.run("fit", *options, *resume))["global_step"] == 6 * epochs


def test_a_checkpoint_of_a_later_release_is_refused(project):
    torch.save({"isdg": {"format": checkpoints.FORMAT + 1}}, project.folder / "later.ckpt")
    assert "Upgrade isdg" in project.refusal("test", "--ckpt_path", project.folder / "later.ckpt")


@pytest.mark.parametrize("entry", [{}, {"format": "1"}, {"format": 1}])
def test_a_checkpoint_that_lacks_a_part_is_called_damaged(project, entry):
    torch.save({"isdg": entry}, project.folder / "part.ckpt")
    assert "is damaged" in project.refusal("test", "--ckpt_path", project.folder / "part.ckpt")
