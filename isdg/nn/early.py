"""Syntax that enters between two of the backbone's layers."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import Any, Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import PreTrainedModel

from isdg.core.errors import IsdgError
from isdg.core.schema import UD_RELATIONS, UPOS
from isdg.nn.layers import check_below_top, layers_of

FLAGS = 2 + len(UPOS) + 2 * len(UD_RELATIONS)
_GAIN = 5.0
"""Lets the vectors grow large enough to matter within a short run. Trained weights rely on it."""


class EarlySyntax(nn.Module):
    """A vector for each flag, from zero, so that the backbone first sees what it was trained on.

    They are in units of the hidden state's size, which differs widely between backbones.
    """

    def __init__(self, backbone: PreTrainedModel, layer: int | Literal["middle"]) -> None:
        super().__init__()
        self.layer = backbone.config.num_hidden_layers // 2 if layer == "middle" else layer
        check_below_top(backbone, self.layer, "encoder.early_layer")
        self.weight = nn.Parameter(torch.zeros(backbone.config.hidden_size, FLAGS))
        self._tokens_first = backbone.config.model_type == "xlnet"
        for one in layers_of(backbone):
            one.register_forward_pre_hook(self._before_layer)

    def forward(self, hidden: Tensor, flags: Tensor) -> Tensor:
        """hidden, returns: (windows, tokens, width); flags: (windows, tokens, flags)"""
        flags = F.pad(flags, (0, 0, 0, hidden.shape[1] - flags.shape[1]))  # as Longformer pads
        size = hidden.detach().float().square().mean(-1, keepdim=True).sqrt()
        vectors = F.linear(flags.to(self.weight.dtype), self.weight)
        return hidden + (_GAIN * size * vectors).to(hidden.dtype)

    @contextmanager
    def reading(self, flags: Tensor) -> Iterator[None]:
        """For one forward pass of the backbone, in this thread. flags: (windows, tokens, flags)"""
        under_way = _PASS.set(now := _Pass(self, flags, count()))
        try:
            yield
        finally:
            _PASS.reset(under_way)
        if next(now.layers_run) <= self.layer:
            raise IsdgError(
                "early syntax cannot enter this backbone, whose layers are not one stack. Take "
                "another, or the ISDG encoder: -c configs/ablation/hard.yaml."
            )

    def _before_layer(self, _: nn.Module, given: tuple[Any, ...]) -> tuple[Any, ...] | None:
        now = _PASS.get()
        if now is None or now.reader is not self or next(now.layers_run) != self.layer:
            return None
        flags = now.flags.transpose(0, 1) if self._tokens_first else now.flags
        return self(given[0], flags), *given[1:]


class _Pass(NamedTuple):
    reader: EarlySyntax
    flags: Tensor
    layers_run: Iterator[int]


_PASS: ContextVar[_Pass | None] = ContextVar("early_syntax", default=None)
