"""Two real CPU processes, which meet on the loopback interface."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tests.conftest import ROOT
from tests.support.builders import letter_tokenizer, save_backbone, tiny, write_squad
from tests.support.open_domain import SHARED, documentqa, open_domain
from tests.support.probes import probe
from tests.support.project import assert_same_weights, checkpoint, predictions, results, sets

TWO = ["--trainer.devices=2", "--trainer.strategy=ddp"]
ABLATIONS = ["baseline", "pos", "local", "isdg"]
PLAIN = """
import json, sys
from pytorch_lightning import Trainer
from isdg import IsdgError
from isdg.datamodules.datamodule import QADataModule
from isdg.lightning_modules.module import QAModule

_, backbone, file, root = sys.argv
trainer = Trainer(accelerator="cpu", devices=2, default_root_dir=root)
rows = json.load(open(file))["data"]
data = QADataModule(train=rows, val=file, predict=rows, lang="en", parser="flat", batch_size=2)
trainer.fit(model := QAModule(backbone), data)
answers = trainer.predict(model, data, ckpt_path="best")
print(f"{trainer.global_step} steps, {len(answers)} answers")
uneven = [{"question": "Q?", "context": f"rank {trainer.global_rank}"}]
try:
    trainer.predict(model, QADataModule(predict=uneven, lang="en", parser="flat"))
except IsdgError as error:
    print(error)
