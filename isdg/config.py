"""The model's settings. Each class is a group of `--model.*` options."""

from dataclasses import dataclass
from typing import Literal

from isdg.errors import IsdgError

Tokenization = Literal["words", "native"]
Mask = Literal["soft", "hard"]


@dataclass(frozen=True, kw_only=True)
class InputConfig:
    """How text becomes windows of subtokens.

    Args:
        tokenization: `native` tokenises the raw text; `words` each UD word alone, as the paper did.
        trees: `scrambled` is a control: the parser's words and tags under random trees.
        window: Subtokens in a window, question and special tokens included.
        step: Context subtokens from the start of one window to the start of the next.
        question_length: Longer questions are cut to this many subtokens.
    """

    tokenization: Tokenization = "native"
    trees: Literal["parsed", "scrambled"] = "parsed"
    window: int = 384
    step: int = 128
    question_length: int = 64

    def __post_init__(self) -> None:
        _require(1 <= self.window < 2**15, "inputs.window", "between 1 and 32767")
        _require(self.step >= 1, "inputs.step", "at least 1")
        _require(self.question_length >= 1, "inputs.question_length", "at least 1")


@dataclass(frozen=True, kw_only=True)
class EncoderConfig:
    """What stands between the backbone and the span head. The defaults are the paper's ISDG.

    Args:
        upos: Join a part-of-speech embedding to the backbone's output.
        local_layers: Blocks of attention along the graph's edges.
        global_paths: Add the block that attends between root paths.
        final_layers: Plain Transformer blocks on top.
        mask: Under `soft` an unconnected pair scores 0; under `hard` it gets no attention.
        fusion: `replace` feeds the encoder's output to the head; `gated` adds it to the
            backbone's through a gate that starts at zero.
        path_length: Nodes kept of each root path.
        dropout: In the added layers. The backbone keeps its own.
    """

    upos: bool = True
    local_layers: int = 1
    global_paths: bool = True
    final_layers: int = 1
    mask: Mask = "soft"
    fusion: Literal["replace", "gated"] = "replace"
    path_length: int = 8
    dropout: float = 0.1

    def __post_init__(self) -> None:
        _require(self.local_layers >= 0, "encoder.local_layers", "at least 0")
        _require(self.final_layers >= 0, "encoder.final_layers", "at least 0")
        _require(self.path_length >= 1, "encoder.path_length", "at least 1")
        _require(0 <= self.dropout < 1, "encoder.dropout", "at least 0 and below 1")

    @property
    def uses_syntax(self) -> bool:
        return self.upos or self.local_layers > 0 or self.global_paths


@dataclass(frozen=True, kw_only=True)
class OptimizerConfig:
    """AdamW and its schedule.

    Args:
        lr: The backbone's peak learning rate.
        new_lr: The rate of the added layers and the head; by default the same.
        weight_decay: Not applied to biases and norms.
        schedule: `linear` warms up and decays to zero; `drop` stays constant, then falls to 0.3
            times the rate after 70% of the steps.
        warmup: The share of the steps that `linear` warms up over.
        freeze_embeddings: Leave the backbone's word embeddings as they are.
    """

    lr: float = 3e-5
    new_lr: float | None = None
    weight_decay: float = 1e-4
    schedule: Literal["linear", "drop"] = "linear"
    warmup: float = 0.1
    freeze_embeddings: bool = False

    def __post_init__(self) -> None:
        _require(self.lr >= 0, "optimizer.lr", "at least 0")
        _require((self.new_lr or 0) >= 0, "optimizer.new_lr", "at least 0")
        _require(self.weight_decay >= 0, "optimizer.weight_decay", "at least 0")
        _require(0 <= self.warmup <= 1, "optimizer.warmup", "between 0 and 1")


@dataclass(frozen=True, kw_only=True)
class DecodingConfig:
    """How logits become answers. A checkpoint never overrides these.

    Args:
        max_answer_length: In subtokens.
        no_answer_threshold: Abstain when the no-answer score (0 to 1) is above this. By default
            the value tuned on validation data, if that had unanswerable questions.
    """

    max_answer_length: int = 30
    no_answer_threshold: float | None = None

    def __post_init__(self) -> None:
        _require(self.max_answer_length >= 1, "decoding.max_answer_length", "at least 1")
        threshold = self.no_answer_threshold or 0
        _require(0 <= threshold <= 1, "decoding.no_answer_threshold", "between 0 and 1")


def _require(holds: bool, name: str, allowed: str) -> None:
    if not holds:
        raise IsdgError(f"model.{name} must be {allowed}.")
