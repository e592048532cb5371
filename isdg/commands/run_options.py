"""The options of `fit`, `validate`, `test`, `predict` and `prepare`, and how configs are read."""

import argparse
import re
import sys
from contextlib import chdir
from datetime import timedelta
from pathlib import Path
from typing import Any, NoReturn

import yaml
from jsonargparse import DefaultHelpFormatter, Namespace, get_loader, set_dumper, set_loader
from pytorch_lightning import Trainer
from pytorch_lightning.cli import LightningArgumentParser

from isdg.config import STORED_GROUPS
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import locate_config
from isdg.core.reading import errors_in_file
from isdg.core.yaml_text import parse_yaml, read_yaml
from isdg.datamodules.datamodule import QADataModule
from isdg.lightning_modules.module import QAModule
from isdg.lightning_modules.optimization import EPOCHS, GRADIENT_NORM
from isdg.lightning_modules.tracking import Wandb

_NOT_OPTIONS = ("weights_only", "verbose", "return_predictions")
"""The config.yaml of a run in format 1 holds these arguments of the Trainer's methods."""
_SECTIONS = {"trainer", "data", "model", "wandb", "decoding", *STORED_GROUPS}
_INTRODUCTIONS = {
    "fit": "Train a model.\n\n  isdg fit --data.train train.csv --data.lang en --data.holdout 0.05"
    "\n  isdg fit -c mine.yaml -c configs/backbone/mbert-cpu.yaml --ckpt_path last",
    "validate": "Score a checkpoint on the validation sets.\n\n"
    "  isdg validate -c mine.yaml --ckpt_path best",
    "test": "Score a checkpoint on the test sets.\n\n"
    "  isdg test --ckpt_path best --data.test test.csv --data.lang de",
    "predict": "Answer the questions of files, which need no labels.\n\n"
    "  isdg predict --ckpt_path best --data.predict questions.csv --data.lang de",
    "prepare": "Parse and featurise every set of a config, without training anything.\n\n"
    "  isdg prepare -c mine.yaml --data.parse_workers 16",
}
_RUN_OPTIONS: dict[str, tuple[Any, Any, str]] = {
    "ckpt_path": (
        str | None,
        None,
        "`best`, `last`, a checkpoint or a folder of runs. `fit` resumes it. The other commands "
        "also take an export or a Hugging Face question-answering model.",
    ),
    "init_from": (
        str | None,
        None,
        "Start a new fit from the weights of a checkpoint, an export or a Hugging Face model. "
        "It is ignored if --ckpt_path finds a checkpoint.",
    ),
    "checkpoint_every": (int, 1000, "Save last.ckpt every this many steps, and after each epoch."),
    "attention_batches": (
        int | None,
        None,
        "Each validation and test measures attention distances on this many batches of each set. "
        "The default is a tenth of them, at least 1 and at most 4. 0 measures none.",
    ),
    # Lightning's help for these would give its own defaults.
    "trainer.default_root_dir": (str | None, "runs", "Each run gets a new folder here."),
    "trainer.max_epochs": (int | None, None, f"By default {EPOCHS}, unless max_steps is set."),
    "trainer.precision": (
        str | int | None,
        None,
        "For example 32, bf16-mixed or 16-mixed. By default `fit` uses bf16-mixed if the hardware "
        "has bfloat16, and everything else uses 32.",
    ),
    "trainer.max_steps": (int, -1, "Stop after this many optimiser steps. -1 means no limit."),
    "trainer.max_time": (
        str | dict[str, int] | None,
        None,
        "After HH:MM:SS or DD:HH:MM:SS, save last.ckpt and exit with status 143.",
    ),
    "trainer.gradient_clip_val": (float | None, GRADIENT_NORM, "Clip to this norm, or 0 for none."),
    "trainer.log_every_n_steps": (int | None, 20, "Steps between lines of the log."),
    "trainer.enable_model_summary": (bool | None, False, "Print a table of the model's parts."),
    # Lightning's `Union[int, float]` can come out of typing's cache in the other order, after
    # which 1 batch would be read as 1.0, all of them.
    **{
        f"trainer.limit_{split}_batches": (
            int | float | None,
            None,
            "A count, or a share like 0.5.",
        )
        for split in ("train", "val", "test", "predict")
    },
}


class _Help(DefaultHelpFormatter, argparse.RawDescriptionHelpFormatter):
    pass


