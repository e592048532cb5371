"""The one LightningModule."""

from collections import defaultdict
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import numpy as np
import torch
from lightning_fabric.utilities.seed import reset_seed
from pytorch_lightning import LightningModule
from pytorch_lightning.strategies import FSDPStrategy
from torch import Tensor
from torch.optim import AdamW, Optimizer

from isdg.checkpoints import Checkpoint, Extras
from isdg.config import DecodingConfig, EncoderConfig, InputConfig, OptimizerConfig
from isdg.datamodules.batching import Collator
from isdg.datamodules.datamodule import Item, QADataModule
from isdg.datamodules.decoding import Logits
from isdg.datamodules.windows import Featurizer
from isdg.errors import IsdgError
from isdg.lightning_modules.evaluation import Outcome, from_all_processes, tune_threshold
from isdg.lightning_modules.optimization import parameter_groups, schedule
from isdg.nn.backbone import Backbone
from isdg.nn.batch import Batch
from isdg.nn.model import SpanModel, span_loss


class QAModule(LightningModule):
    """Extractive question answering with a Hugging Face encoder and the ISDG encoder on top.

    Args:
        backbone: The name of an encoder on the Hugging Face Hub, or its folder.
        backbone_config: Values that replace those of the backbone's config.json, such as dropout.
        inputs: Tokenisation and windows.
        encoder: The added layers.
        optimizer: Learning rates and their schedule.
        decoding: From logits to answers.
        activation_checkpointing: Trade a second forward pass for memory.
    """

    network: SpanModel

    def __init__(
        self,
        backbone: str = "google-bert/bert-base-multilingual-cased",
        backbone_config: dict[str, Any] | None = None,
        inputs: InputConfig = InputConfig(),
        encoder: EncoderConfig = EncoderConfig(),
        optimizer: OptimizerConfig = OptimizerConfig(),
        decoding: DecodingConfig = DecodingConfig(),
        activation_checkpointing: bool = False,
    ) -> None:
        super().__init__()
        self.inputs, self.encoder_config, self.optimizer_config = inputs, encoder, optimizer
        self.decoding, self.activation_checkpointing = decoding, activation_checkpointing
        # A checkpoint restores these over the command line, so they are only what shaped it.
        groups: dict[str, Any] = {"inputs": inputs, "encoder": encoder, "optimizer": optimizer}
        self.hparams.update(backbone=backbone, backbone_config=backbone_config)
        self.hparams.update({name: asdict(group) for name, group in groups.items()})
        self._log_hyperparams = False
        self.outcomes: list[Outcome] = []
        self.scores: dict[str, dict[str, Any]] = {}
        self._checkpoint: Checkpoint | None = None
        self._tuned_threshold: float | None = None
        self._logits: defaultdict[int, dict[int, Logits]] = defaultdict(dict)

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: str | Path, **options: Any) -> Self:  # type: ignore[override]
        """On the CPU. `options` may set `decoding` and `activation_checkpointing`."""
        stored = Checkpoint.read(Path(checkpoint_path))
        optimizer = OptimizerConfig(**stored.settings["optimizer"])
        groups: dict[str, Any] = {
            "inputs": stored.inputs,
            "encoder": stored.encoder,
            "optimizer": optimizer,
        }
        module = cls(**(stored.settings | groups), **options)
        module.adopt(stored)
        module.configure_model()
        module.network.load_state_dict(stored.weights)
        return module

    def adopt(self, checkpoint: Checkpoint) -> None:
        """Take the tokeniser and architecture from a checkpoint whose weights are about to load."""
        self._checkpoint = checkpoint
        self._tuned_threshold = checkpoint.extras.no_answer_threshold
        self.scores = checkpoint.extras.scores

    @cached_property
    def backbone(self) -> Backbone:
        if self._checkpoint:
            return self._checkpoint.backbone()
        backbone = Backbone.find(self.hparams["backbone"], self.hparams["backbone_config"])
        backbone.check_window(self.inputs.window)
        return backbone

    @cached_property
    def featurizer(self) -> Featurizer:
        syntax = self.encoder_config.uses_syntax
        return Featurizer(self.backbone.tokenizer, self.inputs, syntax=syntax)

    @property
    def collator(self) -> Collator:
        return Collator(self.encoder_config, self.backbone.padding_id)

    @property
    def threshold(self) -> float | None:
        given = self.decoding.no_answer_threshold
        return self._tuned_threshold if given is None else given

    def check_precision(self, precision: object) -> None:
        """Takes the precision as asked for: on a CPU, Lightning quietly changes it."""
        if str(precision) in ("16", "16-mixed", "16-true") and self.backbone.overflows_in_float16:
            raise IsdgError(
                f"{self.backbone.name} overflows in float16. Use --trainer.precision bf16-mixed."
            )

    def configure_model(self) -> None:
        """Weights load only now, so that `isdg prepare` and faulty data never wait for them."""
        if hasattr(self, "network"):
            return
        reset_seed()
        stored = self._checkpoint
        backbone, head = (self.backbone.untrained(), None) if stored else self.backbone.pretrained()
        self.network = SpanModel(backbone, self.encoder_config, head)
        if self.optimizer_config.freeze_embeddings:
            backbone.get_input_embeddings().requires_grad_(False)
        if self.activation_checkpointing:
            self.network.checkpoint_activations()

    def setup(self, stage: str) -> None:
        self.check_precision(self.trainer.precision)
        if (
            self.trainer.world_size > 1
            and self.trainer._accelerator_connector.use_distributed_sampler
        ):
            raise IsdgError("isdg shares out its own batches. Set use_distributed_sampler: false.")

    def forward(self, batch: Batch) -> Tensor:
        """returns: (windows, tokens, 2) start and end logits"""
        return self.network(batch)

    def on_train_start(self) -> None:
        if self._tuned_threshold is None and self._data.trains_on_unanswerable:
            self._tuned_threshold = 0.5  # where null and best span tie, until validation tunes it

    def on_train_batch_start(self, item: Item, batch_idx: int) -> None:
        # Dropout depends on the place in the run alone, so a resumed run draws the same masks.
        place = [self._data.seed, self.global_rank, self.current_epoch, batch_idx]
        torch.manual_seed(np.random.SeedSequence(place).generate_state(1)[0])

    def training_step(self, item: Item, batch_idx: int) -> Tensor:
        return span_loss(self(item.batch), item.batch.answers)

    def validation_step(self, item: Item, batch_idx: int, dataloader_idx: int = 0) -> Tensor:
        logits: Tensor = self(item.batch)
        self._logits[dataloader_idx].update(zip(item.windows, logits.cpu().numpy(), strict=True))
        return logits

    test_step = predict_step = validation_step

    def on_validation_epoch_end(self) -> None:
        self._decode("val")
        if not self.trainer.sanity_checking:
            if (tuned := tune_threshold(self.outcomes)) is not None:
                self._tuned_threshold = tuned
            self._score("val")

    def on_test_epoch_end(self) -> None:
        self._decode("test")
        self._score("test")

    def on_predict_epoch_end(self) -> None:
        self._decode("predict")

    def configure_optimizers(self) -> Any:
        groups = parameter_groups(self.network, self.optimizer_config)
        # The fused kernel unscales float16 gradients itself, too late for them to be clipped.
        fused = getattr(self.trainer.precision_plugin, "scaler", None) is None
        optimizer = AdamW(groups, eps=1e-8, fused=fused or None)
        steps = int(self.trainer.estimated_stepping_batches)
        scheduler = schedule(optimizer, self.optimizer_config, steps)
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }

    def configure_gradient_clipping(
        self,
        optimizer: Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        if not gradient_clip_val or gradient_clip_algorithm == "value":
            self.clip_gradients(optimizer, gradient_clip_val, gradient_clip_algorithm)
        elif isinstance(self.trainer.strategy, FSDPStrategy):
            root: Any = self.trainer.strategy.model  # only it knows the norm over all shards
            root.clip_grad_norm_(gradient_clip_val)
        else:  # Lightning would refuse the fused optimiser under bf16, where nothing is scaled
            torch.nn.utils.clip_grad_norm_(self.parameters(), gradient_clip_val)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["hyper_parameters"] = dict(self.hparams)
        extras = Extras(self.backbone.files, self._tuned_threshold, self.scores)
        checkpoint["isdg"] = extras.to_entry()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._tuned_threshold = checkpoint["isdg"]["no_answer_threshold"]

    def _decode(self, split: str) -> None:
        """Every process decodes every question. A window that two of them read counts once."""
        gathered = from_all_processes(self._logits)
        self._logits = defaultdict(dict)
        self.outcomes = []
        for index, source in enumerate(self._data.sets[split]):
            logits = {number: rows for part in gathered for number, rows in part[index].items()}
            self.outcomes.append(Outcome.of(source, logits, self.decoding.max_answer_length))

    def _score(self, split: str) -> None:
        cap = self.decoding.max_answer_length
        self.scores = {one.name: one.summary(self.threshold, cap) for one in self.outcomes}
        for metric in ("f1", "exact_match"):
            values = {f"{split}/{name}/{metric}": row[metric] for name, row in self.scores.items()}
            values[f"{split}/{metric}"] = fmean(values.values())
            self.log_dict(values, add_dataloader_idx=False)

    @property
    def _data(self) -> QADataModule:
        return self.trainer.datamodule  # type: ignore[attr-defined]
