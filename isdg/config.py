"""The model's settings. Each class is a group of `--model.*` options."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from numbers import Integral, Real
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from isdg.core.errors import IsdgError

Group = TypeVar("Group")
Tokenization = Literal["words", "native"]
Mask = Literal["soft", "hard"]
Syntax = Literal["isdg", "early", "both", "none"]
DEFAULT_BACKBONE = "google-bert/bert-base-multilingual-cased"
PAPER_EDGES = ("cross-sentence", "cross-type")


def _require(holds: bool, name: str, allowed: str) -> None:
    if not holds:
        raise IsdgError(f"model.{name} must be {allowed}.")


@dataclass(frozen=True, kw_only=True)
class InputConfig:
    """How text becomes windows of subtokens.

    Args:
        tokenization: `native` tokenises the raw text; `words` each UD word alone, as the paper did.
        trees: `scrambled` is a control: the parser's words and tags under random trees.
        tags: Write into the context each word's part of speech, or markers around each entity.
        window: Subtokens in a window, question and special tokens included. DocumentQA counts
            words, here and below.
        step: Context subtokens from the start of one window to the start of the next.
        question_length: In training, and under the paper's decoding, longer questions are cut to
            this many subtokens.
    """

    tokenization: Tokenization = "native"
    trees: Literal["parsed", "scrambled"] = "parsed"
    tags: Literal["none", "pos", "entities"] = "none"
    window: int = 384
    step: int = 128
    question_length: int = 64

    def __post_init__(self) -> None:
        _require(1 <= self.window < 2**15, "inputs.window", "between 1 and 32767")
        _require(self.step >= 1, "inputs.step", "at least 1")
        _require(self.question_length >= 1, "inputs.question_length", "at least 1")


@dataclass(frozen=True, kw_only=True)
class EncoderConfig:
    """The settings of the parts that `model.syntax` names. The defaults are the ISDG encoder's.

    Args:
        upos: Join a part-of-speech embedding to the backbone's output.
        entities: Add an embedding of each subtoken's entity tag to the backbone's input.
        early_layer: Early syntax enters above this many of the backbone's layers. Under
            `model.syntax` early or both, the default is `middle`.
        local_layers: Blocks of attention along the graph's edges.
        global_paths: Add the block that attends between root paths.
        final_layers: Plain Transformer blocks on top.
        mask: Under `hard` an unconnected pair gets no attention; under the paper's `soft` it
            scores 0.
        fusion: `replace` feeds the encoder's output to the head; `gated` adds it to the
            backbone's through a gate that starts at zero. `auto` is `gated` where the model
            starts with a trained span head, which is then kept.
        edges: The types of edge besides those of the trees, by name.
        path_length: Nodes kept of each root path.
        dropout: In the added layers. The backbone keeps its own.
    """

    upos: bool = True
    entities: bool = False
    early_layer: int | Literal["middle"] | None = None
    local_layers: int = 1
    global_paths: bool = True
    final_layers: int = 1
    mask: Mask = "hard"
    fusion: Literal["auto", "replace", "gated"] = "auto"
    edges: tuple[str, ...] = PAPER_EDGES
    path_length: int = 8
    dropout: float = 0.1

    def __post_init__(self) -> None:
        object.__setattr__(self, "edges", tuple(self.edges))  # YAML and JSON give a list
        named = all(re.fullmatch(r"[a-z][a-z0-9_-]+", name) for name in self.edges)
        distinct = len(set(self.edges)) == len(self.edges) <= 64
        _require(named and distinct, "encoder.edges", "a list of distinct lower-case names")
        early = self.early_layer
        _require(not isinstance(early, int) or early >= 0, "encoder.early_layer", "at least 0")
        _require(self.local_layers >= 0, "encoder.local_layers", "at least 0")
        _require(self.final_layers >= 0, "encoder.final_layers", "at least 0")
        _require(self.path_length >= 1, "encoder.path_length", "at least 1")
        _require(0 <= self.dropout < 1, "encoder.dropout", "at least 0 and below 1")

    @property
    def early(self) -> bool:
        return self.early_layer is not None

    @property
    def early_without_edges(self) -> bool:
        """Whether it has early syntax, and no block that reads the types of edge."""
        return self.early and not self.local_layers

    @property
    def uses_syntax(self) -> bool:
        return self.early or self.upos or self.local_layers > 0 or self.global_paths

    @property
    def has_layers(self) -> bool:
        """Whether anything stands between the backbone and the span head."""
        return self.upos or self.global_paths or self.local_layers + self.final_layers > 0


_PARTS_OFF: dict[str, Any] = {
    "upos": False,
    "local_layers": 0,
    "global_paths": False,
    "final_layers": 0,
}
NO_LAYERS = EncoderConfig(**_PARTS_OFF, fusion="replace")
"""The bare backbone with its span head."""


def encoder_keys(syntax: str, *, custom_encoder: bool = False) -> set[str]:
    """The keys of `model.encoder` that a model with this `model.syntax` has."""
    keys = {"entities"}
    if syntax in ("early", "both"):
        keys |= {"early_layer"}
    if syntax in ("isdg", "both"):
        keys |= {"fusion", "edges", "path_length"}
        keys |= set() if custom_encoder else {*_PARTS_OFF, "mask", "dropout"}
    return keys


def whole_encoder(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A model's `encoder` with every key, and with the parts that it lacks switched off."""
    start = EncoderConfig() if settings["syntax"] in ("isdg", "both") else NO_LAYERS
    return vars(start) | settings["encoder"]


