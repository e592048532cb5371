"""The two readers, each as its network with the featuriser and the collator that feed it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from isdg.config import DecodingConfig, DocumentQAConfig, EncoderConfig, InputConfig
from isdg.core.errors import IsdgError
from isdg.features.batching import Collate, Collator
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.features.windows import Featurizer
from isdg.features.word_windows import WordCollator, WordFeaturizer
from isdg.graph.edge_types import EdgeType, EdgeTypes
from isdg.graph.relations import relations_of
from isdg.models.decoding import Decoder
from isdg.nn.backbone import Backbone
from isdg.nn.documentqa import DocumentQA
from isdg.nn.model import SpanModel
from isdg.vectors import WordVectors


class Architecture(ABC):
    """A model without its weights."""

    _answer_lengths: ClassVar[dict[str, int]]

    @property
    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What `architecture_of` needs to build it again, with `files`."""

    @property
    def files(self) -> dict[str, str]:
        return {}

    @abstractmethod
    def featurizer(self, edge_types: Sequence[EdgeType] = ()) -> Featurizer:
        """edge_types: the user's classes, for the names in `encoder.edges` that are not built in"""

    def decoder(self, config: DecodingConfig) -> Decoder:
        length = config.max_answer_length or self._answer_lengths[config.rules]
        return Decoder(max_length=length, whole_words=config.rules == "fair")

    @abstractmethod
    def collator(self, vectors: Iterable[WordVectors] = ()) -> Collate: ...

    @abstractmethod
    def network(self, *, pretrained: bool = False) -> nn.Module:
        """With random weights, but for those of a `pretrained` backbone."""

    @abstractmethod
    def network_with(self, weights: Mapping[str, Tensor]) -> nn.Module:
        """With these weights, and no time spent on random ones. `RuntimeError` if they differ."""


@dataclass(frozen=True)
class TransformerArchitecture(Architecture):
    backbone: Backbone
    inputs: InputConfig
    encoder: EncoderConfig

    # 128 subtokens hold 99.5% of the answers in each language of TyDi, XQuAD and MLQA.
    _answer_lengths: ClassVar = {"fair": 128, "paper": 30}

    @property
    def settings(self) -> dict[str, Any]:
        groups = {"inputs": asdict(self.inputs), "encoder": asdict(self.encoder)}
        return {"reader": "transformer", "backbone": self.backbone.name, **groups}

    @property
    def files(self) -> dict[str, str]:
        return self.backbone.files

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

    def network(self, *, pretrained: bool = False) -> SpanModel:
        if not pretrained:
            return SpanModel(self.backbone.untrained(), self.encoder)
        backbone, head = self.backbone.pretrained()
        fits = self.encoder.fusion == "gated" or not self.encoder.has_layers
        return SpanModel(backbone, self.encoder, head if fits else None)

    def network_with(self, weights: Mapping[str, Tensor]) -> SpanModel:
        parts = {name: name.partition(".") for name in weights}
        backbone = self.backbone.with_weights(
            {rest: weights[name] for name, (first, _, rest) in parts.items() if first == "backbone"}
        )
        with _NoRandomWeights():
            network = SpanModel(backbone, self.encoder)
        # The backbone's own, since Transformers has tied those that are stored once.
        others = {name: weights[name] for name, part in parts.items() if part[0] != "backbone"}
        network.load_state_dict(backbone.state_dict(prefix="backbone.") | others)
        return network


@dataclass(frozen=True)
class DocumentQAArchitecture(Architecture):
    inputs: InputConfig
    config: DocumentQAConfig

    _answer_lengths: ClassVar = {"fair": 8, "paper": 8}

    def __post_init__(self) -> None:
        if self.inputs.tags != "none":
            raise IsdgError("DocumentQA reads no tags. Set model.inputs.tags to none.")

    @property
    def settings(self) -> dict[str, Any]:
        groups = {"inputs": asdict(self.inputs), "documentqa": asdict(self.config)}
        return {"reader": "documentqa", **groups}

    def featurizer(self, edge_types: Sequence[EdgeType] = ()) -> WordFeaturizer:
        return WordFeaturizer(self.inputs, self.config.vector_width)

    def collator(self, vectors: Iterable[WordVectors] = ()) -> WordCollator:
        return WordCollator(self.config, vectors)

    def network(self, *, pretrained: bool = False) -> DocumentQA:
        return DocumentQA(self.config)

    def network_with(self, weights: Mapping[str, Tensor]) -> DocumentQA:
        with _NoRandomWeights():
            network = self.network()
        network.load_state_dict(weights)
        return network


class _NoRandomWeights(TorchFunctionMode):
    """Layers that this thread builds are left unset. The meta device would lose their buffers."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "").endswith(("uniform_", "normal_")):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def architecture_of(
    settings: Mapping[str, Any], files: Mapping[str, str] | None = None
) -> Architecture:
    """settings: a config's `model`, as plain values; files: the backbone's, if they are stored"""
    inputs = InputConfig(**settings["inputs"])
    if settings.get("reader") == "documentqa":
        return DocumentQAArchitecture(inputs, DocumentQAConfig(**settings["documentqa"]))
    name, overrides = settings["backbone"], settings.get("backbone_config")
    found = Backbone.find(name) if files is None else Backbone.from_files(name, files)
    found.override(overrides).check_window(inputs.window)
    encoder = EncoderConfig(**settings["encoder"])
    if encoder.fusion == "auto":
        gated = found.answers_questions and encoder.has_layers
        encoder = replace(encoder, fusion="gated" if gated else "replace")
    return TransformerArchitecture(found, inputs, encoder)


def load_weights(network: nn.Module, weights: Mapping[str, Tensor], edges: Sequence[str]) -> None:
    """Start from another model's weights. A type of edge that it lacked keeps its fresh vectors.

    edges: that model's `encoder.edges`
    """
    ours, weights, theirs = network.state_dict(), dict(weights), relations_of(edges)
    for name in ours.keys() & weights.keys():
        if name.endswith("attention.relations.weight") and isinstance(network, SpanModel):
            pairs = zip(network.encoder.relations, ours[name], strict=True)
            known = dict(zip(theirs, weights[name], strict=False))
            weights[name] = torch.stack([known.get(label, fresh) for label, fresh in pairs])
    shapes = ({(name, x.shape) for name, x in state.items()} for state in (ours, weights))
    if unlike := sorted(name for name, _ in set.symmetric_difference(*shapes)):
        raise IsdgError(
            f"the checkpoint to start from has other layers than this model, such as {unlike[0]}. "
            "Leave out the settings of model.encoder and model.documentqa; it brings its own."
        )
    network.load_state_dict(weights)
