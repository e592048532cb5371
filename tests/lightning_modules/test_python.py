"""QAModule and QADataModule under a user's own Trainer."""

import csv
import shutil

import pytest
import torch
import transformers
from pytorch_lightning import Trainer, seed_everything
from pytorch_lightning.callbacks import ModelCheckpoint

from isdg.core.devices import native_precision
from isdg.core.errors import IsdgError
from isdg.datamodules.datamodule import QADataModule
from isdg.lightning_modules.module import QAModule
from isdg.parsing.stanza import StanzaParser
from tests.support.builders import letter_tokenizer, save_backbone, tiny_bert
from tests.support.extensions import Chain, SameWord
from tests.support.probes import Crash, Interrupt, Poison
from tests.support.project import checkpoint, config, predictions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


@pytest.fixture(autouse=True)
def seeded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(StanzaParser, "identity", None)  # no test here may fall back on it
    seed_everything(3)


def trainer(**options):
    return Trainer(accelerator="cpu", **options)


def data(project, *splits, **options):
    files = dict.fromkeys(splits, project.data)
    return QADataModule(**files, lang="en", batch_size=2, **options)


def test_the_same_seed_gives_the_same_weights_as_the_command_line(project, backbone, capsys):
    options = [f"--model.backbone={backbone}", "--seed_everything=3", "--wandb.mode=disabled"]
    options += [f"--data.{split}={project.data}" for split in ("train", "val", "predict")]
    options += ["--data.lang=en", "--data.parser=flat", "--data.batch_size=2"]
    assert project.isdg("fit", *options, "--trainer.accelerator=cpu")[0] == 0
    run = project.newest()

    seed_everything(3)
    module, plain = QAModule(backbone), trainer(precision=native_precision("cpu"))
    plain.fit(module, data(project, "train", "val", parser="flat"))
    torch.testing.assert_close(module.state_dict(), checkpoint(run)["state_dict"], atol=0, rtol=0)
    assert module.training_record == checkpoint(run)["isdg"]["training"]
    assert module.optimizer_config.new_lr == config(run)["model"]["optimizer"]["new_lr"] == 5e-4
    assert "step 16/16, epoch 2: loss" in capsys.readouterr().err
    with (project.folder / plain.log_dir / "metrics.csv").open() as file:
        assert "train/loss" in csv.DictReader(file).fieldnames

    answers = plain.predict(module, data(project, "predict"))
    assert [one.id for one in answers] == [f"q{i}" for i in range(16)]
    assert all(one.text == one.context[one.start : one.end] != "" for one in answers)
    assert project.isdg("predict", *options, "--ckpt_path=last")[0] == 0
    assert {one.id: one.text for one in answers} == predictions(project.newest())
    two = QADataModule(predict={"a": project.data, "b": project.data}, lang="en")
    assert plain.predict(module, two) == [answers, answers]


@pytest.mark.parametrize("saving", [{}, {"every_n_train_steps": 5}])
def test_lightnings_own_checkpoints_resume_and_bring_their_parser(project, backbone, saving):
    def fit(*callbacks, parser="flat", **options):
        module = QAModule(backbone, optimizer={"lr": "3e-3", "average": 0.5})
        sets = data(project, "train", "val", parser=parser)
        (used := trainer(callbacks=list(callbacks))).fit(module, sets, **options)
        return module, used

    whole, _ = fit()
    with pytest.raises(Crash):
        fit(saved := ModelCheckpoint("saved", **saving), Interrupt(12, crash=True))
    path = saved.best_model_path
    resumed, used = fit(parser=None, ckpt_path=path)
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)

    for module in (resumed, QAModule(shutil.copytree(backbone, "moved"))):
        [scores] = used.test(module, data(project, "test"), ckpt_path=path, verbose=False)
        torch.testing.assert_close(module.state_dict(), torch.load(path)["state_dict"])
        assert scores["test/f1"] == pytest.approx(module.scores["numbers"]["f1"])
    with pytest.raises(IsdgError, match=r"another model: its model.inputs.window is 384, not 99"):
        used.test(QAModule(backbone, inputs={"window": 99}), data(project, "test"), ckpt_path=path)
    seed_everything(4)
    with pytest.raises(IsdgError, match="the seed 3, not 4"):
        fit(ckpt_path=path)


def test_a_loss_that_is_not_finite_stops_a_plain_trainer(project, backbone):
    with pytest.raises(IsdgError, match="loss became nan"):
        trainer(callbacks=Poison(3)).fit(QAModule(backbone), data(project, "train", parser="flat"))


@pytest.mark.parametrize(
    ("method", "split"), [("test", "test"), ("validate", "val"), ("predict", "predict")]
)
def test_an_untrained_head_is_refused(project, backbone, method, split):
    with pytest.raises(IsdgError, match="untrained"):
        getattr(trainer(), method)(QAModule(backbone), data(project, split))
    project.may_be_untrained = False
    assert "untrained" in project.refusal(method)
    assert project.newest() is None


def test_a_published_head_is_kept_and_needs_neither_parser_nor_language(project):
    model = tiny_bert(transformers.BertForQuestionAnswering)
    folder = save_backbone(project.folder / "reader", model, letter_tokenizer())
    options = [f"--model.backbone={folder}", f"--data.test={project.data}", "--wandb.mode=disabled"]
    assert project.isdg("test", *options, "--attention_batches=1")[0] == 0
    kept = predictions(project.newest())
    answers = trainer().predict(QAModule(folder, syntax="none"), QADataModule(predict=project.data))
    assert {one.id: one.text for one in answers} == kept

    project.may_be_untrained = False
    assert predictions(project.run("test", options[0], "--model.encoder.fusion=gated")) == kept
    assert "untrained" in project.refusal("test", options[0], "--model.encoder.fusion=replace")


def test_a_parser_and_an_edge_type_of_ones_own_work_as_instances(project, backbone):
    module, plain = QAModule(backbone, edge_types=[SameWord()]), trainer(max_steps=2)
    plain.fit(module, data(project, "train", parser=Chain()))
    plain.save_checkpoint("own.ckpt")
    stored = torch.load("own.ckpt", weights_only=True)
    assert stored["hyper_parameters"]["encoder"]["edges"][-1] == "same-word"

    spec = {"class_path": "tests.support.extensions.SameWord"}
    loaded = QAModule.load_from_checkpoint("own.ckpt", edge_types=[spec])
    with pytest.raises(IsdgError, match="Name the parser yourself"):
        plain.predict(loaded, data(project, "predict"))
    own = QADataModule(predict={"path": project.data, "lang": "en", "parser": Chain()})
    by_path = data(project, "predict", parser={"class_path": "tests.support.extensions.Chain"})
    assert plain.predict(loaded, own) == plain.predict(module, by_path)
    with pytest.raises(IsdgError, match="their class was not given"):
        plain.predict(QAModule.load_from_checkpoint("own.ckpt"), own)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"encoder": {"mask": "Hard"}}, "model.encoder.mask must be .*'hard'.*, not 'Hard'"),
        ({"encoder": {"layers": 2}}, "no setting 'layers'. It has upos"),
        ({"inputs": {"window": 1.5}}, "model.inputs.window must be"),
        ({"optimizer": {"lr": "fast"}}, "model.optimizer.lr must be"),
        ({"optimizer": 0.1}, "must be a dict"),
        ({"edge_types": [SameWord]}, "Give an instance"),
        ({"edge_types": ["no.Such"]}, "No module named"),
    ],
)
def test_a_wrong_setting_is_named(settings, words):
    with pytest.raises(IsdgError, match=words):
        QAModule(**settings)