"""


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "MASTER_ADDR": "127.0.0.1"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=400
    )


def test_torchrun_gives_the_results_of_one_process_and_resumes_exactly(project):
    # Of a one-word context the answer is certain, so only the first of these five can be right.
    rows = [(f"q{i}", "Q?", "b", None if i else "b") for i in range(5)]
    files = sets(
        numbers=project.data,
        uneven=write_squad(project.folder / "five.json", rows),
        single=write_squad(project.folder / "one.json", rows[:1]),
    )
    data = [f"--data.{split}={files}" for split in ("val", "test", "predict")]
    data += [
        "--data.eval_batch_size=2",
        "--data.batch_size=3",
        "--model.decoding.no_answer_threshold=1",
    ]

    def command(name, folder, *options, status=0):
        root = f"--trainer.default_root_dir={project.root / folder}"
        return [status, name, "-c", str(project.config), root, *data, *TWO, *options]

    evaluate = ["--ckpt_path=best", "--attention_batches=3"]
    plan = []
    for name in ABLATIONS:
        plan.append(command("fit", name, "-c", f"configs/ablation/{name}.yaml", probe("Audit")))
        plan += [command("test", name, *evaluate), command("predict", name, "--ckpt_path=best")]
    long = ["--trainer.max_epochs=2", "--trainer.accumulate_grad_batches=2"]
    long += ["--model.activation_checkpointing=true", "--model.syntax=both"]
    plan.append(command("fit", "whole", *long))
    plan.append(command("fit", "resumed", *long, probe("Interrupt", batch=4, rank=1), status=143))
    plan.append(command("fit", "resumed", *long, "--ckpt_path=last"))
    # Without dropout, and without Adam, which makes a whole step of a rounding error.
    shared = [*open_domain(project), *SHARED, "--model.optimizer.algorithm=adadelta"]
    shared += ["--model.optimizer.lr=1", "--data.batch_size=1", probe("Audit")]
    still = json.dumps({"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0})
    readers = {
        "graph": [f"--model.backbone_config={still}", "--model.encoder.dropout=0"],
        "words": [*documentqa(project), "--model.documentqa.dropout=0"],
    }
    readers["words"].append("--model.optimizer.average=0.5")
    plan += [command("fit", name, *shared, *model) for name, model in readers.items()]
    cluster = ["-c", "configs/cluster/ddp.yaml", "--trainer.accelerator=cpu", *TWO]
    plan.append(command("fit", "cluster", *cluster, "--data.num_workers=0"))
    folders = {
        kind: save_backbone(project.folder / kind, tiny(kind), letter_tokenizer())
        for kind in ("bert", "longformer", "xlnet")
    }
    short = {kind: [f"--model.backbone={folder}"] for kind, folder in folders.items()}
    short["bert"] += [
        "--model.lora.rank=2",
        "--model.optimizer.freeze_layers=2",
        "--model.syntax=both",
    ]
    short["bert"] += ["--model.cache_frozen_layers=true", "--model.encoder.path_length=1"]
    short["custom"] = ["--model.custom_encoder=tests.support.extensions.Neighbours"]
    plan += [command("fit", name, *model, "--attention_batches=1") for name, model in short.items()]
    (project.folder / "plan.json").write_text(json.dumps(plan))
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    done = python(*launch, "tests/support/run_plan.py", project.folder / "plan.json")
    assert done.returncode == 0, done.stderr[-4000:]

    for name in ABLATIONS:
        fit, test, predict = sorted((project.root / name).iterdir())
        assert checkpoint(fit)["global_step"] == 3
        project.run("test", *data, *evaluate, f"--trainer.default_root_dir={project.root / name}")
        alone = max((project.root / name).iterdir())
        for file in ("results.json", "attention.json", "answers/numbers.jsonl"):
            assert (test / file).read_bytes() == (alone / file).read_bytes()
        assert results(test)["sets"]["uneven"]["exact_match"] == 20
        for part in ("numbers", "uneven", "single"):
            assert predictions(predict, part) == predictions(alone, part)

    for name, model in readers.items():
        [both] = (project.root / name).iterdir()
        root = f"--trainer.default_root_dir={project.root / name}"
        project.run("fit", *shared, *model, root, "--data.batch_size=2")
        weights = (checkpoint(run)["state_dict"] for run in (both, max(both.parent.iterdir())))
        torch.testing.assert_close(*weights, atol=1e-4, rtol=0)
        assert checkpoint(both)["global_step"] == 6

    assert checkpoint(max((project.root / "cluster").iterdir()))["global_step"] == 2
    for name in short:
        assert checkpoint(max((project.root / name).iterdir()))["global_step"] == 3
    stopped, resumed = sorted((project.root / "resumed").iterdir())
    assert checkpoint(stopped)["global_step"] == 3
    assert_same_weights(max((project.root / "whole").iterdir()), resumed)


def test_lightning_starts_the_processes_itself_and_one_signal_stops_both(project):
    """The signal comes just before a validation, and must not leave the workers behind."""
    options = [
        probe("Interrupt", batch=2),
        "--trainer.val_check_interval=2",
        "--data.num_workers=1",
    ]
    done = python("cli.py", "fit", "-c", project.config, *TWO, *options)
    assert (done.returncode, "Traceback" in done.stderr) == (143, False), done.stderr[-4000:]
    [run] = project.root.iterdir()
    assert checkpoint(run)["global_step"] == 2


def test_a_plain_trainer_needs_no_flags_for_two_processes(project, backbone):
    (script := project.folder / "train.py").write_text(PLAIN)
    done = python(script, backbone, project.data, project.folder)
    assert done.returncode == 0, done.stderr[-4000:]
    assert done.stdout.count("8 steps, 16 answers") == 2
    assert done.stdout.count("data.predict: the processes were given different rows") == 2


@pytest.mark.skipif(not Path("/proc/thread-self/children").exists(), reason="needs Linux's /proc")
def test_a_signal_to_the_workers_and_to_wandb_too_gives_the_checkpoint(project):
    """It comes just before a validation, which logs and starts more workers."""
    options = ["-c", str(project.config), "--data.num_workers=1", "--wandb.mode=offline"]
    options += ["--trainer.val_check_interval=2", "--trainer.log_every_n_steps=1"]
    plan = [
        [143, "fit", *options, probe("Interrupt", batch=2, name=name, everyone=True)]
        for name in ("SIGUSR1", "SIGTERM")
    ]
    (project.folder / "plan.json").write_text(json.dumps(plan))
    done = python("tests/support/run_plan.py", project.folder / "plan.json")
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr[-4000:]
    assert "W&B has stopped" in done.stderr
    assert [checkpoint(run)["global_step"] for run in project.root.iterdir()] == [2, 2]