def encoder_config(settings: Mapping[str, Any]) -> EncoderConfig:
    return EncoderConfig(**whole_encoder(settings))


def with_syntax_named(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Migrate settings that spell out every part in place of `syntax`, as format 3 stored them."""
    encoder = settings.get("encoder") or {}
    if settings.get("syntax") or not _PARTS_OFF.keys() <= encoder.keys():
        return dict(settings)
    layers = any(encoder[part] for part in _PARTS_OFF) or encoder.get("fusion") == "gated"
    early = encoder.get("early_layer") is not None
    syntax = [["none", "early"], ["isdg", "both"]][layers][early]
    if settings.get("reader") == "documentqa":
        syntax = "none"
    lacking = vars(NO_LAYERS).keys() - encoder_keys(syntax)
    kept = {key: value for key, value in encoder.items() if key not in lacking}
    return {**settings, "syntax": syntax, "encoder": kept}


@dataclass(frozen=True, kw_only=True)
class LoraConfig:
    """Low-rank adapters on the linear layers of the backbone, whose own weights then stay fixed.

    Args:
        rank: The adapters' rank, such as 16. At 0 the backbone's own weights are trained.
        alpha: An adapter's output is scaled by alpha / rank. The default is twice the rank.
        dropout: The dropout on an adapter's input.
    """

    rank: int = 0
    alpha: float | None = None
    dropout: float = 0.0

    def __post_init__(self) -> None:
        _require(self.rank >= 0, "lora.rank", "at least 0")
        _require(self.alpha is None or self.alpha > 0, "lora.alpha", "above 0")
        _require(0 <= self.dropout < 1, "lora.dropout", "at least 0 and below 1")

    @property
    def scale(self) -> float:
        return self.alpha / self.rank if self.alpha and self.rank else 2.0


@dataclass(frozen=True, kw_only=True)
class DocumentQAConfig:
    """The sizes of the DocumentQA reader. The defaults are those of Clark and Gardner (2018).

    Args:
        vector_width: Of the word vectors, which `data.vectors` names.
        word_length: Characters that are read of each word.
        character_width: Of a character's embedding.
        filters: Convolutions over a word's characters.
        filter_width: In characters.
        hidden: The state of each direction of each GRU.
        dropout: Variational: the same features at every word.
    """

    vector_width: int = 300
    word_length: int = 14
    character_width: int = 20
    filters: int = 100
    filter_width: int = 5
    hidden: int = 140
    dropout: float = 0.2

    def __post_init__(self) -> None:
        for name in ("vector_width", "character_width", "filters", "filter_width", "hidden"):
            _require(getattr(self, name) >= 1, f"documentqa.{name}", "at least 1")
        fits = self.word_length >= self.filter_width
        _require(fits, "documentqa.word_length", "at least filter_width")
        _require(0 <= self.dropout < 1, "documentqa.dropout", "at least 0 and below 1")


@dataclass(frozen=True, kw_only=True)
class LossConfig:
    """The span loss.

    Args:
        normalization: One softmax for each `window`, or one `shared` by the sampled paragraphs of
            a question. Under `shared`, `data.batch_size` counts questions.
    """

    normalization: Literal["window", "shared"] = "window"


@dataclass(frozen=True, kw_only=True)
class OptimizerConfig:
    """The optimiser and its schedule.

    Args:
        algorithm: `adamw`, or `adadelta`, which wants a rate of about 1.
        lr: The peak learning rate of the backbone. `auto` is 3e-5, or 4e-4 for LoRA's adapters.
        new_lr: The rate of the added layers and the head; `null` for the same as `lr`. `auto` is
            5e-4, or `lr` if that is higher, for new early syntax or a new ISDG encoder with the
            hard mask under AdamW, and otherwise `lr`.
        weight_decay: Not applied to biases and norms.
        schedule: `linear` warms up and decays to zero; `drop` stays constant, then falls to 0.3
            times the rate after 70% of the steps; `constant` never changes.
        warmup: The share of the steps that `linear` warms up over.
        freeze_embeddings: Leave the backbone's word embeddings as they are.
        freeze_layers: Leave this many of its lowest layers as they are, and all its embeddings.
        average: Validate and store a moving average of the weights with this decay; 0 for none.
        average_warmup: Let the average forget faster at first, which a short run needs.
    """

    algorithm: Literal["adamw", "adadelta"] = "adamw"
    lr: float | Literal["auto"] = "auto"
    new_lr: float | Literal["auto"] | None = "auto"
    weight_decay: float = 1e-4
    schedule: Literal["linear", "drop", "constant"] = "linear"
    warmup: float = 0.1
    freeze_embeddings: bool = False
    freeze_layers: int = 0
    average: float = 0.0
    average_warmup: bool = False

    def __post_init__(self) -> None:
        _require(self.lr == "auto" or self.lr >= 0, "optimizer.lr", "at least 0")
        _require(self.new_lr == "auto" or (self.new_lr or 0) >= 0, "optimizer.new_lr", "at least 0")
        _require(self.weight_decay >= 0, "optimizer.weight_decay", "at least 0")
        _require(self.freeze_layers >= 0, "optimizer.freeze_layers", "at least 0")
        _require(0 <= self.warmup <= 1, "optimizer.warmup", "between 0 and 1")
        _require(0 <= self.average < 1, "optimizer.average", "at least 0 and below 1")


@dataclass(frozen=True, kw_only=True)
class DecodingConfig:
    """How logits become answers. A checkpoint never overrides these.

    Args:
        rules: `fair` answers with whole words, and reads a long question whole. `paper` lets an
            answer begin and end at any subtoken, and cuts questions as in training.
        max_answer_length: By default 128 subtokens, or 30 under the paper's rules; for DocumentQA
            8 words.
        no_answer_threshold: Abstain when the no-answer score (0 to 1) is above this. By default
            the value tuned on validation data, if that had unanswerable questions.
    """

    rules: Literal["fair", "paper"] = "fair"
    max_answer_length: int | None = None
    no_answer_threshold: float | None = None

    def __post_init__(self) -> None:
        length = self.max_answer_length
        _require(length is None or length >= 1, "decoding.max_answer_length", "at least 1")
        _require(self.rules in ("fair", "paper"), "decoding.rules", "fair or paper")
        threshold = self.no_answer_threshold or 0
        _require(0 <= threshold <= 1, "decoding.no_answer_threshold", "between 0 and 1")


STORED_GROUPS: dict[str, Any] = {
    "inputs": InputConfig,
    "encoder": EncoderConfig,
    "lora": LoraConfig,
    "documentqa": DocumentQAConfig,
    "loss": LossConfig,
    "optimizer": OptimizerConfig,
}
"""The groups that shape the weights, and so are stored with them."""


def with_defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Stored model settings, with the default of each setting that is newer than they are."""
    groups = {
        name: asdict(kind()) | (settings.get(name) or {}) for name, kind in STORED_GROUPS.items()
    }
    defaults = {"reader": "transformer", "backbone_config": None, "custom_encoder": None}
    full = with_syntax_named({**defaults, **settings, **groups})
    keys = encoder_keys(full["syntax"], custom_encoder=bool(full["custom_encoder"]))
    lacking = vars(NO_LAYERS).keys() - keys
    return full | {"encoder": {k: v for k, v in full["encoder"].items() if k not in lacking}}


def group_of(kind: type[Group], given: Group | Mapping[str, Any] | None, name: str) -> Group:
    """A group with its values checked, from the group itself or from a config's dict."""
    values = vars(given) if isinstance(given, kind) else given or {}
    if not isinstance(values, Mapping):
        raise IsdgError(f"model.{name} must be a dict or an isdg.config.{kind.__name__}.")
    types, typed = get_type_hints(kind), {}
    for key, value in values.items():
        if key not in types:
            raise IsdgError(f"model.{name} has no setting {key!r}. It has {', '.join(types)}.")
        try:
            typed[key] = _typed(value, types[key])
        except ValueError:
            allowed = re.sub(r"typing\.|Literal|<class |>", "", str(types[key]))
            raise IsdgError(f"model.{name}.{key} must be {allowed}, not {value!r}.") from None
    return kind(**typed)


def _typed(value: Any, kind: Any) -> Any:
    options = get_args(kind)
    if get_origin(kind) is Literal:
        return options[options.index(value)]
    if get_origin(kind) is tuple and isinstance(value, list | tuple):
        return tuple(_typed(one, options[0]) for one in value)
    for option in () if get_origin(kind) is tuple else options:
        with suppress(ValueError):
            return _typed(value, option)
    numbers = {int: Integral, float: Real | str}  # PyYAML reads 1e-4 as text
    if kind in numbers and isinstance(value, numbers[kind]) and not isinstance(value, bool):
        return kind(value)
    if type(value) is not kind:
        raise ValueError(value)
    return value
