"""The ISDG encoder: part-of-speech input, local and global components, and the blocks on top."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from isdg.config import EncoderConfig
from isdg.core.errors import IsdgError
from isdg.graph.relations import NO_TAG, relations_of
from isdg.nn.batch import Batch
from isdg.nn.block import PlainBlock
from isdg.nn.local import LocalBlock
from isdg.nn.paths import GlobalBlock, PathLSTM


class IsdgEncoder(nn.Module):
    """A backbone's hidden states in, and states of `self.width` out, informed by the graph.

    With every part switched off it is the identity, and the model is the paper's baseline.
    """

    def __init__(
        self, backbone_width: int, heads: int, config: EncoderConfig = EncoderConfig()
    ) -> None:
        super().__init__()
        self.checkpointing = False
        self.relations = relations_of(config.edges)
        width = backbone_width + (_upos_width(backbone_width, heads) if config.upos else 0)
        while width % heads:  # T5 does not tie its width to its head count
            heads -= 1
        head_width = width // heads
        self.upos = nn.Embedding(NO_TAG + 1, width - backbone_width) if config.upos else None
        self.local_blocks = nn.ModuleList(
            LocalBlock(width, heads, config.mask, config.dropout, len(self.relations))
            for _ in range(config.local_layers)
        )
        self.global_block = None
        if config.global_paths:
            self.global_block = GlobalBlock(width, max(heads // 4, 1), head_width, config.dropout)
            width += self.global_block.width
        self.final_blocks = nn.ModuleList(
            PlainBlock(width, width // head_width, config.dropout)
            for _ in range(config.final_layers)
        )
        self.gate = Gate(width, backbone_width) if config.fusion == "gated" else None
        self.width = width if self.gate is None else backbone_width
        self.apply(initialise)

    def forward(self, hidden: Tensor, batch: Batch) -> Tensor:
        """hidden: (windows, tokens, backbone width); returns: (windows, tokens, width)"""
        z = x = self.with_upos(hidden, batch)
        for block in self.local_blocks:
            z = self._run(block, z, batch.mask, batch.edges)
        if self.global_block is not None:
            paths = self._run(self.global_block, x, batch.mask, batch.outgoing, batch.incoming)
            z = torch.cat([z, paths], dim=-1)
        for block in self.final_blocks:
            z = self._run(block, z, batch.mask)
        return z if self.gate is None else self.gate(hidden, z)

    def with_upos(self, hidden: Tensor, batch: Batch) -> Tensor:
        """The paper's x. hidden: (windows, tokens, backbone width)"""
        return hidden if self.upos is None else torch.cat([hidden, self.upos(batch.upos)], dim=-1)

    def _run(self, block: nn.Module, *inputs: Any) -> Tensor:
        if self.checkpointing and self.training:
            return checkpoint(block, *inputs, use_reentrant=False)
        return block(*inputs)


class CustomEncoder(nn.Module):
    """A user's module in the place of the ISDG encoder, behind the same gate.

    The module is called as `IsdgEncoder` is. Its `width`, if it has one, is that of its output.
    """

    def __init__(self, module: nn.Module, backbone_width: int, config: EncoderConfig) -> None:
        super().__init__()
        self.module = module
        self._module_width: int = getattr(module, "width", backbone_width)
        self.gate = None
        if config.fusion == "gated":
            self.gate = Gate(self._module_width, backbone_width).apply(initialise)
        self.width = self._module_width if self.gate is None else backbone_width

    def forward(self, hidden: Tensor, batch: Batch) -> Tensor:
        """hidden: (windows, tokens, backbone width); returns: (windows, tokens, width)"""
        z = self.module(hidden, batch)
        if getattr(z, "shape", None) != (expected := (*hidden.shape[:2], self._module_width)):
            found = tuple(z.shape) if isinstance(z, Tensor) else type(z).__name__
            raise IsdgError(
                f"model.custom_encoder returned {found}, not a tensor of shape {expected}. For "
                "another width than the backbone's, give the module the attribute `width`."
            )
        return z if self.gate is None else self.gate(hidden, z)


class Gate(nn.Module):
    """`h + g * (z W)`. Only g starts at zero, so the backbone's output passes unchanged."""

    def __init__(self, width: int, backbone_width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, backbone_width, bias=False)
        self.scale = nn.Parameter(torch.zeros(backbone_width))

    def forward(self, hidden: Tensor, z: Tensor) -> Tensor:
        """hidden, returns: (windows, tokens, backbone width); z: (windows, tokens, width)"""
        return hidden + self.scale * self.project(z)


def initialise(module: nn.Module) -> None:
    """BERT's initialisation, and PyTorch's own for the LSTMs. For `Module.apply`."""
    if isinstance(module, nn.Linear | nn.Embedding):
        nn.init.normal_(module.weight, std=0.02)
    if isinstance(module, nn.Linear) and module.bias is not None:
        nn.init.zeros_(module.bias)
    if isinstance(module, PathLSTM):
        bound = module.recurrent.in_features**-0.5
        for parameter in module.parameters():
            nn.init.uniform_(parameter, -bound, bound)


def _upos_width(width: int, heads: int) -> int:
    """64, else 48, else the next width that lets the heads share the sum evenly."""
    return next(extra for extra in (64, *range(48, 48 + heads)) if (width + extra) % heads == 0)
