"""The one LightningModule: how it trains, validates, tests and predicts."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.strategies import FSDPStrategy
from torch import Tensor
from torch.optim import Optimizer

from isdg.core.devices import plain_attention_is_faster
from isdg.core.errors import IsdgError
from isdg.datamodules.datamodule import QADataModule
from isdg.datamodules.loading import Item
from isdg.datamodules.model_inputs import ModelInputs
from isdg.datamodules.trainer_internals import (
    allow_unused_parameters,
    limit_epochs,
    return_from_predict,
)
from isdg.datamodules.training_set import TrainingSet
from isdg.lightning_modules import optimization
from isdg.lightning_modules.averaging import MovingAverage
from isdg.lightning_modules.configured import ConfiguredModel
from isdg.lightning_modules.frozen_cache import FrozenCache
from isdg.lightning_modules.monitoring import TrainingMonitor
from isdg.lightning_modules.predictions import (
    Evaluation,
    SetPredictions,
    batches_of,
    logged_scores,
    tune_threshold,
)
from isdg.lightning_modules.progress import replace_default_bar
from isdg.lightning_modules.provenance import origin_digest, training_record
from isdg.models.decoding import may_abstain
from isdg.models.settings import DataDefaults
from isdg.nn.layers import Stack, attention_configs
from isdg.nn.loss import span_loss

log = logging.getLogger(__name__)


class QAModule(ConfiguredModel):
    """Extractive question answering: a Hugging Face encoder that reads syntax, or DocumentQA."""

    outcomes: Sequence[SetPredictions] = ()
    """The answers of the latest validation, test or prediction."""
    _frozen_cache: FrozenCache | None = None
    _cudnn_attention = True

    def model_inputs(self) -> ModelInputs:
        return ModelInputs(
            architecture=self.architecture,
            edge_types=self.edge_types,
            decoder=self.decoder,
            shares_softmax=self.architecture.shares_softmax,
            defaults=self.data_defaults or DataDefaults(),
            has_trained_head=self.has_trained_head,
        )

    def check_precision(self, precision: object) -> None:
        """Check the precision that the user asked for, which Lightning changes on a CPU."""
        half = str(precision) in ("16", "16-mixed", "16-true")
        if half and self.backbone and self.backbone.overflows_in_float16:
            raise IsdgError(
                f"{self.backbone.name} overflows in float16. Use --trainer.precision bf16-mixed."
            )

    @LightningModule.trainer.setter  # type: ignore[attr-defined]
    def trainer(self, trainer: Trainer | None) -> None:
        """Default to two epochs here, because hooks run after Lightning has set `max_epochs`."""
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
            self._connect_datamodule(prepare=True)

    def setup(self, stage: str) -> None:
        self.check_precision(self.trainer.precision)
        self._connect_datamodule()
        # cuDNN's attention makes a new plan for each shape, and bucketed batches have hundreds.
        self._cudnn_attention = torch.backends.cuda.cudnn_sdp_enabled()
        torch.backends.cuda.enable_cudnn_sdp(False)
        self._frozen_cache = None  # the weights or the precision may have changed

    def teardown(self, stage: str) -> None:
        torch.backends.cuda.enable_cudnn_sdp(self._cudnn_attention)

    def configure_model(self) -> None:
        super().configure_model()
        if self._trainer is None or self.backbone is None:
            return
        known = isinstance(self.network.layers, Stack)
        if not known or self.hparams["custom_encoder"]:
            allow_unused_parameters(self.trainer)
        chosen = "_attn_implementation" in (self.hparams["backbone_config"] or ())
        device, precision = self.trainer.strategy.root_device, str(self.trainer.precision)
        if known and not chosen and plain_attention_is_faster(device, precision):
            for config in attention_configs(self.network.backbone):
                config._attn_implementation = "eager"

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
        record = training_record(self.trainer, data, loader.sampler, self.hparams)
        never_trained = not self.training_record  # so no validation has tuned its threshold
        self.training_record = record | {"started_from": self._started_from}
        self._trained_head, self.data_defaults = True, data.defaults
        if data.unanswerable and (never_trained or self._tuned_threshold is None):
            self._tuned_threshold = 0.5  # where null and best span tie, until validation tunes it
        elif may_abstain(self.threshold) and not data.unanswerable and not self.global_rank:
            log.warning(
                "warning: this model abstains, but every training question has an answer, so it "
                "will learn to abstain less and less. It keeps its no-answer threshold. To keep "
                "it abstaining, add unanswerable questions with `isdg convert --unanswerable`."
            )
        self._open_frozen_cache(self.trainer.val_dataloaders or [], int(data.lengths.sum()))

    def on_train_batch_start(self, item: Item, batch_idx: int) -> None:
        # Dropout depends on the place in the run alone, so a resumed run draws the same masks.
        place = [self.training_record["seed"], self.global_rank, self.current_epoch, batch_idx]
        torch.manual_seed(np.random.SeedSequence(place).generate_state(1)[0])

    def training_step(self, item: Item, batch_idx: int) -> Tensor:
        batch: Any = item.batch
        return span_loss(self._logits(batch), batch.answers, batch.groups)

    def on_train_end(self) -> None:
        self._started_from = origin_digest(self.training_record)

    def on_validation_model_eval(self) -> None:
        self._evaluation = Evaluation()
        self.eval()

    on_test_model_eval = on_predict_model_eval = on_validation_model_eval

    def on_validation_start(self) -> None:
        if self.trainer.state.fn == "validate":  # a fit opens the cache as it starts to train
            self._open_frozen_cache(self.trainer.val_dataloaders)

    def on_test_start(self) -> None:
        self._open_frozen_cache(self.trainer.test_dataloaders)

    def validation_step(self, item: Item, batch_idx: int, dataloader_idx: int = 0) -> Tensor:
        logits = self._logits(item.batch)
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
        self._connect_datamodule()

    def _connect_datamodule(self, *, prepare: bool = False) -> None:
        data, stage = getattr(self.trainer, "datamodule", None), self.trainer.state.fn
        if isinstance(data, QADataModule) and stage:
            data.connect(self.model_inputs())
            if prepare:
                data.prepare(stage.value)

    def _logits(self, batch: Any) -> Tensor:
        cache = self._frozen_cache
        return self(batch) if cache is None else self.network(batch, cache(batch))

    def _open_frozen_cache(self, evaluation_loaders: Any, training_subtokens: int = 0) -> None:
        if not self.cache_frozen_layers:
            return
        if isinstance(self.trainer.strategy, FSDPStrategy):
            raise IsdgError("model.cache_frozen_layers needs whole weights. Use DDP, not FSDP.")
        assert self.backbone is not None
        frozen, precision = self.optimizer_config.freeze_layers, str(self.trainer.precision)
        self._frozen_cache = FrozenCache(self.network, self.backbone, frozen, precision)
        if self.trainer.is_global_zero:
            sizes = (one.source.store.rows["tokens"] for one in batches_of(evaluation_loaders))
            self._frozen_cache.announce(training_subtokens + sum(int(x.sum()) for x in sizes))

    def _score(self, split: str) -> None:
        self.scores = {one.name: one.summary(self.threshold, self.decoder) for one in self.outcomes}
        weights = {
            one.name: one.source.questions.weight if split == "val" else 1 for one in self.outcomes
        }
        self.log_dict(logged_scores(split, self.scores, weights), add_dataloader_idx=False)
