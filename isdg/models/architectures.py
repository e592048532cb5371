"""The two readers, each as its network with the featuriser and the collator that feed it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from isdg.config import (
    DecodingConfig,
    DocumentQAConfig,
    EncoderConfig,
    InputConfig,
    encoder_config,
)
from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.features.batching import Collate, Collator
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.features.windows import Featurizer
from isdg.features.word_windows import WordCollator, WordFeaturizer
from isdg.graph.edge_types import EdgeType, EdgeTypes
from isdg.graph.relations import relations_of
from isdg.models.decoding import Decoder
from isdg.nn.backbone import Backbone, under
from isdg.nn.documentqa import DocumentQA
from isdg.nn.model import SpanModel
from isdg.vectors import WordVectors


class Architecture(ABC):
    """A model without its weights."""

    _answer_lengths: ClassVar[dict[str, int]]
    shares_softmax: bool

    @abstractmethod
    def featurizer(self, edge_types: Sequence[EdgeType] = ()) -> Featurizer:
        """Build the featuriser. `edge_types` adds the user's own types to the built-in ones."""

    def decoder(self, config: DecodingConfig, *, abstains: bool = False) -> Decoder:
        """Build the decoder for a model that was, or was not, trained to abstain.

        A softmax for each window leaves the level of its logits open. In a model that abstains,
        the null position gives each window a level to compare its spans with.
        """
        length = config.max_answer_length or self._answer_lengths[config.rules]
        fair = config.rules == "fair"
        return Decoder(length, fair, against_null=fair and abstains and not self.shares_softmax)

    @abstractmethod
    def collator(self, vectors: Iterable[WordVectors] = ()) -> Collate: ...

    @abstractmethod
    def network(
        self,
        weights: Mapping[str, Tensor] | None,
        *,
        new: Set[str] = frozenset(),
        edges: Sequence[str] | None = None,
    ) -> nn.Module:
        """The network with these weights. A `RuntimeError` says that they do not fit.

        new:   its modules that start from random weights instead
        edges: the `encoder.edges` that the weights were trained with, if those are others
        """


@dataclass(frozen=True)
class TransformerArchitecture(Architecture):
    backbone: Backbone
    inputs: InputConfig
    encoder: EncoderConfig
    custom_encoder: nn.Module | None = None
    shares_softmax: bool = False

    # 128 subtokens hold 99.5% of the answers in each language of TyDi, XQuAD and MLQA.
    _answer_lengths: ClassVar = {"fair": 128, "paper": 30}

    def featurizer(self, edge_types: Sequence[EdgeType] = ()) -> SubwordFeaturizer:
        encoder, tokenizer = self.encoder, self.backbone.tokenizer
        names = () if encoder.early_without_edges else encoder.edges
        edges = EdgeTypes(names, edge_types) if encoder.uses_syntax else None
        return SubwordFeaturizer(
            tokenizer,
            self.inputs,
            edges=edges,
            entities=encoder.entities,
            matches=encoder.early,
        )

    def collator(self, vectors: Iterable[WordVectors] = ()) -> Collator:
        return Collator(self.encoder, self.backbone.padding_id)

    def network(
        self,
        weights: Mapping[str, Tensor] | None,
        *,
        new: Set[str] = frozenset(),
        edges: Sequence[str] | None = None,
    ) -> SpanModel:
        assert weights is not None
        backbone, config = self.backbone.model(under("backbone", weights)), self.encoder
        other_edges = edges is not None and tuple(edges) != config.edges and "encoder" not in new
        replaced = config.has_layers and config.fusion == "replace"
        with nullcontext() if new or other_edges else _NoRandomWeights():
            transform = None
            if "transform.dense.weight" in weights and not replaced:
                transform = _modernbert_transform(self.backbone)
            network = SpanModel(
                backbone, config, transform=transform, custom_encoder=self.custom_encoder
            )
        if other_edges:
            weights = _with_new_relations(network, weights, edges or ())
        _load(network, weights, {"backbone", *new, *([] if transform else ["transform"])})
        return network


