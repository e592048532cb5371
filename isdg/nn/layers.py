"""Running a backbone: layer by layer where its family is known, else by its own `forward`."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from isdg.core.errors import IsdgError
from isdg.nn.batch import Batch

Change = Callable[[Tensor], Tensor]
"""A function of the hidden states (windows, tokens, width), applied between two layers."""

BERT_LIKE = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")
"""The families whose layers are separate, and take only the hidden states and the mask."""
_DROPOUT_RATES = ("p", "dropout", "attention_dropout")  # of nn.Dropout, T5 and ModernBERT


class Layers:
    """A view of any Hugging Face encoder. It holds no weights of its own."""

    def __init__(self, model: Any) -> None:
        self.model, self.config = model, model.config
        self.depth: int = self.config.num_hidden_layers
        self.width: int = self.config.hidden_size
        self.heads: int = self.config.num_attention_heads
        self.middle = self.depth // 2

    @property
    def layers(self) -> Sequence[nn.Module]:
        """The layers, lowest first."""
        return list(next(one for one in self.model.modules() if isinstance(one, nn.ModuleList)))

    def check_cut(self, layers: int, setting: str) -> None:
        """Refuse a setting that parts the backbone above this many layers, if that cannot be."""
        if layers >= self.depth:
            raise IsdgError(
                f"the backbone has {self.depth} layers. Set model.{setting} below that."
            )
        if len(self.layers) != self.depth:
            raise IsdgError(
                f"the layers of a {self.config.model_type} backbone are not one stack, which "
                f"model.{setting} needs. Take another backbone."
            )

    def freeze_lowest(self, layers: int) -> None:
        """Freeze these layers and all outside the layers, and switch their dropout off."""
        self.check_cut(layers, "optimizer.freeze_layers")
        if len(set(self.layers)) < self.depth or self.config.model_type in ("xlm", "flaubert"):
            raise IsdgError(
                f"the layers of a {self.config.model_type} backbone cannot be frozen one by one. "
                "Leave out model.optimizer.freeze_layers."
            )
        for module in set(self.model.modules()) - self.modules_above(layers):
            for parameter in module.parameters(recurse=False):
                parameter.requires_grad_(False)
            for name in _DROPOUT_RATES:
                if isinstance(getattr(module, name, None), float):
                    setattr(module, name, 0.0)

    def modules_above(self, layers: int) -> set[nn.Module]:
        return {module for layer in self.layers[layers:] for module in layer.modules()}

    def inputs(self, batch: Batch, added: Tensor | None) -> dict[str, Any]:
        """The embeddings' arguments. added: (windows, tokens, width), on the word embeddings"""
        inputs: dict[str, Any] = {"input_ids": batch.ids}
        if added is not None:
            words = self.model.get_input_embeddings()(batch.ids)
            inputs = {"input_ids": None, "inputs_embeds": words + added}
        if getattr(self.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = batch.types
        return inputs


class OwnForward(Layers):
    """An encoder of any other family. A hook on one of its layers lets early syntax in."""

    def allow_change(self, layer: int) -> None:
        self.layers[layer].register_forward_pre_hook(_apply_change)

    def __call__(
        self, batch: Batch, added: Tensor | None, change: Change | None, **options: Any
    ) -> Any:
        """Transformers' own output. `change` is applied at the layer of `allow_change`."""
        mask = batch.mask.long()
        if self.config.model_type in ("t5", "mt5"):  # a plain mask would make it wait for the GPU
            mask = attention_bias(batch.mask[:, None], self.model.dtype)
        token = _CHANGE.set(change and (change, self.config.model_type == "xlnet"))
        try:
            return self.model(attention_mask=mask, **self.inputs(batch, added), **options)
        finally:
            _CHANGE.reset(token)


_CHANGE: ContextVar[tuple[Change, bool] | None] = ContextVar("change", default=None)
"""The change of this thread's forward pass, and whether the tokens are the first dimension."""


def _apply_change(_: nn.Module, given: tuple[Any, ...]) -> tuple[Any, ...]:
    if (wanted := _CHANGE.get()) is None:
        return given
    change, tokens_first = wanted
    hidden = change(given[0].transpose(0, 1)).transpose(0, 1) if tokens_first else change(given[0])
    return hidden, *given[1:]


class Stack(Layers):
    """An encoder like BERT, run one layer at a time."""

    @property
    def last_attention(self) -> nn.Module:
        """The top layer's module that returns its output and, if eager, its attention weights."""
        attention: Any = self.layers[-1].attention
        return getattr(attention, "self", attention)

    def embed(self, batch: Batch, added: Tensor | None = None) -> Tensor:
        """added: (windows, tokens, embedding width); returns: (windows, tokens, width)"""
        hidden = self.model.embeddings(**self.inputs(batch, added))
        narrow = hasattr(self.model, "embeddings_project")  # the small ELECTRAs
        return self.model.embeddings_project(hidden) if narrow else hidden

    def run_layers(
        self, hidden: Tensor, batch: Batch, start: int, stop: int, *, recompute: bool = False
    ) -> Tensor:
        """Turn the states above `start` layers into those above `stop` layers.

        hidden, returns: (windows, tokens, width)
        recompute:       keep no activations, and run each layer again in the backward pass
        """
        bias = attention_bias(batch.mask[:, None], hidden.dtype)
        for layer in self.layers[start:stop]:
            hidden = run_layer(layer, hidden, recompute, attention_mask=bias)
        return hidden


class AlbertStack(Stack):
    """ALBERT runs each of its few layers several times."""

    @property
    def layers(self) -> Sequence[nn.Module]:
        groups = self.model.encoder.albert_layer_groups
        return [groups[i * len(groups) // self.depth] for i in range(self.depth)]

    @property
    def last_attention(self) -> nn.Module:
        return self.model.encoder.albert_layer_groups[-1].albert_layers[-1].attention

    def embed(self, batch: Batch, added: Tensor | None = None) -> Tensor:
        return self.model.encoder.embedding_hidden_mapping_in(super().embed(batch, added))


class ModernBertStack(Stack):
    """ModernBERT has rotary positions, layers that see only their neighbours, and a final norm."""

    @property
    def last_attention(self) -> nn.Module:
        return self.model.layers[-1].attn

    def run_layers(
        self, hidden: Tensor, batch: Batch, start: int, stop: int, *, recompute: bool = False
    ) -> Tensor:
        positions = torch.arange(hidden.shape[1], device=hidden.device)
        apart, real = (positions - positions[:, None]).abs(), batch.mask[:, None]
        # Padding sees itself, so that no softmax is empty.
        near = (real & (apart <= self.config.sliding_window)) | (apart == 0)
        kinds, options = self.config.layer_types[start:stop], {}
        for kind in set(kinds):
            visible = near if kind == "sliding_attention" else real
            options[kind] = {
                "attention_mask": attention_bias(visible, hidden.dtype),
                "position_embeddings": self.model.rotary_emb(hidden, positions[None], kind),
            }
        for layer, kind in zip(self.layers[start:stop], kinds, strict=True):
            hidden = run_layer(layer, hidden, recompute, **options[kind])
        return self.model.final_norm(hidden) if stop == self.depth else hidden


def layers_of(backbone: Any) -> Stack | OwnForward:
    """The view that suits a Hugging Face encoder, or a stitched one."""
    if hasattr(backbone, "stack"):
        return backbone.stack()
    kinds = dict.fromkeys(BERT_LIKE, Stack) | {"albert": AlbertStack, "modernbert": ModernBertStack}
    config = backbone.config
    if config.model_type not in kinds or getattr(config, "is_decoder", False):
        return OwnForward(backbone)
    return kinds[config.model_type](backbone)


def attention_configs(module: nn.Module) -> list[Any]:
    """The configs whose `_attn_implementation` chooses the attention kernels of this module."""
    return [one.config for one in module.modules() if hasattr(one, "config")]


def run_layer(layer: nn.Module, hidden: Tensor, recompute: bool, **options: Any) -> Tensor:
    """hidden, returns: (windows, tokens, width)"""
    if recompute:
        return checkpoint(layer, hidden, use_reentrant=False, **options)
    return layer(hidden, **options)


def attention_bias(visible: Tensor, dtype: torch.dtype) -> Tensor:
    """visible: (windows, 1 or tokens, tokens); returns: (windows, 1, 1 or tokens, tokens)"""
    if visible.is_cpu and torch.is_autocast_enabled("cpu"):  # or the scores would be widened
        dtype = torch.get_autocast_dtype("cpu")
    return torch.where(visible, 0.0, -torch.inf).to(dtype)[:, None]
