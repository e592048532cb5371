import errno
import json
import math
import shutil

import pytest
import torch
from pytorch_lightning import Trainer
from pytorch_lightning.plugins import MixedPrecision

from isdg.config import OptimizerConfig
from isdg.datamodules.datamodule import QADataModule
from isdg.datamodules.sets import DataFile
from isdg.lightning_modules.module import QAModule
from isdg.lightning_modules.optimization import parameter_groups, rate_factor
from tests.support.builders import (
    letter_tokenizer,
    save_backbone,
    t5_style_tokenizer,
    tiny_bert,
    tiny_mt5,
)
from tests.support.hub import from_hub
from tests.support.probes import Poison, probe
from tests.support.project import checkpoint, config, logged, predictions, results

ABLATIONS = ["baseline", "pos", "local", "isdg"]


def test_fit_learns_and_every_command_writes_its_own_folder(project):
    fit = project.run("fit", "--trainer.max_epochs=8", "--trainer.check_val_every_n_epoch=4")
    test = project.run("test", "--ckpt_path=best")
    assert project.out.split("\n")[1].split()[:2] == ["numbers", "en"]
    assert project.out.split("\n")[1].split().count("100.0") == 3
    assert "average" in project.out
    expected = {"lang": "en", "questions": 16, "f1": 100, "exact_match": 100}
    assert expected.items() <= results(test)["sets"]["numbers"].items()
    assert results(test)["checkpoint"] == f"{fit.name}/checkpoints/best.ckpt"

    others = [project.run(command, "--ckpt_path", fit) for command in ("validate", "predict")]
    assert len({fit, test, *others}) == 4
    for run in (fit, test, *others):
        assert predictions(run) == {f"q{i}": str(10 + i) for i in range(16)}
        assert config(run)["data"]["batch_size"] == 2
    rows = logged(fit, "train/loss")
    losses = [float(row["train/loss"]) for row in rows]
    assert losses[-1] < losses[0] / 10
    assert {"val/numbers/f1", "train/lr_backbone", "train/windows_per_second"} <= rows[0].keys()


@pytest.mark.parametrize("ablation", ABLATIONS)
def test_every_parameter_trains_in_float32_from_a_half_precision_backbone(project, ablation):
    half = save_backbone(project.folder / "half", tiny_bert().half(), letter_tokenizer())
    options = ["-c", f"configs/ablation/{ablation}.yaml", f"--model.backbone={half}"]
    assert checkpoint(project.run("fit", *options, probe("Audit")))["global_step"] == 8


@pytest.mark.parametrize(
    "options",
    [
        ["--trainer.precision=bf16-mixed"],
        ["--model.activation_checkpointing=true", "--model.encoder.mask=hard"],
        ["--model.encoder.fusion=gated", "--model.encoder.local_layers=3"],
        ["--trainer.num_sanity_val_steps=1", "--data.num_workers=1"],
    ],
)
def test_training_options_keep_every_step_sound(project, options):
    run = project.run("fit", *options, probe("Audit"))
    assert results(run)["sets"]["numbers"]["questions"] == 16


@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
        ),
    ],
)
def test_float16_trains_with_loss_scaling_and_clipping(project, backbone, device):
    """The plugin is given by hand, since on a CPU Lightning would turn 16-mixed into bf16."""
    precision = MixedPrecision("16-mixed", device, torch.amp.GradScaler(device, init_scale=1024))
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    trainer = Trainer(
        accelerator=device, devices=1, plugins=precision, max_steps=2, gradient_clip_val=1, **quiet
    )
    module = QAModule(str(backbone))
    data = QADataModule(train={"a": DataFile(str(project.data), "en")}, parser="flat", batch_size=2)
    trainer.fit(module, datamodule=data)
    assert {int(state["step"]) for state in trainer.optimizers[0].state.values()} == {2}
    assert all(weights.isfinite().all() for weights in module.parameters())


def test_frozen_embeddings_and_a_separate_rate_for_the_new_layers(project):
    before = tiny_bert().state_dict()
    run = project.run(
        "fit", "--model.optimizer.freeze_embeddings=true", "--model.optimizer.new_lr=0"
    )
    after = QAModule.load_from_checkpoint(run).state_dict()
    for name, frozen in (("word_embeddings", True), ("position_embeddings", False)):
        key = f"embeddings.{name}.weight"
        assert torch.equal(before[key], after[f"network.backbone.{key}"]) == frozen
    assert not after["network.head.bias"].any()


def test_biases_and_norms_do_not_decay(backbone):
    module = QAModule(str(backbone))
    module.configure_model()
    for group in parameter_groups(module.network, module.optimizer_config):
        assert {p.dim() for p in group["params"]} == {2 if group["weight_decay"] else 1}