class ConfigParser(LightningArgumentParser):
    """Reads YAML with `parse_yaml`, and keeps its errors short."""

    def __init__(self, *args: Any, command: str | None = None, **options: Any) -> None:
        if command:  # jsonargparse also makes parsers for the classes that a config names
            options |= {
                "prog": f"isdg {command}",
                "usage": "%(prog)s [-c CONFIG ...] [--OPTION VALUE ...]",
                "description": f"{_INTRODUCTIONS[command]}\n\n"
                "Every option can also be set in a config. Later files and flags win.",
                "formatter_class": _Help,
            }
        options["parser_mode"] = "isdg"
        super().__init__(*args, **options)

    def add_run_options(self) -> None:
        for name, (kind, default, text) in _RUN_OPTIONS.items():
            self.add_argument(f"--{name}", type=kind, default=default, help=text)
        # `data` has no sub-configs, since a path given to --data.train is a data file.
        self.add_class_arguments(QADataModule, "data")
        self.add_class_arguments(QAModule, "model", sub_configs=True, instantiate=False)
        self.add_argument("--wandb", type=Wandb, default=Wandb())
        ours = {name.removeprefix("trainer.") for name in _RUN_OPTIONS}
        self.add_class_arguments(
            Trainer, "trainer", skip=ours, fail_untyped=False, instantiate=False, sub_configs=True
        )

    def parse_path(self, path: Any, *args: Any, **options: Any) -> Namespace:
        file = Path(path).absolute()
        with errors_in_file(path):
            settings = read_yaml(Path(path))
            if not isinstance(settings, dict | None):
                raise IsdgError("this is no config. It needs lines such as `data:` and `model:`.")
        with chdir(file.parent):  # a config names other configs relative to itself
            options_only = {k: v for k, v in (settings or {}).items() if k not in _NOT_OPTIONS}
            text = config_text(_without_empty_sections(options_only))
            return self.parse_string(text, file.name, *args, **options)

    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        if not self.exit_on_error:
            super().error(message, ex)
        print(f"error: {_gist(message)}\n`{self.prog} --help` lists the options.", file=sys.stderr)
        self.exit(2)


def with_shipped_configs(argv: list[str]) -> list[str]:
    """Let `--config configs/NAME` mean the package's own file where the user has none."""
    found = []
    for previous, argument in zip(["", *argv], argv, strict=False):
        flag, _, value = argument.partition("=")
        if previous in ("-c", "--config"):
            argument = locate_config(argument)
        elif flag == "--config" and value:
            argument = f"{flag}={locate_config(value)}"
        found.append(argument)
    return found


def duration(max_time: str | dict[str, int] | None) -> timedelta | None:
    """Read `trainer.max_time`, in any of Lightning's forms or in SLURM's."""
    if max_time is None:
        return None
    pattern = r"(?:(?P<days>\d+)[:-])?(?P<hours>\d+):(?P<minutes>\d\d):(?P<seconds>\d\d)"
    if isinstance(max_time, str) and (match := re.fullmatch(pattern, max_time.strip())):
        max_time = {unit: int(count) for unit, count in match.groupdict("0").items()}
    try:
        return timedelta(**max_time)  # type: ignore[arg-type]
    except TypeError:
        raise IsdgError(
            f"trainer.max_time cannot be {printable(max_time)}. Write HH:MM:SS or DD:HH:MM:SS."
        ) from None


def config_text(settings: Any) -> str:
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)


def _without_empty_sections(settings: dict[str, Any]) -> dict[str, Any]:
    """Drop sections such as `trainer:` whose options were all commented out."""
    kept = {name: x for name, x in settings.items() if x is not None or name not in _SECTIONS}
    if isinstance(kept.get("model"), dict):
        kept["model"] = _without_empty_sections(kept["model"])
    return kept


def _load(text: str) -> Any:
    """Parse a config, or the value of a flag."""
    if "\n" in text or text.lstrip().startswith(("{", "[")):
        return parse_yaml(text)
    return get_loader("yaml")(text)


def _gist(message: str) -> str:
    """Shorten jsonargparse's error to one line, without the list of types that it tried."""
    noise = r"Does not validate|Subtypes:|Errors:|Given value|Expected a (<class 'None|path but)"
    lines = [line.strip(" -") for line in message.splitlines()]
    text = " ".join(dict.fromkeys(line for line in lines if line and not re.match(noise, line)))
    text = re.sub(r"(?:an? )?<class '(?:[\w.]+\.)?(\w+)'>", r"\1", text)
    text = re.sub(r"Parser key |a typing\.Literal", "", text)
    return printable(re.sub(r"(?<=[\w\]]) Expected", " or", text)[:500])


set_loader("isdg", _load, exceptions=(yaml.YAMLError,))
set_dumper("isdg", config_text)
