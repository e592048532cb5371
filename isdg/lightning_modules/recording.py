"""Writing a run's config, predictions and results to its folder and its loggers."""

import logging
from pathlib import Path
from typing import Any

import yaml
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.loggers import WandbLogger

from isdg.core.digests import digest
from isdg.core.files import write_text
from isdg.core.reading import read_text
from isdg.evaluation.runs import Record, Run, checkpoint_label
from isdg.lightning_modules.tracking import wandb_loggers
from isdg.models.cards import abstention, model_name
from isdg.models.settings import without_path

log = logging.getLogger(__name__)

_SAMPLES_PER_SET = 20


class Recorder(Callback):
    """Writes the results of `validate`, `test` and `predict`, and of a fit's best validation.

    config:   the run's whole configuration, as YAML
    origin:   the model that is resumed or tested
    improved: whether the latest validation is the best so far
    """

    def __init__(self, run: Run, config: str, origin: Path | None) -> None:
        self.run, self.config, self.origin = run, config, origin
        self.improved, self._best_f1, self._trained = False, -1.0, False

    def state_dict(self) -> dict[str, Any]:
        return {"best_f1": self._best_f1}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._best_f1 = float(state_dict["best_f1"])

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        if trainer.is_global_zero:
            write_text(self.run.config, self.config)
            if self.origin and stage == "fit":
                self.run.continue_from(self.origin)
            for logger in wandb_loggers(trainer):
                logger.log_hyperparams(yaml.safe_load(self.config))
            log.info("Run folder: %s", self.run.folder)
            verdict = f" {abstention(module.threshold)}" if module.has_trained_head else ""
            log.info("Model: %s.%s", model_name(module.hparams), verdict)

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        if not trainer.strategy.broadcast(self.run.checkpoint("best").is_file()):
            self._best_f1 = -1.0  # a checkpoint that was moved has no best.ckpt beside it

    def on_train_batch_end(self, *_: Any) -> None:
        self._trained = True

    def on_fit_end(self, trainer: Trainer, module: Any) -> None:
        if self.origin and not self._trained and trainer.is_global_zero:
            log.info("This fit had already finished, so nothing was trained.")
            # The folder's config must be the one that made its weights.
            if (earlier := Run.holding(self.origin).config).is_file():
                write_text(self.run.config, read_text(earlier))
            else:
                self.run.config.unlink()

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.sanity_checking:
            return
        f1 = trainer.callback_metrics["val/f1"].item()
        self.improved = f1 > self._best_f1 or trainer.state.fn != "fit"
        if self.improved:
            self._best_f1 = f1
            self._record(trainer, module, "val")
        if trainer.state.fn == "fit":
            for logger in wandb_loggers(trainer):  # a sweep ranks runs by their last value
                logger.log_metrics({"val/best_f1": self._best_f1}, step=trainer.global_step - 1)

    def on_test_end(self, trainer: Trainer, module: Any) -> None:
        self._record(trainer, module, "test")

    def on_predict_end(self, trainer: Trainer, module: Any) -> None:
        self._record(trainer, module, "predict")

    def _record(self, trainer: Trainer, module: Any, split: str) -> None:
        if not trainer.is_global_zero:
            return
        records = {one.name: list(one.records(module.threshold)) for one in module.outcomes}
        for name, rows in records.items():
            self.run.write_answers(name, rows)
        for logger in wandb_loggers(trainer):
            _log_samples(logger, f"{split}/predictions", records)
        if split == "predict":
            return
        loaded = self.origin if trainer.state.fn != "fit" else None
        settings = {**module.hparams, "backbone": without_path(module.hparams["backbone"])}
        self.run.write_results(
            {
                "split": split,
                "model": model_name(settings),
                "syntax": settings["syntax"],
                "precision": str(trainer.precision),
                "checkpoint": checkpoint_label(loaded) if loaded else None,
                "no_answer_threshold": module.threshold,
                "training": module.training_record,
                "questions": {name: _questions_digest(rows) for name, rows in records.items()},
                "sets": module.scores,
            }
        )


def _questions_digest(records: list[Record]) -> str:
    """Hash the ids, questions and gold answers, whatever their order."""
    rows = [(one.id, one.question, [text for text, _ in one.gold]) for one in records]
    return digest(sorted(rows))[:16]


def _log_samples(logger: WandbLogger, key: str, records: dict[str, list[Record]]) -> None:
    rows = [
        [name, one.id, one.question, " | ".join(text for text, _ in one.gold), one.text, one.f1]
        for name, part in records.items()
        for one in part[:: max(len(part) // _SAMPLES_PER_SET, 1)][:_SAMPLES_PER_SET]
    ]
    logger.log_table(key, columns=["set", "id", "question", "gold", "prediction", "f1"], data=rows)
