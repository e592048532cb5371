"""The one LightningModule: how it trains, validates, tests and predicts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor
from torch.optim import Optimizer

from isdg.config import NO_LAYERS
from isdg.core.errors import IsdgError
from isdg.datamodules.datamodule import QADataModule
from isdg.datamodules.loading import Item
from isdg.datamodules.model_inputs import ModelInputs
from isdg.datamodules.trainer_internals import limit_epochs, return_from_predict
from isdg.datamodules.training_set import TrainingSet
from isdg.lightning_modules import optimization
from isdg.lightning_modules.averaging import MovingAverage
from isdg.lightning_modules.configured import ConfiguredModel
from isdg.lightning_modules.monitoring import TrainingMonitor
from isdg.lightning_modules.predictions import (
    Evaluation,
    SetPredictions,
    logged_scores,
    tune_threshold,
)
from isdg.lightning_modules.progress import replace_default_bar
from isdg.lightning_modules.provenance import origin_digest, training_record
from isdg.models.architectures import TransformerArchitecture
from isdg.models.settings import DataDefaults
from isdg.nn.loss import span_loss
from isdg.nn.model import SpanModel


class QAModule(ConfiguredModel):
    """Extractive question answering: a Hugging Face encoder that reads syntax, or DocumentQA."""

    outcomes: Sequence[SetPredictions] = ()
    """Of the latest validation, test or prediction."""

    def model_inputs(self, stage: str = "fit") -> ModelInputs:
        architecture = self.architecture
        if isinstance(architecture, TransformerArchitecture) and self._skips_encoder(stage):
            architecture = replace(architecture, encoder=NO_LAYERS)
        return ModelInputs(
            architecture=architecture,
            edge_types=self.edge_types,
            decoder=self.decoder,
            shares_softmax=self.hparams["loss"]["normalization"] == "shared",
            defaults=self.data_defaults or DataDefaults(),
            has_trained_head=self.has_trained_head,
        )

    @property
    def reading(self) -> Any:
        """The network that this stage's batches are made for."""
        if self._skips_encoder(self.trainer.state.fn):
            return SpanModel(self.network.backbone, NO_LAYERS, self.network.head)
        return self.network

    def check_precision(self, precision: object) -> None:
        """Takes the precision as asked for: on a CPU, Lightning quietly changes it."""
        half = str(precision) in ("16", "16-mixed", "16-true")
        if half and self.backbone and self.backbone.overflows_in_float16:
            raise IsdgError(
                f"{self.backbone.name} overflows in float16. Use --trainer.precision bf16-mixed."
            )

    @LightningModule.trainer.setter  # type: ignore[attr-defined]
    def trainer(self, trainer: Trainer | None) -> None:
        """No hook runs before Lightning sets a default of its own."""
        LightningModule.trainer.fset(self, trainer)  # type: ignore[attr-defined]
        if isinstance(trainer, Trainer):
            limit_epochs(trainer, optimization.EPOCHS)

    def configure_callbacks(self) -> list[Callback]:
        trainer, config = self.trainer, self.optimizer_config
        replace_default_bar(trainer)
        if trainer.state.fn != "fit":
            return []
        monitored = any(isinstance(one, TrainingMonitor) for one in trainer.callbacks)
        callbacks: list[Callback] = [] if monitored else [TrainingMonitor()]
        if config.average:
            callbacks.append(MovingAverage(config, trainer.strategy.root_device))
        return callbacks

    def prepare_data(self) -> None:
        """Parse here, where the other processes wait without a time-out.

        While a checkpoint may still bring its parser, that is left to the loaders.
        """
        known = self.data_defaults is not None
        if known or (self.trainer.world_size > 1 and self.trainer.state.fn == "fit"):
            self._hand_over(prepare=True)

    def setup(self, stage: str) -> None:
        self.check_precision(self.trainer.precision)
        self._hand_over()

    def configure_optimizers(self) -> Any:
        return optimization.optimizer_with_schedule(
            self.network, self.optimizer_config, self.trainer
        )

    def configure_gradient_clipping(
        self,
        optimizer: Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        optimization.clip_gradients(self.trainer, self.parameters())

    def on_train_start(self) -> None:
        loader: Any = self.trainer.train_dataloader
        data: TrainingSet = loader.dataset
        record = training_record(self.trainer, data, loader.sampler, self._settings)
        self.training_record = record | {"started_from": self._started_from}
        self._has_weights, self.data_defaults = True, data.defaults
        if self._tuned_threshold is None and data.unanswerable:
            self._tuned_threshold = 0.5  # where null and best span tie, until validation tunes it

    def on_train_batch_start(self, item: Item, batch_idx: int) -> None:
        # Dropout depends on the place in the run alone, so a resumed run draws the same masks.
        place = [self.training_record["seed"], self.global_rank, self.current_epoch, batch_idx]
        torch.manual_seed(np.random.SeedSequence(place).generate_state(1)[0])

    def training_step(self, item: Item, batch_idx: int) -> Tensor:
        return span_loss(self(item.batch), item.batch.answers, item.batch.groups)

    def on_train_end(self) -> None:
        self._started_from = origin_digest(self.training_record)

    def on_validation_model_eval(self) -> None:
        if self.trainer.state.fn != "fit":
            self.model_inputs().check_trained()  # the backbone's file may have lacked its head
        self._evaluation = Evaluation()
        self.eval()

    on_test_model_eval = on_predict_model_eval = on_validation_model_eval

    def validation_step(self, item: Item, batch_idx: int, dataloader_idx: int = 0) -> Tensor:
        skips = self._skips_encoder(self.trainer.state.fn)
        logits = self.reading(item.batch) if skips else self(item.batch)
        self._evaluation.add(dataloader_idx, item.windows, logits)
        return logits

    test_step = predict_step = validation_step

    def on_validation_epoch_end(self) -> None:
        if not self.trainer.sanity_checking:
            self.outcomes = self._evaluation.decode(self.trainer.val_dataloaders, self.decoder)
            if (tuned := tune_threshold(self.outcomes)) is not None:
                self._tuned_threshold = tuned
            self._score("val")

    def on_test_epoch_end(self) -> None:
        self.outcomes = self._evaluation.decode(self.trainer.test_dataloaders, self.decoder)
        self._score("test")

    def on_predict_epoch_end(self) -> None:
        """`Trainer.predict` returns a `Record` for each question; of several sets, a list each."""
        self.outcomes = self._evaluation.decode(self.trainer.predict_dataloaders, self.decoder)
        return_from_predict(self.trainer, (one.records(self.threshold) for one in self.outcomes))

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        self._hand_over()

    def _hand_over(self, *, prepare: bool = False) -> None:
        data, stage = getattr(self.trainer, "datamodule", None), self.trainer.state.fn
        if isinstance(data, QADataModule) and stage:
            data.connect(self.model_inputs(stage.value))
            if prepare:
                data.prepare(stage.value)

    def _skips_encoder(self, stage: str | None) -> bool:
        """Vectors of zero and layers behind a closed gate change nothing, so need no parses."""
        untouched = (
            stage != "fit" and not self._has_weights and self.encoder_config.fusion == "auto"
        )
        return untouched and self.backbone is not None and self.backbone.answers_questions

    def _score(self, split: str) -> None:
        self.scores = {one.name: one.summary(self.threshold, self.decoder) for one in self.outcomes}
        weights = {
            one.name: one.source.questions.weight if split == "val" else 1 for one in self.outcomes
        }
        self.log_dict(logged_scores(split, self.scores, weights), add_dataloader_idx=False)
