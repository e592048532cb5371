"""A stored model, whether it came from a checkpoint, an export or the Hugging Face Hub."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from torch import Tensor

from isdg.config import LoraConfig
from isdg.models.bases import Base
from isdg.models.settings import DataDefaults
from isdg.nn import lora
from isdg.nn.backbone import Backbone


@dataclass(frozen=True, kw_only=True)
class StoredModel:
    """Settings, weights and what is known of their training.

    name:          what messages call it
    settings:      a config's `model`, as plain values
    files:         the backbone's config and tokeniser, where a base does not give them
    own_weights:   the tensors that its `bases` do not give, LoRA's adapters among them
    has_head:      false for a pretrained encoder, which cannot answer yet
    scores:        those of its latest validation, by set
    training:      what tells its fit from another, such as a digest of the data
    data_position: where the fit of a checkpoint goes on
    vectors:       DocumentQA's word vectors by language, of which `vocabulary` are read
    """

    name: str
    settings: dict[str, Any]
    files: Mapping[str, str] = field(default_factory=dict)
    own_weights: Mapping[str, Tensor] = field(default_factory=dict)
    bases: tuple[Base, ...] = ()
    has_head: bool = True
    no_answer_threshold: float | None = None
    data: DataDefaults = field(default_factory=DataDefaults)
    scores: dict[str, dict[str, Any]] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    data_position: dict[str, Any] | None = None
    vectors: Mapping[str, str] = field(default_factory=dict)
    vocabulary: int | None = None

    @cached_property
    def backbone(self) -> Backbone | None:
        if self.settings["reader"] != "transformer":
            return None
        base = tokenizer_base(self.bases) if "tokenizer.json" not in self.files else None
        if base and not self.files:
            return base.backbone
        tokenizer = base.backbone.tokenizer if base else None
        return Backbone.from_files(self.settings["backbone"], self.files, tokenizer)

    def base_weights(self) -> dict[str, Tensor]:
        return {name: x for base in self.bases for name, x in base.weights().items()}

    def weights(self) -> dict[str, Tensor]:
        """All of its weights, with any adapters merged. A base may add some that are not used."""
        weights = self.base_weights() | dict(self.own_weights)
        return lora.merged(weights, LoraConfig(**self.settings["lora"]))


def tokenizer_base(bases: tuple[Base, ...]) -> Base | None:
    """The base whose tokeniser a model reads with, if it has one."""
    return next((base for base in bases if base.half != "upper"), None)


def stored_files(backbone: Backbone | None, bases: tuple[Base, ...]) -> dict[str, str]:
    """The backbone's files that a model with these bases must hold itself."""
    if backbone is None:
        return {}
    return backbone.config_files | ({} if tokenizer_base(bases) else backbone.tokenizer_files)
