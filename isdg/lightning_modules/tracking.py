"""Logging a run to Weights & Biases."""

import logging
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pytorch_lightning import Trainer
from pytorch_lightning.loggers import Logger, WandbLogger

from isdg.datamodules.trainer_internals import drop_anonymous_option

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wandb:
    """Weights & Biases.

    Args:
        mode: The default is `WANDB_MODE` if set, `online` in a sweep, and otherwise `offline`,
            which needs no account and sends nothing.
        project: The project to log to. A sweep has its own.
        name: The run's name. The default is the name of its folder.
        group: The run's group. The default is the name of `trainer.default_root_dir`.
    """

    mode: Literal["online", "offline", "disabled"] | None = None
    project: str = "isdg"
    name: str | None = None
    group: str | None = None

    def loggers(self, folder: Path, command: str) -> list[Logger]:
        swept = bool(os.environ.get("WANDB_SWEEP_ID"))
        mode = self.mode or os.environ.get("WANDB_MODE") or ("online" if swept else "offline")
        if mode == "disabled":
            return []
        options: dict[str, Any] = {
            "group": self.group or folder.resolve().parent.name,
            "job_type": command,
            "mode": mode,
            "project": None if swept else self.project,
            "settings": {"git_root": ".", "quiet" if mode == "online" else "silent": True},
        }
        logger = _DispensableWandb(self.name or folder.name, folder, **options)
        drop_anonymous_option(logger)
        return [logger]


class _DispensableWandb(WandbLogger):
    """Outlives W&B's service, which a scheduler's SIGTERM ends before the checkpoint is saved."""

    _lost = False

    def log_metrics(self, metrics: Any, step: int | None = None) -> None:
        try:
            if not self._lost:
                super().log_metrics(metrics, step)
        except Exception as error:  # its type depends on where the connection broke
            self._lost = True
            log.warning("W&B has stopped (%s). Logging to metrics.csv continues.", error)


def wandb_loggers(trainer: Trainer) -> list[WandbLogger]:
    return [logger for logger in trainer.loggers if isinstance(logger, WandbLogger)]


def finish_wandb() -> None:
    if wandb := sys.modules.get("wandb"):
        status = int(sys.exception() is not None)
        for close in (wandb.finish, wandb.teardown):
            with suppress(Exception):  # its service may be gone
                close(status)
