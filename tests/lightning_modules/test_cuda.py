"""Whole runs on a GPU. They need no network, and skip where there is no GPU."""

import json
import os
import platform
import subprocess
import sys

import pytest
import torch

import isdg as package
from isdg.nn.recurrent import BiGRU
from isdg.parsing import make_parser
from tests.conftest import ROOT
from tests.models.test_stitching import save_parts
from tests.parsing.test_parsing import everything
from tests.parsing.test_universal import PROSE
from tests.support.builders import number_rows
from tests.support.open_domain import SHARED, documentqa, open_domain
from tests.support.probes import probe
from tests.support.project import assert_same_weights, checkpoint, config, predictions, results
from tests.support.toy_head import save_head

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

GPU = ["--trainer.accelerator=gpu", "--trainer.devices=1"]
LEARN = ["--trainer.max_epochs=12", "--trainer.check_val_every_n_epoch=6"]


def in_own_process(project, command, *options):
    """For runs that start a process group, or make the whole process deterministic."""
    arguments = [sys.executable, "-m", "isdg", command, "-c", project.config, *options]
    environment = os.environ | {"MASTER_ADDR": "127.0.0.1"}
    return subprocess.run(arguments, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("precision", ["32", "bf16-mixed", "16-mixed"])
def test_a_model_learns_on_a_gpu_and_answers_alike_on_a_cpu(project, precision):
    options = [*GPU, f"--trainer.precision={precision}"]
    fit = project.run("fit", *options, *LEARN, probe("Audit"))
    assert results(fit)["average"]["f1"] == 100
    on_gpu = project.run("test", "--ckpt_path=best", "--attention_batches=1", *options)
    assert predictions(on_gpu) == predictions(project.run("test", "--ckpt_path=best"))

    _, questions, contexts, golds = zip(*number_rows(16), strict=True)
    reader = package.load(project.export(), parser="flat", device="cuda")
    assert tuple(best.text for [best] in reader(questions, contexts, lang="en")) == golds


@pytest.mark.parametrize("precision", ["32", "bf16-mixed", "16-mixed"])
def test_documentqa_trains_on_a_gpu(project, precision):
    options = [*open_domain(project), *documentqa(project), *SHARED, *GPU]
    options += [f"--trainer.precision={precision}", "--model.optimizer.average=0.5"]
    fit = project.run("fit", *options, probe("Audit"))
    assert all(weights.isfinite().all() for weights in checkpoint(fit)["state_dict"].values())
    assert results(fit)["sets"]["docs"]["questions"] == 12


def test_a_default_fit_takes_the_gpu_and_bfloat16(project):
    settings = json.loads(project.config.read_text())
    del settings["trainer"]["accelerator"], settings["trainer"]["precision"]
    project.config.write_text(json.dumps(settings))
    fit = project.run("fit", "--trainer.devices=1", "--attention_batches=1", *LEARN)
    assert config(fit)["trainer"]["precision"] == "bf16-mixed"
    assert results(fit)["average"]["f1"] == 100


def test_a_model_is_stitched_and_adapted_on_a_gpu(project, tmp_path):
    reader, encoder, data = save_parts(tmp_path)
    scores = []
    for device in ("cpu", "cuda"):
        package.stitch(reader, tmp_path / device, data, encoder=encoder, device=device)
        stitched = package.load(tmp_path / device, device=device, no_answer_threshold=1)
        scores.append(stitched("a b", "c d e f")[0].score)
    assert scores[1] == pytest.approx(scores[0], rel=0.05)

    options = [f"--model.backbone={tmp_path / 'cuda'}", "--model.syntax=both", *GPU]
    options += ["--model.lora.rank=2", "--model.optimizer.freeze_layers=2"]
    fit = project.run("fit", *options, "--model.cache_frozen_layers=true")
    assert predictions(project.run("test", "--ckpt_path=best")) == predictions(fit)


def test_the_universal_parser_gives_a_cpus_float32_trees(tmp_path, backbone, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")  # which has no int8
    name = f"universal:{save_head(tmp_path, backbone)}"
    on_cpu, on_gpu = (make_parser(name, device).parse(PROSE, "und") for device in ("cpu", "cuda"))
    assert list(map(everything, on_gpu)) == list(map(everything, on_cpu))


def test_small_gradients_pass_a_gru_under_bfloat16():
    """In float16, which has no loss scaling in such a run, they would be zero."""
    layer, x = BiGRU(8, 8).cuda(), torch.randn(2, 5, 8, device="cuda", requires_grad=True)
    mask = torch.ones(2, 5, dtype=torch.bool, device="cuda")
    [exact] = torch.autograd.grad(layer(x, mask).sum(), x)
    with torch.autocast("cuda", torch.bfloat16):
        states = layer(x, mask)
    [small] = torch.autograd.grad(states.float().sum() * 1e-9, x)
    torch.testing.assert_close(small * 1e9, exact, atol=0.05, rtol=0)


@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
def test_a_deterministic_run_resumes_bit_for_bit(project, precision):
    options = [*GPU, "--trainer.deterministic=true", f"--trainer.precision={precision}"]
    attempts = {0: [], 143: [probe("Interrupt", batch=3)]}
    for status, more in (*attempts.items(), (0, ["--ckpt_path=last"])):
        done = in_own_process(project, "fit", *options, *more)
        assert done.returncode == status, done.stderr[-4000:]
    whole, _, resumed = sorted(project.root.iterdir())
    assert_same_weights(whole, resumed)


@pytest.mark.parametrize("strategy", ["ddp", "fsdp"])
def test_the_cluster_configs_train_and_resume(project, strategy):
    options = ["-c", f"configs/cluster/{strategy}.yaml", "--data.batch_size=2", *LEARN]
    options += [f"--trainer.devices={min(torch.cuda.device_count(), 2)}"]
    for status, more in ((143, probe("Interrupt", batch=3)), (0, "--ckpt_path=last")):
        done = in_own_process(project, "fit", *options, more)
        assert done.returncode == status, done.stderr[-4000:]
    fit = project.newest()
    assert results(fit)["average"]["f1"] == 100
    assert predictions(project.run("test", "--ckpt_path=best")) == predictions(fit)
