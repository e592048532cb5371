"""The half of `QAModule` that a checkpoint holds: settings, weights and their record."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

from lightning_fabric.utilities.seed import reset_seed
from pytorch_lightning import LightningModule
from torch import Tensor

from isdg.config import (
    EARLY_SYNTAX,
    DecodingConfig,
    DocumentQAConfig,
    EncoderConfig,
    Group,
    InputConfig,
    LossConfig,
    OptimizerConfig,
    group_of,
    keeps_default_model,
)
from isdg.core.errors import IsdgError
from isdg.datamodules.class_paths import instance_of
from isdg.graph.edge_types import EdgeType
from isdg.lightning_modules import inheritance, optimization
from isdg.lightning_modules.provenance import origin_digest
from isdg.models.architectures import (
    Architecture,
    TransformerArchitecture,
    architecture_of,
    load_weights,
)
from isdg.models.checkpoints import Checkpoint, Extras
from isdg.models.decoding import Decoder
from isdg.models.loading import load_checkpoint
from isdg.models.settings import DataDefaults
from isdg.nn.backbone import Backbone
from isdg.nn.batch import Batch, WordBatch
from isdg.nn.layers import freeze_lowest

if TYPE_CHECKING:
    OrDict: TypeAlias = Group | Mapping[str, Any]
else:  # the command line makes a group of options only of a bare dataclass

    class OrDict:
        def __class_getitem__(cls, group: type) -> type:
            return group


class ConfiguredModel(LightningModule):
    """A model built from a config's `model`, or from a checkpoint.

    Args:
        backbone: The name of an encoder on the Hugging Face Hub, or its folder.
        backbone_config: Values that replace those of the backbone's config.json, such as dropout.
        inputs: Tokenisation and windows.
        encoder: What is added to the backbone: by default early syntax alone. Give `edge_types`,
            or any setting but `early_layer` and `entities`, for the ISDG encoder.
        optimizer: Learning rates and their schedule.
        decoding: From logits to answers.
        activation_checkpointing: Trade a second forward pass for memory.
        reader: `documentqa` replaces `backbone` and `encoder`, and needs `data.vectors`.
        documentqa: Its sizes.
        loss: What one softmax covers.
        edge_types: Your own types of edge. Their names join `encoder.edges`; the classes are never
            stored, so give them again wherever the model is loaded.
    """

    network: Any

    def __init__(
        self,
        backbone: str = "google-bert/bert-base-multilingual-cased",
        backbone_config: dict | None = None,  # under `Any`, jsonargparse would build classes
        inputs: OrDict[InputConfig] = InputConfig(),
        encoder: OrDict[EncoderConfig] | None = None,
        optimizer: OrDict[OptimizerConfig] = OptimizerConfig(),
        decoding: OrDict[DecodingConfig] = DecodingConfig(),
        activation_checkpointing: bool = False,
        reader: Literal["transformer", "documentqa"] = "transformer",
        documentqa: OrDict[DocumentQAConfig] = DocumentQAConfig(),
        loss: OrDict[LossConfig] = LossConfig(),
        edge_types: list[EdgeType] | None = None,
    ) -> None:
        super().__init__()
        self.edge_types: list[EdgeType] = [
            instance_of(EdgeType, one, "model.edge_types") for one in edge_types or ()
        ]
        given, may_default = encoder or {}, reader == "transformer" and not self.edge_types
        if may_default and isinstance(given, Mapping) and keeps_default_model(given):
            encoder = {**asdict(EARLY_SYNTAX), **given}
        encoder = group_of(EncoderConfig, encoder, "encoder")
        if self.edge_types and encoder.early_without_edges:
            raise IsdgError(
                "only the ISDG encoder reads types of edge, and this model has early syntax alone. "
                "Leave out model.edge_types, or train a new model with them."
            )
        names = (*encoder.edges, *(one.name for one in self.edge_types))
        self.encoder_config = replace(encoder, edges=tuple(dict.fromkeys(names)))
        optimizer = group_of(OptimizerConfig, optimizer, "optimizer")
        self._chose_new_lr = optimizer.new_lr == "auto"
        if self._chose_new_lr:
            rate = optimization.auto_new_lr(optimizer, encoder) if reader == "transformer" else None
            optimizer = replace(optimizer, new_lr=rate)
        if reader not in ("transformer", "documentqa"):
            raise IsdgError("model.reader must be transformer or documentqa.")
        freezes = optimizer.freeze_embeddings or optimizer.freeze_layers
        if reader == "documentqa" and (activation_checkpointing or freezes):
            raise IsdgError(
                "DocumentQA has no backbone, and its word vectors never change. Leave out "
                "model.activation_checkpointing, model.optimizer.freeze_embeddings and "
                "freeze_layers."
            )
        if '"class_path"' in json.dumps(backbone_config, default=str):
            raise IsdgError("model.backbone_config takes plain values. Leave out its class_path.")
        self.optimizer_config, self.activation_checkpointing = optimizer, activation_checkpointing
        self.decoding = group_of(DecodingConfig, decoding, "decoding")
        groups: dict[str, Any] = {
            "inputs": group_of(InputConfig, inputs, "inputs"),
            "encoder": self.encoder_config,
            "optimizer": optimizer,
            "documentqa": group_of(DocumentQAConfig, documentqa, "documentqa"),
            "loss": group_of(LossConfig, loss, "loss"),
        }
        # A checkpoint fixes these, so they are only what shapes the weights.
        settings = {"reader": reader, "backbone": str(backbone), "backbone_config": backbone_config}
        self.save_hyperparameters(settings | {name: asdict(x) for name, x in groups.items()})
        self.scores: dict[str, dict[str, Any]] = {}
        self.data_defaults: DataDefaults | None = None
        """What it was trained with. None while a Trainer may yet load a checkpoint into it."""
        self.training_record: dict[str, Any] = {}
        self._started_from: str | None = None
        self._has_weights = False
        self._stored_files: dict[str, str] | None = None
        self._origin: Checkpoint | None = None
        self._tuned_threshold: float | None = None

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls, checkpoint_path: str | Path, map_location: Any = None, **options: Any
    ) -> Self:
        """Any model that `isdg.load` takes, by default on the CPU. `options` replace its own."""
        for name in ("strict", "weights_only"):  # Lightning's; here both always hold
            options.pop(name, None)
        module = cls.with_weights_of(load_checkpoint(checkpoint_path), **options)
        module.configure_model()
        return module.to(map_location or "cpu")

    @classmethod
    def with_weights_of(cls, checkpoint: Checkpoint, **options: Any) -> Self:
        """They load only when the network is built."""
        module = cls(**inheritance.overridden(checkpoint.settings, options))
        module._stored_files, module._origin = checkpoint.extras.backbone, checkpoint
        module._take_record(checkpoint.extras)
        return module

    @cached_property
    def architecture(self) -> Architecture:
        return architecture_of(self.hparams, self._stored_files)

    @property
    def backbone(self) -> Backbone | None:
        architecture = self.architecture
        return architecture.backbone if isinstance(architecture, TransformerArchitecture) else None

    @property
    def decoder(self) -> Decoder:
        return self.architecture.decoder(self.decoding)

    @property
    def threshold(self) -> float | None:
        given = self.decoding.no_answer_threshold
        return self._tuned_threshold if given is None else given

    @property
    def has_trained_head(self) -> bool:
        if self._has_weights or self.backbone is None:
            return self._has_weights
        if hasattr(self, "network"):
            return self.network.has_trained_head
        replaced = self.encoder_config.has_layers and self.encoder_config.fusion == "replace"
        return self.backbone.answers_questions and not replaced

    def configure_model(self) -> None:
        """Weights load only now, so that `isdg prepare` and faulty data never wait for them."""
        if hasattr(self, "network"):
            return
        reset_seed()
        self.network = self.architecture.network(pretrained=self._stored_files is None)
        if (origin := self._origin) is not None:
            load_weights(self.network, origin.weights, origin.settings["encoder"]["edges"])
            self._origin = None
        if self.optimizer_config.freeze_embeddings:
            self.network.backbone.get_input_embeddings().requires_grad_(False)
        if self.optimizer_config.freeze_layers:
            freeze_lowest(self.network.backbone, self.optimizer_config.freeze_layers)
        if self.activation_checkpointing:
            self.network.checkpoint_activations()

    def load_state_dict(self, *args: Any, **options: Any) -> Any:
        self.configure_model()
        self._has_weights = True
        return super().load_state_dict(*args, **options)

    def forward(self, batch: Batch | WordBatch) -> Tensor:
        """returns: (windows, tokens, 2) start and end logits"""
        return self.network(batch)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["hyper_parameters"] = self._settings
        checkpoint["isdg"] = Extras(
            backbone=self.architecture.files,
            no_answer_threshold=self._tuned_threshold,
            scores=self.scores,
            data=self.data_defaults or DataDefaults(),
            training=self.training_record,
        ).to_entry()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        stored, fitting = Checkpoint.of(checkpoint), self.trainer.state.fn == "fit"
        if self._chose_new_lr:
            rate = self.hparams["optimizer"]["new_lr"] = stored.settings["optimizer"]["new_lr"]
            self.optimizer_config = replace(self.optimizer_config, new_lr=rate)
        # A Trainer loads only the weights. A backbone with the same tokeniser may just have moved.
        files = self.architecture.files, stored.extras.backbone
        ours, theirs = (one.get("tokenizer.json") for one in files)
        for one in inheritance.differences(stored.settings, self._settings):
            moved = one.key == "backbone" and ours == theirs
            if not moved and (fitting or not one.key.startswith("optimizer.")):
                raise IsdgError(
                    f"this checkpoint is of another model: its {one}. "
                    "`QAModule.load_from_checkpoint` builds the one that it holds."
                )
        self._take_record(stored.extras)
        if fitting:
            self._started_from = stored.extras.training.get("started_from")

    def _take_record(self, extras: Extras) -> None:
        self._has_weights, self._tuned_threshold = True, extras.no_answer_threshold
        self.data_defaults, self.training_record = extras.data, extras.training
        self._started_from = origin_digest(extras.training)

    @property
    def _settings(self) -> dict[str, Any]:
        """With what the backbone made of `fusion: auto`."""
        return {**self.hparams, **self.architecture.settings}
