"""A backbone of two halves: a multilingual encoder's lower layers and a reader's upper ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PretrainedConfig

from isdg.core.errors import IsdgError
from isdg.nn.batch import Batch
from isdg.nn.layers import Stack


@dataclass(frozen=True)
class Stitch:
    """How the upper half joins the lower.

    upper:       the reader's config, with the number of layers that are kept of it
    tap:         the map reads the states above this many lower layers, and above all of them
    special_ids: the subtokens that are left out of a window's mean
    """

    upper: PretrainedConfig
    tap: int
    special_ids: tuple[int, ...]


class Stitched(nn.Module):
    """A linear map turns the lower half's states into those that the upper half expects."""

    special_ids: Tensor

    def __init__(self, lower: Any, upper: Sequence[nn.Module], stitch: Stitch) -> None:
        super().__init__()
        self.lower, self.config, self.stitch = lower, lower.config, stitch
        self.map = nn.Linear(2 * lower.config.hidden_size, stitch.upper.hidden_size, device="meta")
        self.upper = nn.ModuleList(upper)
        self.register_buffer("special_ids", torch.tensor(stitch.special_ids), persistent=False)

    def get_input_embeddings(self) -> nn.Module:
        return self.lower.get_input_embeddings()

    def stack(self) -> "StitchedStack":
        return StitchedStack(self)


class StitchedStack(Stack):
    """The layers of both halves, counted from the bottom. The map belongs to the lower half."""

    def __init__(self, model: Stitched) -> None:
        super().__init__(model)
        self.lower, upper = Stack(model.lower), model.stitch.upper
        self.depth, self.middle = self.lower.depth + len(model.upper), self.lower.depth
        self.width, self.heads = upper.hidden_size, upper.num_attention_heads

    @property
    def layers(self) -> Sequence[nn.Module]:
        return [*self.lower.layers, *self.model.upper]

    def check_cut(self, layers: int, setting: str) -> None:
        super().check_cut(layers, setting)
        if layers < self.lower.depth:
            raise IsdgError(
                f"the lowest {self.lower.depth} layers of this stitched backbone feed its map as "
                f"one block. Set model.{setting} to {self.lower.depth} or more."
            )

    def embed(self, batch: Batch, added: Tensor | None = None) -> Tensor:
        return self.lower.embed(batch, added)

    def run_layers(
        self, hidden: Tensor, batch: Batch, start: int, stop: int, *, recompute: bool = False
    ) -> Tensor:
        if start == 0:
            inputs = self.map_inputs(hidden, batch, recompute=recompute)
            hidden = self.model.map(inputs).to(hidden.dtype)
        start = max(start, self.lower.depth)
        return super().run_layers(hidden, batch, start, stop, recompute=recompute)

    def map_inputs(self, hidden: Tensor, batch: Batch, *, recompute: bool = False) -> Tensor:
        """Two layers' states, less the mean of their window, which mostly tells the language.

        hidden: (windows, tokens, lower width); returns: (windows, tokens, 2 x lower width)
        """
        tap, lower = self.model.stitch.tap, self.lower
        first = lower.run_layers(hidden, batch, 0, tap, recompute=recompute)
        last = lower.run_layers(first, batch, tap, lower.depth, recompute=recompute)
        states = torch.cat([first, last], dim=-1)
        ordinary = (batch.mask & ~torch.isin(batch.ids, self.model.special_ids))[..., None]
        total = (states * ordinary).sum(1, keepdim=True)
        return states - total / ordinary.sum(1, keepdim=True).clamp(min=1)
