"""The base class of `QAModule`: its settings, and how it is built, saved and loaded."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeAlias

from lightning_fabric.utilities.seed import reset_seed
from pytorch_lightning import LightningModule
from pytorch_lightning.strategies import FSDPStrategy
from torch import Tensor, nn

from isdg.config import (
    DEFAULT_BACKBONE,
    DecodingConfig,
    DocumentQAConfig,
    EncoderConfig,
    Group,
    InputConfig,
    LoraConfig,
    LossConfig,
    OptimizerConfig,
    Syntax,
    group_of,
)
from isdg.core.errors import IsdgError
from isdg.datamodules.class_paths import instance_of
from isdg.graph.edge_types import EdgeType
from isdg.lightning_modules.base_weights import BaseWeights, restore_base_weights
from isdg.lightning_modules.provenance import origin_digest
from isdg.models.architectures import TransformerArchitecture, architecture_of
from isdg.models.checkpoints import checkpoint_entry, model_in
from isdg.models.decoding import Decoder
from isdg.models.loading import read_model
from isdg.models.networks import network_to_train
from isdg.models.resolving import (
    Difference,
    Use,
    differences,
    encoder_name,
    new_parts,
    resolve_settings,
)
from isdg.models.settings import DataDefaults
from isdg.models.stored import StoredModel, stored_files, tokenizer_base
from isdg.nn.backbone import Backbone
from isdg.nn.batch import Batch, WordBatch

if TYPE_CHECKING:
    OrDict: TypeAlias = Group | Mapping[str, Any]
else:  # jsonargparse makes a group of options only from a plain dataclass annotation

    class OrDict:
        def __class_getitem__(cls, group: type) -> type:
            return group


_UNSTORED = ("decoding", "activation_checkpointing", "cache_frozen_layers", "edge_types")
_INPUTS = InputConfig()


class _Start(NamedTuple):
    stored: StoredModel | None
    use: Use
    given: Mapping[str, Any]


class ConfiguredModel(LightningModule):
    """A model built from a config's `model`, or from a checkpoint.

    Args:
        backbone: An encoder or a question-answering model: its name on the Hugging Face Hub, or
            its folder.
        backbone_config: Values that replace those of the backbone's config.json, such as dropout.
        inputs: How text is tokenised and cut into windows.
        encoder: The settings of the parts that `syntax` names.
        optimizer: The learning rates and their schedule.
        decoding: How logits become answers.
        activation_checkpointing: Save memory by recomputing activations in the backward pass.
        reader: `documentqa` replaces `backbone` and `encoder`, and needs `data.vectors`.
        documentqa: The sizes of DocumentQA.
        loss: Whether a softmax covers one window or a question's paragraphs.
        edge_types: Your own types of edge. Their names are added to `encoder.edges`. The classes
            are never stored, so give them again wherever the model is loaded.
        syntax: `isdg` (the default) puts the ISDG encoder on the backbone, `early` adds syntax
            between the backbone's layers, `both` does both, and `none` adds only a span head. A
            stored model keeps its own.
        lora: Train low-rank adapters in place of the backbone's weights.
        cache_frozen_layers: Compute the frozen layers once for each window of a fit or a test, and
            keep their output on disk.
        custom_encoder: Your own module in the place of the ISDG encoder. Its class is never
            stored, so give it again wherever the model is loaded.
    """

    network: Any

    def __init__(
        self,
        backbone: str = DEFAULT_BACKBONE,
        backbone_config: dict | None = None,  # under `Any`, jsonargparse would build classes
        inputs: OrDict[InputConfig] = _INPUTS,
        encoder: OrDict[EncoderConfig] | None = None,
        optimizer: OrDict[OptimizerConfig] = OptimizerConfig(),
        decoding: OrDict[DecodingConfig] = DecodingConfig(),
        activation_checkpointing: bool = False,
        reader: Literal["transformer", "documentqa"] = "transformer",
        documentqa: OrDict[DocumentQAConfig] = DocumentQAConfig(),
        loss: OrDict[LossConfig] = LossConfig(),
        edge_types: list[EdgeType] | None = None,
        syntax: Syntax | None = None,
        lora: OrDict[LoraConfig] = LoraConfig(),
        cache_frozen_layers: bool = False,
        custom_encoder: nn.Module | None = None,
        _start: _Start | None = None,
    ) -> None:
        super().__init__()
        self.decoding = group_of(DecodingConfig, decoding, "decoding")
        self.activation_checkpointing = activation_checkpointing
        self.cache_frozen_layers = cache_frozen_layers
        self.edge_types: list[EdgeType] = [
            instance_of(EdgeType, one, "model.edge_types") for one in edge_types or ()
        ]
        if custom_encoder is not None:
            custom_encoder = instance_of(nn.Module, custom_encoder, "model.custom_encoder")
        stored, use, given = _start or _on_backbone(
            backbone=backbone,
            backbone_config=backbone_config,
            syntax=syntax,
            inputs=None if inputs is _INPUTS else inputs,  # a reader brings its own windows
            encoder=encoder,
            lora=lora,
            optimizer=optimizer,
            reader=reader,
            documentqa=documentqa,
            loss=loss,
        )
        if '"class_path"' in json.dumps(given.get("backbone_config"), default=str):
            raise IsdgError("model.backbone_config takes plain values. Leave out its class_path.")
        given = {**given, "custom_encoder": encoder_name(custom_encoder)}
        settings = resolve_settings(given, stored, use)
        self._add_edge_types(settings, use)
        if settings["reader"] == "documentqa" and (activation_checkpointing or cache_frozen_layers):
            raise IsdgError(
                "DocumentQA has no backbone. Leave out model.activation_checkpointing and "
                "model.cache_frozen_layers."
            )
        if cache_frozen_layers and not settings["optimizer"]["freeze_layers"]:
            raise IsdgError(
                "model.cache_frozen_layers needs model.optimizer.freeze_layers. Set it."
            )
        # The hyperparameters are only the settings that shape the weights.
        self.save_hyperparameters(settings)
        found = stored.backbone if stored else None
        self.architecture = architecture_of(settings, found, custom_encoder)
        rates = group_of(OptimizerConfig, given.get("optimizer"), "optimizer")
        self._chose_new_lr = rates.new_lr == "auto"
        self._origin, self._base_weights = stored, BaseWeights()
        self._trained_head = stored is not None and "head" not in new_parts(settings, stored)
        self.scores: dict[str, dict[str, Any]] = {}
        self.data_defaults: DataDefaults | None = None
        """The data settings of its training, or None while a checkpoint may still bring them."""
        self.training_record: dict[str, Any] = {}
        self._started_from: str | None = None
        self._tuned_threshold: float | None = None
        if stored and self._trained_head:
            self._tuned_threshold = stored.no_answer_threshold
        if stored and (use != "backbone" or stored.training):
            self._take_record(stored)

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls, checkpoint_path: str | Path, map_location: Any = None, **options: Any
    ) -> Self:
        """Load any model that `isdg.load` takes, with `options` in place of its own settings."""
        for name in ("strict", "weights_only"):  # Lightning's options, which are always on here
            options.pop(name, None)
        stored = read_model(checkpoint_path, base=options.pop("backbone", None))
        module = cls.from_stored(stored, "continue", options)
        module.configure_model()
        return module.to(map_location or "cpu")

    @classmethod
    def from_stored(cls, stored: StoredModel, use: Use, options: Mapping[str, Any]) -> Self:
        """Build a module on a stored model. `options` holds only what the user set."""
        return cls(**options, _start=_Start(stored, use, given_settings(options)))

    @property
    def backbone(self) -> Backbone | None:
        architecture = self.architecture
        return architecture.backbone if isinstance(architecture, TransformerArchitecture) else None

    @property
    def optimizer_config(self) -> OptimizerConfig:
        return OptimizerConfig(**self.hparams["optimizer"])

    @property
    def decoder(self) -> Decoder:
        return self.architecture.decoder(self.decoding, abstains=self._tuned_threshold is not None)

    @property
    def threshold(self) -> float | None:
        given = self.decoding.no_answer_threshold
        return self._tuned_threshold if given is None else given

    @property
    def has_trained_head(self) -> bool:
        return self._trained_head

    def configure_model(self) -> None:
        """Build the network. It is built this late since `prepare` and a refused run need none."""
        if hasattr(self, "network"):
            return
        reset_seed()
        origin, self._origin = self._origin, None
        self.network, inherited = network_to_train(self.architecture, self.hparams, origin)
        # FSDP loads a checkpoint before any hook could complete it, so its checkpoints stay whole.
        if origin and not (self._trainer and isinstance(self.trainer.strategy, FSDPStrategy)):
            self._base_weights = BaseWeights.of(self, origin.bases, inherited)
        if self.activation_checkpointing:
            self.network.checkpoint_activations()

    def load_state_dict(self, *args: Any, **options: Any) -> Any:
        self.configure_model()
        self._trained_head = True
        return super().load_state_dict(*args, **options)

    def forward(self, batch: Batch | WordBatch) -> Tensor:
        """returns: (windows, tokens, 2) start and end logits"""
        return self.network(batch)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        bases = self._base_weights.leave_out(checkpoint)
        record = StoredModel(
            name="",
            settings=dict(self.hparams),
            files=stored_files(self.backbone, bases),
            bases=bases,
            no_answer_threshold=self._tuned_threshold,
            data=self.data_defaults or DataDefaults(),
            scores=self.scores,
            training=self.training_record,
        )
        checkpoint |= {"hyper_parameters": record.settings, "isdg": checkpoint_entry(record)}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Refuse a checkpoint of another model, since a Trainer loads only the weights."""
        ours = tokenizer_base(self._base_weights.bases)
        state = checkpoint.get("state_dict", {})  # FSDP has loaded it already, and taken it out
        stored = model_in(checkpoint, state, "this checkpoint", ours.folder if ours else None)
        fitting = self.trainer.state.fn == "fit"
        if self._chose_new_lr:
            self.hparams["optimizer"]["new_lr"] = stored.settings["optimizer"]["new_lr"]
        found = differences(self.hparams, stored)
        if self.backbone and stored.files.get("tokenizer.json"):
            # A backbone may have moved, so compare its tokeniser and not its name.
            found = [one for one in found if one.key != "backbone"]
            found += _tokenizer_differences(self.backbone, stored)
        for one in found:
            if fitting or not one.key.startswith("optimizer."):
                raise _another_model(f"its {one}")
        restore_base_weights(checkpoint, stored, self)
        if state and (unlike := state.keys() ^ self.state_dict().keys()):
            raise _another_model(f"only one of them has {min(unlike)}")
        self._take_record(stored)
        self._trained_head, self._tuned_threshold = True, stored.no_answer_threshold
        if fitting:
            self._started_from = stored.training.get("started_from")

    def _take_record(self, stored: StoredModel) -> None:
        self.data_defaults, self.training_record = stored.data, stored.training
        self._started_from = origin_digest(stored.training)

    def _add_edge_types(self, settings: dict[str, Any], use: Use) -> None:
        encoder = settings["encoder"]
        if use == "load":  # a config may name more types than this model was trained with
            self.edge_types = [
                one for one in self.edge_types if one.name in encoder.get("edges", ())
            ]
        if not self.edge_types:
            return
        if "edges" not in encoder:
            raise IsdgError(
                f"only the ISDG encoder reads types of edge, and model.syntax {settings['syntax']} "
                "does not have it. Leave out model.edge_types, or set model.syntax to isdg or both."
            )
        names = dict.fromkeys((*encoder["edges"], *(one.name for one in self.edge_types)))
        encoder["edges"] = EncoderConfig(edges=tuple(names)).edges  # this checks the names


