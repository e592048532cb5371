"""The shipped configs, the README's commands, and the wheel that carries them."""

import itertools
import json
import os
import re
import subprocess
import sys
import sysconfig
import venv

import pytest
import yaml

from isdg.commands.prepare import PrepareCLI
from isdg.config import EncoderConfig, encoder_config
from isdg.lightning_modules.configured import given_settings
from isdg.lightning_modules.sharding import is_block
from isdg.models.resolving import resolve_settings
from isdg.nn.model import SpanModel
from tests.conftest import ROOT
from tests.support.builders import tiny_bert, tiny_mt5, write_squad
from tests.support.project import results

BACKBONES = {"mbert": 3e-5, "xlmr-large": 3e-5, "mt5-large": 1e-4}
ABLATIONS = {  # tokenisation, UPOS, local blocks, global block, final blocks
    "baseline": ("native", False, 0, False, 0),
    "pos": ("words", True, 0, False, 0),
    "local": ("words", True, 2, False, 1),
    "isdg": ("words", True, 1, True, 1),
}


def options(*names):
    return [f"--config=configs/{name}.yaml" for name in names]


def published_layout(folder, data):
    """A two-question file wherever the config expects one."""
    settings = yaml.safe_load((ROOT / "configs" / "data" / f"{data}.yaml").read_text())["data"]
    names = ["english", "finnish", "korean", "russian"] if data == "tydiqa" else ["q"]
    rows = [(f"{name}-{i}", "Q?", f"a b {i}", "b") for name in names for i in (1, 2)]
    for file in (*settings["train"].values(), *settings["test"].values()):
        (folder / file["path"]).parent.mkdir(parents=True, exist_ok=True)
        write_squad(folder / file["path"], rows)
    return list(settings["test"])


def test_every_cell_of_the_papers_tables_composes(backbone):
    parser = PrepareCLI(["prepare", f"--model.backbone={backbone}"]).parser
    for data, name, ablation in itertools.product(["squad", "tydiqa"], BACKBONES, ABLATIONS):
        files = (f"data/{data}", f"backbone/{name}", f"ablation/{ablation}")
        flags = [f"--config={ROOT}/configs/{name}.yaml" for name in files]
        cell, given = parser.parse_args(flags), parser.parse_args(flags, defaults=False).as_dict()
        model = resolve_settings(given_settings(given["model"]), None, "backbone")
        encoder = encoder_config(model)
        shape = (encoder.upos, encoder.local_layers, encoder.global_paths, encoder.final_layers)
        assert (model["inputs"]["tokenization"], *shape) == ABLATIONS[ablation]
        assert (model["optimizer"]["lr"], cell.data.batch_size) == (BACKBONES[name], 16)
        assert cell.trainer.max_epochs == {"squad": 2, "tydiqa": 4}[data]
        assert (model["encoder"].get("mask", "soft"), encoder.early_layer) == ("soft", None)


def model_settings(backbone, *flags):
    return PrepareCLI(["prepare", f"--model.backbone={backbone}", *flags]).model


@pytest.mark.parametrize(
    ("flags", "rate"),
    [
        ([], 5e-4),
        (["--model.optimizer.lr=1e-3"], 1e-3),
        (["--model.optimizer.new_lr=1e-5"], 1e-5),
        (["--model.optimizer.new_lr=null"], None),
        (["--model.optimizer.algorithm=adadelta"], None),
        (options("ablation/isdg"), None),
        (options("thesis/mbert"), None),
    ],
)
def test_the_default_rate_of_the_added_layers_gives_way(backbone, flags, rate):
    backbone_last = [*flags, f"--model.backbone={backbone}"]
    assert model_settings(backbone, *backbone_last).optimizer_config.new_lr == rate


def test_the_cluster_configs_parse_and_shard_block_by_block(backbone):
    flags = ["prepare", f"--model.backbone={backbone}"]
    clis = [PrepareCLI([*flags, *options(f"cluster/{name}")]) for name in ("ddp", "fsdp")]
    ddp, fsdp = (cli.config_init.trainer.strategy for cli in clis)
    assert (ddp, fsdp.kwargs["auto_wrap_policy"]) == ("ddp", is_block)
    for backbone, layer in ((tiny_bert(), "BertLayer"), (tiny_mt5().encoder, "MT5Block")):
        parts = SpanModel(backbone, EncoderConfig()).modules()
        assert [type(p).__name__ for p in parts if is_block(p, False, 0)] == [
            layer,
            "LocalBlock",
            "PlainBlock",
        ]


def test_the_docs_name_only_files_that_exist():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        text = page.read_text(encoding="utf-8")
        files = [
            ROOT / name
            for name in re.findall(r"(?:configs|benchmarks)/[a-z0-9_/-]+\.(?:yaml|py)", text)
        ]
        files += [page.parent / link for link in re.findall(r"\]\((?!http|#)([^)#]+)", text)]
        assert [file for file in files if not file.exists()] == []


def test_the_light_commands_import_nothing_heavy():
    code = "import sys, isdg.cli, isdg.commands.score, isdg.commands.check; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"torch", "numpy", "transformers", "stanza", "wandb"} & set(loaded.stdout.split())


@pytest.fixture
def installed(tmp_path):
    """The Python of a new environment that holds the built wheel and borrows its dependencies."""
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index"]
    subprocess.run(
        [*pip, "wheel", *offline, "--no-build-isolation", "-w", tmp_path, ROOT], check=True
    )
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env" / "bin" / "python"
    subprocess.run(
        [*pip, "--python", python, "install", *offline, *tmp_path.glob("*.whl")], check=True
    )
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert (packages / "isdg" / "py.typed").exists()
    return python


def test_the_wheel_runs_the_demo_and_the_papers_configs_outside_the_checkout(
    installed, backbone, tmp_path
):
    (work := tmp_path / "work").mkdir()
    small = [
        f"--model.backbone={backbone}",
        "--trainer.max_epochs=1",
        "--trainer.limit_train_batches=2",
    ]
    small += ["--wandb.mode=disabled", "--trainer.accelerator=cpu"]
    runs = {"demo": options("demo")}
    names = {"demo": ["sample-en", "sample-de", "sample-es"]}
    for data, model in (("squad", "xlmr-large"), ("tydiqa", "mt5-large")):
        runs[data] = options(f"data/{data}", f"backbone/{model}", "ablation/isdg")
        runs[data] += ["--data.parser=flat", f"--trainer.default_root_dir=runs/{data}"]
        names[data] = published_layout(work, data)
    plan = [
        [0, command, *run, *small, *extra]
        for run in runs.values()
        for command, *extra in (["fit"], ["test", "--ckpt_path=best"])
    ]
    (work / "plan.json").write_text(json.dumps([*plan, [0, "report", "runs/demo"]]))

    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    for command in (
        [installed.with_name("isdg"), "--help"],
        [installed, ROOT / "tests" / "support" / "run_plan.py", "plan.json"],
    ):
        done = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-4000:]
    assert done.stdout.startswith(str(tmp_path / "env"))
    for name, expected in names.items():
        assert list(results(max((work / "runs" / name).iterdir()))["sets"]) == expected
