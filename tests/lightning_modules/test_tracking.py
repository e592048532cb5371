import json
import struct

import pytest
import torch
import yaml
from wandb.proto.wandb_internal_pb2 import Record
from wandb.sdk.launch.sweeps.utils import create_sweep_command_args
from wandb.sdk.lib.config_util import save_config_file_from_dict

from isdg.lightning_modules.attention import attention_summary, count_attention
from isdg.lightning_modules.tracking import Wandb
from isdg.nn.attention_weights import AttentionRecorder
from tests.conftest import ROOT
from tests.support.project import checkpoint, config, predictions, results


def wandb_records(run):
    """What the real library wrote: LevelDB's log layout, in blocks of 32 KiB after a header."""
    [path] = run.glob("wandb/offline-run-*/*.wandb")
    data, at, pending = path.read_bytes(), 7, b""
    while at + 7 <= len(data):
        if -at % 32768 < 7 and at % 32768:
            at += -at % 32768
            continue
        _, length, kind = struct.unpack_from("<IHB", data, at)
        pending += data[at + 7 : at + 7 + length]
        at += 7 + length
        if kind in (1, 4):  # a whole record, or its last part
            yield Record.FromString(pending)
            pending = b""


def logged(run, kind, field):
    items = (
        item for record in wandb_records(run) for item in getattr(getattr(record, kind), field)
    )
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def test_wandb_gets_config_metrics_tables_and_plots_without_an_account(project, monkeypatch):
    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setenv("HOME", str(project.folder))
    monkeypatch.setattr("builtins.input", None)
    default = "--wandb.mode=null"
    fits = [project.run("fit", default, f"--seed_everything={seed}") for seed in (1, 2)]
    test = project.run("test", default, "--ckpt_path=best", "--attention_batches=2")
    assert [config(run)["seed_everything"] for run in (*fits, test)] == [1, 2, 0]

    for run in (*fits, test):
        assert config(run).items() <= logged(run, "config", "update").items()
    history = logged(fits[0], "history", "item")
    assert min(history["train/loss"], history["train/windows_per_second"]) > 0
    assert history["train/lr_backbone"] == history["train/lr_new"] == 0
    assert history["val/numbers/f1"] == pytest.approx(results(fits[0])["average"]["f1"])

    history = logged(test, "history", "item")
    assert history["test/numbers/exact_match"] == pytest.approx(
        results(test)["average"]["exact_match"]
    )
    measured = json.loads((test / "attention.json").read_text())["sets"]["numbers"]["components"]
    assert history["attention/numbers/global/mean"] == measured["global"]["mean"]
    assert [len(measured[part]["mean_by_head"]) for part in ("backbone", "global")] == [4, 1]
    [table] = test.glob("wandb/offline-run-*/files/media/table/test/*.json")
    assert {row[1]: row[4] for row in json.loads(table.read_text())["data"]} == predictions(test)
    [image] = test.glob("wandb/offline-run-*/files/media/images/**/*.png")
    assert image.read_bytes() == (test / "attention" / "numbers.png").read_bytes()