def given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """Keep those of a module's arguments that a checkpoint stores."""
    given = {key: x for key, x in options.items() if key not in (*_UNSTORED, "custom_encoder")}
    return given | ({"backbone": str(given["backbone"])} if "backbone" in given else {})


def _another_model(difference: str) -> IsdgError:
    return IsdgError(
        f"this checkpoint is of another model: {difference}. "
        "`QAModule.load_from_checkpoint` builds the right model for it."
    )


def _tokenizer_differences(ours: Backbone, stored: StoredModel) -> list[Difference]:
    if stored.files == stored_files(ours, ()) or (theirs := stored.backbone) is None:
        return []
    if len({one.tokenizer_files["tokenizer.json"] for one in (ours, theirs)}) > 1:
        return [Difference("backbone", theirs.name, f"{ours.name}, whose tokeniser differs")]
    typed = ["token_type_ids" in one.tokenizer.model_input_names for one in (theirs, ours)]
    kinds = [f"read with{'' if one else 'out'} token types" for one in typed]
    return [Difference("backbone", *kinds)] if typed[0] != typed[1] else []


def _on_backbone(**options: Any) -> _Start:
    transformer = options["reader"] == "transformer"
    stored = read_model(options["backbone"], needs_head=False) if transformer else None
    return _Start(stored, "backbone", given_settings(options))
