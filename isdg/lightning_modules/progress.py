"""Progress on stderr: bars on a terminal, and lines where the output is a file."""

import sys
import time
from datetime import timedelta
from typing import Any

from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import ProgressBar, RichProgressBar
from tqdm import tqdm

from isdg.core.progress import progress


class Progress(ProgressBar):
    """A log file gets a line per logging step and validation, and one per half minute of a test."""

    def __init__(self) -> None:
        super().__init__()
        self._enabled = True
        self._training: tqdm | None = None
        self._evaluating: tqdm | None = None

    def enable(self) -> None:
        self._enabled = True

    def disable(self) -> None:
        self._enabled = False

    def print(self, *values: Any, **options: Any) -> None:
        if self._enabled:
            if self._training is not None:
                self._training.clear()
            print(*values, **{"file": sys.stderr, "flush": True, **options})

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._steps, self._first = trainer.estimated_stepping_batches, trainer.global_step
        self._since = time.monotonic()
        if self._first >= self._steps:
            return
        trained = sum(one.numel() for one in module.parameters() if one.requires_grad)
        self.print(f"Training {trained:,} parameters: steps {self._first + 1} to {self._steps}")
        if self._enabled and sys.stderr.isatty():
            self._training = progress(
                "Training", unit="steps", total=int(self._steps), initial=self._first
            )

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if self._training is not None:
            self._training.update(trainer.global_step - self._training.n)

    def show_step(self, loss: float, rate: float, windows_per_second: float) -> None:
        step, figures = self.trainer.global_step, f"loss {loss:.3f}, lr {rate:.1e}"
        if self._training is not None:
            self._training.set_postfix_str(figures, refresh=False)
            return
        seconds = (time.monotonic() - self._since) / max(step - self._first, 1)
        left = timedelta(seconds=round(seconds * max(self._steps - step, 0)))
        self.print(
            f"step {step}/{self._steps}, epoch {self.trainer.current_epoch + 1}: {figures}, "
            f"{windows_per_second:.1f} windows/s, {left} left"
        )

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        if not trainer.sanity_checking:
            self._start("Validating", trainer.num_val_batches)

    def on_test_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._start("Testing", trainer.num_test_batches)

    def on_predict_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._start("Predicting", trainer.num_predict_batches)

    def on_test_batch_end(self, *_: Any) -> None:
        if self._evaluating is not None:
            self._evaluating.update()

    on_validation_batch_end: Any = on_test_batch_end
    on_predict_batch_end: Any = on_test_batch_end

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if self._evaluating is not None:
            self._evaluating.close()
            self._evaluating = None
        if trainer.state.fn == "fit" and not trainer.sanity_checking:
            scores = (
                f"{name} F1 {row['f1']:.1f}, EM {row['exact_match']:.1f}"
                for name, row in module.scores.items()
            )
            self.print(f"step {trainer.global_step}, validation: {'; '.join(scores)}")

    on_test_end: Any = on_validation_end
    on_predict_end: Any = on_validation_end

    def on_train_end(self, *_: Any) -> None:
        for bar in (self._evaluating, self._training):
            if bar is not None:
                bar.close()
        self._training = self._evaluating = None

    on_exception: Any = on_train_end

    def _start(self, name: str, batches: Any) -> None:
        if self._enabled:
            self._evaluating = progress(name, unit="batches", total=sum(batches))


def replace_default_bar(trainer: Trainer) -> None:
    """Replace Lightning's default bar, which writes nothing to a log file until the end."""
    callbacks = trainer.callbacks  # type: ignore[attr-defined]
    callbacks[:] = [Progress() if type(one) is RichProgressBar else one for one in callbacks]
