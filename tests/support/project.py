"""A user's working folder with a tiny backbone, a small data file and a config."""

import csv
import json
from contextlib import nullcontext
from unittest import mock

import torch
import yaml

from isdg.lightning_modules.module import QAModule
from tests.support.builders import number_rows, write_squad


class Project:
    may_be_untrained = True
    """Most tests of data and files need no fit, so they lift the refusal of an untrained head."""

    def __init__(self, folder, backbone, isdg):
        self.folder, self.isdg = folder, isdg
        self.root, self.config = folder / "runs", folder / "config.yaml"
        self.data = write_squad(folder / "numbers.json", number_rows(16))
        numbers = {"numbers": {"path": str(self.data), "lang": "en"}}
        settings = {
            "trainer": {
                "default_root_dir": str(self.root),
                "accelerator": "cpu",
                "precision": 32,
                "max_epochs": 1,
                "enable_progress_bar": False,
                "enable_model_summary": False,
            },
            "model": {
                "backbone": str(backbone),
                "optimizer": {"lr": 0.003},
            },
            "data": {"parser": "flat", "batch_size": 2, "eval_batch_size": 3}
            | dict.fromkeys(("train", "val", "test", "predict"), numbers),
            "wandb": {"mode": "disabled"},
            "attention_batches": 0,  # the plots would take most of each run
        }
        self.config.write_text(json.dumps(settings))

    def attempt(self, command, *options):
        lifted = mock.patch.object(QAModule, "has_trained_head", True)
        with lifted if self.may_be_untrained else nullcontext():
            return self.isdg(command, "-c", self.config, *options)

    def run(self, command, *options):
        """Run a command that must succeed, and return its folder."""
        status, self.out, self.err = self.attempt(command, *options)
        assert status == 0, self.err
        return self.newest()

    def refusal(self, command, *options):
        """Run a command that must fail cleanly, and return its message."""
        status, _, err = self.attempt(command, *options)
        assert (status, err.count("error: "), "Traceback" in err) == (1, 1, False), err
        return err[err.index("error: ") :]

    def newest(self):
        return max(self.root.iterdir(), default=None) if self.root.exists() else None

    def export(self, checkpoint=None):
        status, _, err = self.isdg("export", checkpoint or self.root, self.folder / "model")
        assert status == 0, err
        return self.folder / "model"


def sets(**files):
    """A value for --data.test and its like; a bare path is an English file."""
    entries = {k: v if isinstance(v, dict) else {"path": v, "lang": "en"} for k, v in files.items()}
    return json.dumps(entries, default=str)


def results(run):
    return json.loads((run / "results.json").read_text())


def logged(run, metric):
    """The rows of metrics.csv that give this metric."""
    with (run / "metrics.csv").open() as file:
        return [row for row in csv.DictReader(file) if row[metric]]


def predictions(run, name="numbers"):
    return json.loads((run / "predictions" / f"{name}.json").read_text(encoding="utf-8"))


def config(run):
    return yaml.safe_load((run / "config.yaml").read_text())


def checkpoint(run, name="last"):
    return torch.load(run / "checkpoints" / f"{name}.ckpt", weights_only=True)


def assert_same_weights(run, other, name="last"):
    weights = (checkpoint(one, name)["state_dict"] for one in (run, other))
    torch.testing.assert_close(*weights, atol=0, rtol=0)
