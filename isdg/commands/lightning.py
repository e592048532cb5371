"""`fit`, `validate`, `test` and `predict`: LightningCLI, with a folder for every run."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from pytorch_lightning import Trainer
from pytorch_lightning.loggers import CSVLogger, Logger
from pytorch_lightning.plugins import Precision
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from isdg.commands.run_options import duration
from isdg.commands.run_setup import RunSetup
from isdg.core.devices import native_precision
from isdg.core.errors import IsdgError
from isdg.datamodules.data_files import DataRows
from isdg.evaluation.runs import Run
from isdg.evaluation.tables import score_table
from isdg.lightning_modules.attention import AttentionProbe
from isdg.lightning_modules.checkpointing import AtomicCheckpointIO, Checkpoints, exit_on_signals
from isdg.lightning_modules.recording import Recorder
from isdg.lightning_modules.tracking import finish_wandb

log = logging.getLogger(__name__)


class IsdgCLI(RunSetup):
    """Runs a command, with the callbacks and loggers that write its folder."""

    def __init__(self, argv: list[str]) -> None:
        super().__init__(argv)
        for file in (one for sets in self.datamodule.files.values() for one in sets.values()):
            if isinstance(file, DataRows):  # the rows would be saved and logged with the config
                raise IsdgError(f"{file.path} names no file. Write {{path: FILE, lang: en}}.")
        given = self.config_init.trainer
        self.run = Run.new(Path(given.default_root_dir or ".").expanduser(), self.command)
        self.model.check_precision(given.precision)
        given.precision, reason = self._precision()
        self.trainer = self._trainer()
        if self.trainer.is_global_zero:
            log.info("Precision: %s, %s.", self.trainer.precision, reason)
        # A relative path could pass for a URL.
        path = self.ckpt_path and self.ckpt_path.absolute()
        inputs = {"datamodule": self.datamodule, "ckpt_path": path, "weights_only": True}
        try:
            if self.command == "fit":
                self._fit(inputs)
            else:
                quiet = {"return_predictions" if self.command == "predict" else "verbose": False}
                getattr(self.trainer, self.command)(self.model, **inputs, **quiet)
        except (MisconfigurationException, ValueError) as error:
            if isinstance(error, ValueError) and "`val_check_interval`" not in str(error):
                raise
            raise IsdgError(f"the trainer settings cannot be used here: {error}") from error

    def _fit(self, inputs: dict[str, Any]) -> None:
        if not self.trainer.is_global_zero:  # only the first process writes the folder
            self.trainer.fit(self.model, **inputs)
            return
        self.run.begin_fit()
        try:
            self.trainer.fit(self.model, **inputs)
        except Exception:
            if not self.run.config.exists():  # the fit was refused before it began
                self.run.finish_fit()
                with suppress(OSError):
                    self.run.folder.rmdir()
            raise
        self.run.finish_fit()

    def _precision(self) -> tuple[Any, str]:
        """Return the precision to run in, and the reason for it."""
        given = self.config_init.trainer
        if given.precision or any(isinstance(one, Precision) for one in _as_list(given.plugins)):
            return given.precision, "as given"
        if self.command != "fit":
            return "32-true", "so that the answers do not depend on the hardware or the batch"
        if self.model.backbone is None:
            return "32-true", "as always for DocumentQA"
        native = native_precision(None if given.accelerator in ("auto", "gpu", "cuda") else "cpu")
        if self.checkpoint and self.ckpt_path:
            earlier = self.checkpoint.training.get("precision", "32-true")
            if "bf16" not in earlier or "bf16" in native:
                return earlier, "as in the fit that is resumed"
        return native, f"since this hardware has {'' if 'bf16' in native else 'no '}bfloat16"

    def _trainer(self) -> Trainer:
        given = self.config_init.trainer
        wanted = given.enable_checkpointing is not False and not given.fast_dev_run
        checkpointing = self.command == "fit" and wanted
        max_time = duration(given.max_time)
        recorder = Recorder(self.run, self.config_used(), self.model_path)
        callbacks = [*_as_list(given.callbacks), recorder]
        if self._measures_attention():
            callbacks.append(AttentionProbe(recorder, self.config.attention_batches))
        if checkpointing:  # `Checkpoints` also enforces max_time, at a point that can be resumed
            callbacks.append(Checkpoints(recorder, self.config.checkpoint_every, max_time))
        try:
            return self.instantiate_trainer(
                callbacks=callbacks,
                logger=self._loggers(),
                plugins=[*_as_list(given.plugins), AtomicCheckpointIO()],
                enable_checkpointing=checkpointing,
                enable_autolog_hparams=False,
                gradient_clip_val=given.gradient_clip_val or 0,
                max_time=None if checkpointing else max_time,
            )
        except (MisconfigurationException, ValueError, TypeError, ImportError) as error:
            raise IsdgError(f"the trainer settings cannot be used here: {error}") from error

    def _measures_attention(self) -> bool:
        batches = self.config.attention_batches
        if (batches or 0) < 0:
            raise IsdgError("--attention_batches must be at least 0.")
        if self.model.backbone is None and batches:
            raise IsdgError("DocumentQA has no attention heads. Leave out --attention_batches.")
        return self.model.backbone is not None and self.command != "predict" and batches != 0

    def _loggers(self) -> list[Logger]:
        """Log to a CSV file, and to the loggers of `trainer.logger`, or to W&B if it has none."""
        given, folder = self.config_init.trainer.logger, self.run.folder
        if given in (None, True):
            given = self.config_init.wandb.loggers(folder, self.command)
        return [CSVLogger(folder, name="", version=""), *_as_list(given)]


def run(argv: list[str]) -> IsdgCLI:
    with exit_on_signals():
        try:
            cli = IsdgCLI(argv)
        finally:
            finish_wandb()
    if cli.trainer.is_global_zero:
        if cli.command in ("validate", "test"):
            print(score_table(cli.model.scores))
        log.info("Saved in %s", cli.run.folder)
    return cli


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [value] if value else []
