"""Which weights a command takes, where runs, exports and trial runs lie side by side."""

import shutil

from pytorch_lightning.utilities import rank_zero_only

from isdg import QAModule
from isdg.commands.prepare import PrepareCLI
from isdg.evaluation.comparing.groups import Group
from isdg.evaluation.runs import Run
from tests.conftest import ROOT
from tests.support.builders import number_rows, write_squad
from tests.support.project import config, results, sets

SHORT = "--trainer.limit_train_batches=1"


def test_an_export_and_its_checkpoint_are_one_model(project):
    fit = project.run("fit", SHORT)
    project.run("fit", "--trainer.fast_dev_run=true")
    tested = project.run("test", "--ckpt_path=best")
    assert results(tested)["checkpoint"].startswith(fit.name)
    export = project.export()
    project.run("test", f"--ckpt_path={export}")
    assert len(Group(project.root).runs) == 1

    reworded = [(name, "How much?", *rest) for name, _, *rest in number_rows(16)]
    other = sets(numbers=write_squad(project.folder / "other.json", reworded))
    project.run("test", f"--ckpt_path={export}", f"--data.test={other}")
    assert "questions or gold answers in numbers" in project.isdg("compare", project.root)[2]
    assert QAModule.load_from_checkpoint(fit, map_location="cpu", strict=True).has_trained_head


def test_a_fit_resumes_only_from_its_own_origin(project):
    project.run("fit", SHORT)
    first = project.export()
    second = shutil.copytree(first, project.folder / "second")
    own = [SHORT, f"--trainer.default_root_dir={project.root / 'on'}", "--ckpt_path=last"]
    project.run("fit", *own, f"--init_from={first}")
    assert "its init_from is" in project.refusal("fit", *own, f"--init_from={second}")
    assert "gradient_clip_val" in project.refusal("fit", *own, "--trainer.gradient_clip_val=0.1")
    project.run("fit", *own, "--trainer.max_epochs=2")
    assert config(max((project.root / "on").iterdir()))["init_from"] == str(first)


def test_later_processes_do_not_take_their_own_fit_for_an_unfinished_origin(project, monkeypatch):
    origin = shutil.copytree(ROOT / "tests" / "fixtures" / "run-v3", project.root / "1-fit")
    Run(project.root / "2-fit").begin_fit()
    monkeypatch.setattr(rank_zero_only, "rank", 1)
    model = PrepareCLI(["prepare", f"--init_from={project.root}"]).model
    assert list(model.architecture.encoder.edges) == config(origin)["model"]["encoder"]["edges"]
