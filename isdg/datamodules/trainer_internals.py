"""Every use of Lightning's private names, which may change in any minor release."""

from collections.abc import Iterable
from typing import Any

from pytorch_lightning import Trainer
from pytorch_lightning.loggers import WandbLogger
from pytorch_lightning.strategies import DDPStrategy


def batches_done(trainer: Trainer) -> int:
    """Count the batches that the current epoch has finished."""
    batches: Any = trainer.fit_loop.epoch_loop.batch_progress.current
    return batches.processed


def next_batch(trainer: Trainer) -> tuple[int, int]:
    """Return the epoch and the batch at which a resumed fit would start."""
    epochs: Any = trainer.fit_loop.epoch_progress.current
    if (done := batches_done(trainer)) >= trainer.num_training_batches:
        return epochs.started, 0
    return max(epochs.started - 1, 0), done


def validation_is_due(trainer: Trainer) -> bool:
    loop: Any = trainer.fit_loop.epoch_loop
    return any(trainer.num_val_batches) and loop._should_check_val_fx(None)


def stop_polling_for_sigterm(trainer: Trainer) -> None:
    """Lightning's check for SIGTERM among processes waits for the GPU before every batch."""
    trainer.fit_loop.epoch_loop._broadcast_sigterm_tensor = lambda: None  # type: ignore[method-assign]


def stop_training_workers(trainer: Trainer) -> None:
    """After an exception in validation, Lightning stops only the workers of that loop."""
    trainer.fit_loop.teardown()


def limit_epochs(trainer: Trainer, epochs: int) -> None:
    """Set `max_epochs`, unless the user has set it or `max_steps`."""
    if trainer.max_epochs is None and trainer.max_steps < 0:
        trainer.fit_loop.max_epochs = epochs


def allow_unused_parameters(trainer: Trainer) -> None:
    """DDP otherwise refuses a model in which some weight gets no gradient."""
    if isinstance(trainer.strategy, DDPStrategy):
        trainer.strategy._ddp_kwargs["find_unused_parameters"] = True


def return_from_predict(trainer: Trainer, results: Iterable[Iterable[Any]]) -> None:
    """Make `Trainer.predict` return these results, one list a loader, and not the logits."""
    if (loop := trainer.predict_loop).return_predictions:
        lists = [list(part) for part in results]
        loop.predictions[:] = lists[0] if len(lists) == 1 else lists


def drop_anonymous_option(logger: WandbLogger) -> None:
    """Lightning always passes `anonymous`, and W&B warns that the option was removed."""
    logger._wandb_init.pop("anonymous", None)