def test_a_default_fit_measures_attention_at_each_validation(project):
    defaults = ["--wandb.mode=null", "--attention_batches=null"]
    fit = project.run("fit", *defaults, "--trainer.max_epochs=2")
    steps = [json.loads((fit / f"attention/steps/{step}.json").read_text()) for step in (8, 16)]
    first, last = (one["sets"]["numbers"]["components"] for one in steps)
    assert first != last
    assert sum(first["global"]["histogram_by_head"][0]) == sum(
        last["global"]["histogram_by_head"][0]
    )
    assert logged(fit, "history", "item")["attention/numbers/global/mean"] == last["global"]["mean"]
    best = checkpoint(fit, "best")["global_step"]
    assert json.loads((fit / "attention.json").read_text()) == steps[best // 8 - 1]
    assert (fit / "attention" / "numbers.png").is_file()


def test_a_run_that_a_sweeps_agent_starts_reports_to_the_sweep(project, monkeypatch):
    """With the environment and the flags that the agent makes, but offline."""
    sweep = yaml.safe_load((ROOT / "configs" / "sweep.yaml").read_text())
    drawn = {
        name: {"value": space.get("min") or space["values"][0]}
        for name, space in sweep["parameters"].items()
    }
    save_config_file_from_dict(str(path := project.folder / "wandb" / "drawn.yaml"), drawn)
    agent = {"SWEEP_ID": "s1", "RUN_ID": "r1", "PROJECT": "theirs", "SWEEP_PARAM_PATH": str(path)}
    for name, value in agent.items():
        monkeypatch.setenv(f"WANDB_{name}", value)
    flags = create_sweep_command_args({"args": drawn})["args"]
    run = project.run("fit", "--wandb.mode=null", *flags)
    [started] = [record.run for record in wandb_records(run) if record.HasField("run")][:1]
    assert (started.sweep_id, started.run_id, started.project) == ("s1", "r1", "theirs")
    best = logged(run, "history", "item")[sweep["metric"]["name"]]
    assert best == pytest.approx(results(run)["average"]["f1"])
    assert config(run)["model"]["optimizer"]["lr"] == drawn["model.optimizer.lr"]["value"]


@pytest.mark.parametrize(("sweep", "mode"), [("s1", "online"), ("", "offline")])
def test_only_a_sweep_goes_online_unasked(monkeypatch, tmp_path, sweep, mode):
    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setenv("WANDB_SWEEP_ID", sweep)
    [logger] = Wandb().loggers(tmp_path, "fit")  # which connects only once it is used
    assert logger._wandb_init["mode"] == mode


def test_the_csv_is_written_with_any_logger(project):
    run = project.run("test", "--trainer.logger=false")
    assert "test/numbers/f1" in (run / "metrics.csv").read_text()


def test_known_attention_distances():
    """One head looks at the first token, one at itself. The last token is padding."""
    targets = torch.tensor([[[0, 0, 0, 0, 0], [0, 1, 2, 3, 0]]])
    weights = torch.nn.functional.one_hot(targets, 5).float()
    mask, sentences = torch.tensor([[1, 1, 1, 1, 0]]).bool(), torch.tensor([[0, 0, 1, -1, -1]])
    assert attention_summary(count_attention(weights, mask, sentences, window=5)) == {
        "mean": 0.75,
        "mean_by_head": [1.5, 0],
        "mean_by_chance": 1.25,
        "outside_sentence": 1 / 6,
        "outside_sentence_by_head": [1 / 3, 0],
        "outside_sentence_by_chance": pytest.approx(7 / 12),
        "histogram_by_head": [[1, 1, 1, 1, 0], [4, 0, 0, 0, 0]],
        "heat_map": [[0, 1, 2, 3], [0, 0, 0, 0]],
    }


def test_chance_is_the_mean_over_every_token_that_could_be_picked():
    """Twelve heads take the tokens of a window of six, and of one of four, in turn."""
    mask = torch.arange(6) < torch.tensor([[6], [4]])
    targets = (torch.arange(12) % mask.sum(1, keepdim=True))[:, :, None].expand(2, 12, 6)
    sentences = torch.tensor([[-1, 0, -1, 1, 1, 2], [-1, 0, 0, 1, -1, -1]])
    weights = torch.nn.functional.one_hot(targets, 6).float()
    found = attention_summary(count_attention(weights, mask, sentences, window=6))
    assert found["mean_by_chance"] == pytest.approx(found["mean"])
    assert found["outside_sentence_by_chance"] == pytest.approx(found["outside_sentence"])


@pytest.mark.parametrize(("batches", "calls"), [("null", 1), (0, 0), (2, 2), (99, 6)])
def test_attention_is_measured_on_a_bounded_number_of_batches(project, monkeypatch, batches, calls):
    seen, weights = [], AttentionRecorder.weights
    monkeypatch.setattr(AttentionRecorder, "weights", lambda *a: seen.append(1) or weights(*a))
    limit = ["--trainer.limit_val_batches=1"] if batches == "null" else []
    run = project.run("validate", f"--attention_batches={batches}", *limit)
    assert (len(seen), (run / "attention.json").exists()) == (calls, calls > 0)