def test_the_two_schedules():
    linear, drop = OptimizerConfig(), OptimizerConfig(schedule="drop")
    assert [rate_factor(linear, 100, step) for step in (0, 9, 55, 100)] == [0.1, 1, 0.5, 0]
    assert [rate_factor(drop, 100, step) for step in (0, 69, 70)] == [1, 1, 0.3]


def test_flags_for_test_time_win_over_the_checkpoint_and_its_shape_wins_over_flags(project):
    project.run("fit", "--trainer.max_epochs=6", "--model.inputs.window=100")
    assert {
        len(text) for text in predictions(project.run("test", "--ckpt_path=best")).values()
    } != {1}
    flags = ["--model.decoding.max_answer_length=1", "--model.inputs.window=200"]
    run = project.run("test", "--ckpt_path=best", *flags)
    assert {len(text) for text in predictions(run).values()} == {1}
    assert config(run)["model"]["inputs"]["window"] == 100
    assert "model.inputs.window stays 100" in project.err
    silent = project.run("test", "--ckpt_path=best", "--model.decoding.no_answer_threshold=0")
    assert set(predictions(silent).values()) == {""}
    assert "unknown parser" in project.refusal("test", "--ckpt_path=best", "--data.parser=other")


def test_a_checkpoint_needs_no_backbone_folder(project, backbone):
    copy = shutil.copytree(backbone, project.folder / "copy")
    fit = project.run("fit", f"--model.backbone={copy}")
    shutil.rmtree(copy)
    assert predictions(project.run("test", "--ckpt_path", fit)) == predictions(fit)
    module = QAModule.load_from_checkpoint(fit / "checkpoints" / "last.ckpt")
    torch.testing.assert_close(module.state_dict(), checkpoint(fit)["state_dict"])


def test_a_saved_config_runs_again(project):
    first = project.run("fit")
    for command in ("prepare", "fit"):
        assert project.isdg(command, "--config", first / "config.yaml")[0] == 0
    assert results(project.newest()) == results(first)


def test_mt5_trains_its_encoder_alone_and_refuses_float16(project):
    option = (
        f"--model.backbone={save_backbone(project.folder / 't5', tiny_mt5(), t5_style_tokenizer())}"
    )
    fit = project.run("fit", option, probe("Audit"))
    assert not any("decoder" in key for key in checkpoint(fit)["state_dict"])
    assert predictions(
        project.run("test", "--ckpt_path=best", "--attention_batches=1")
    ) == predictions(fit)
    assert "bf16-mixed" in project.refusal("fit", option, "--trainer.precision=16-mixed")
    assert project.isdg(
        "answer", project.export(), "--question=a", "--context=b", "--lang=en", "--parser=flat"
    )[1].endswith("  b\n")


def test_the_published_t5_small_takes_a_step(project):
    options = ["--trainer.limit_train_batches=1", "--trainer.enable_checkpointing=false"]
    name = from_hub("google-t5/t5-small")
    run = project.run("fit", f"--model.backbone={name}", probe("Audit"), *options)
    assert results(run)["sets"]["numbers"]["oracle"]["f1"] == 100


def test_a_loss_that_is_not_finite_stops_the_run_and_spares_the_checkpoint(project):
    assert "loss became nan" in project.refusal("fit", probe(Poison.__name__, step=3))
    assert "finite" in project.refusal("fit", probe("Poison", step=3), "--checkpoint_every=1")
    stored = checkpoint(project.newest())
    assert stored["global_step"] == 3
    assert all(math.isfinite(weights.sum()) for weights in stored["state_dict"].values())


def test_a_full_disk_is_a_clear_error_and_spares_the_checkpoint(project, monkeypatch):
    save = torch.save

    def fill_up(content, file):
        if content["global_step"] == 2:
            file.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(content, file)

    monkeypatch.setattr(torch, "save", fill_up)
    assert "disk is full" in project.refusal("fit", "--checkpoint_every=1")
    assert [path.name for path in (project.newest() / "checkpoints").iterdir()] == ["last.ckpt"]
    assert checkpoint(project.newest())["global_step"] == 1


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--model.backbone=./nowhere/at/all", "no such file or folder"),
        ("--model.inputs.window=600", "at most 512 subtokens"),
        ("--model.inputs.window=20", "no room for the context"),
        ("--model.inputs.step=0", "model.inputs.step must be at least 1"),
        (f"--model.backbone_config={json.dumps({'droput': 0})}", "'droput'"),
        ("--data.holdout=5", "is a share"),
        ("--data.batch_size=0", "at least 1"),
        ("--data.train=null", "no train data"),
        ("--ckpt_path=missing.ckpt", "no checkpoint at missing.ckpt"),
        (f"--ckpt_path={__file__}", "is not an isdg checkpoint"),
        ("--trainer.accelerator=tpu", "trainer"),
    ],
)
def test_bad_settings_get_one_message_and_leave_no_run(project, option, words):
    assert words in project.refusal("fit", option)
    assert project.newest() is None