@dataclass(frozen=True)
class DocumentQAArchitecture(Architecture):
    inputs: InputConfig
    config: DocumentQAConfig
    shares_softmax: bool = False

    _answer_lengths: ClassVar = {"fair": 8, "paper": 8}

    def __post_init__(self) -> None:
        if self.inputs.tags != "none":
            raise IsdgError("DocumentQA reads no tags. Set model.inputs.tags to none.")

    def featurizer(self, edge_types: Sequence[EdgeType] = ()) -> WordFeaturizer:
        return WordFeaturizer(self.inputs, self.config.vector_width)

    def collator(self, vectors: Iterable[WordVectors] = ()) -> WordCollator:
        return WordCollator(self.config, vectors)

    def network(
        self,
        weights: Mapping[str, Tensor] | None,
        *,
        new: Set[str] = frozenset(),
        edges: Sequence[str] | None = None,
    ) -> DocumentQA:
        if weights is None:
            return DocumentQA(self.config)
        with _NoRandomWeights():
            network = DocumentQA(self.config)
        _load(network, weights, skipped=set())
        return network


class _NoRandomWeights(TorchFunctionMode):
    """Layers that this thread builds are left unset. The meta device would lose their buffers."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "").endswith(("uniform_", "normal_")):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def architecture_of(
    settings: Mapping[str, Any], backbone: Backbone | None, custom_encoder: nn.Module | None = None
) -> Architecture:
    """Choose the architecture for settings that `resolve_settings` gave."""
    inputs = InputConfig(**settings["inputs"])
    shared = settings["loss"]["normalization"] == "shared"
    if backbone is None:
        return DocumentQAArchitecture(inputs, DocumentQAConfig(**settings["documentqa"]), shared)
    if settings["custom_encoder"] and custom_encoder is None:
        raise IsdgError(
            f"this model was trained with the encoder {quoted(settings['custom_encoder'])}, "
            "and a stored model never decides what code runs. Pass the encoder again: as "
            "model.custom_encoder in a run, or custom_encoder= to `isdg.load`."
        )
    backbone = backbone.with_config(settings["backbone_config"])
    backbone.check_window(inputs.window)
    encoder = encoder_config(settings)
    return TransformerArchitecture(backbone, inputs, encoder, custom_encoder, shared)


def _modernbert_transform(backbone: Backbone) -> nn.Module:
    from transformers.models.modernbert.modeling_modernbert import ModernBertPredictionHead

    return ModernBertPredictionHead(backbone.config)  # type: ignore[arg-type]


def _with_new_relations(
    network: SpanModel, weights: Mapping[str, Tensor], edges: Sequence[str]
) -> dict[str, Tensor]:
    """A type of edge that the weights' own `edges` lack keeps the network's fresh vectors."""
    ours, found = network.state_dict(), dict(weights)
    for name in ours.keys() & weights.keys():
        if name.startswith("encoder.local_blocks") and name.endswith("attention.relations.weight"):
            known = dict(zip(relations_of(edges), weights[name], strict=False))
            pairs = zip(network.encoder.relations, ours[name], strict=True)  # type: ignore[arg-type]
            found[name] = torch.stack([known.get(label, fresh) for label, fresh in pairs])
    return found


def _load(network: nn.Module, weights: Mapping[str, Tensor], skipped: Set[str]) -> None:
    """Load the weights of all but the `skipped` modules, or name one that does not fit."""
    ours, theirs = (
        {name: x for name, x in state.items() if name.partition(".")[0] not in skipped}
        for state in (network.state_dict(), weights)
    )
    shapes = ({(name, x.shape) for name, x in state.items()} for state in (ours, theirs))
    if unlike := sorted(name for name, _ in set.symmetric_difference(*shapes)):
        raise RuntimeError(f"{unlike[0]} differs")
    network.load_state_dict(theirs, strict=False)
