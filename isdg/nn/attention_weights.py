"""The attention weights of a forward pass, which its fused kernels never build."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch import Tensor, nn

from isdg.nn.batch import Batch
from isdg.nn.layers import Stack, attention_configs
from isdg.nn.model import SpanModel


class AttentionRecorder:
    """Keeps the inputs of the backbone's last attention and of the global block during one pass.

    Only those two are then run again. A backbone that runs by its own `forward` is run again whole.
    """

    def __init__(self, network: SpanModel) -> None:
        self._network, layers = network, network.layers
        self._attention: Any = layers.last_attention if isinstance(layers, Stack) else None
        self._block: Any = getattr(network.encoder, "global_block", None)
        self._inputs: dict[nn.Module, Any] = {}
        self._hooks = [
            module.register_forward_pre_hook(self._keep, with_kwargs=True)
            for module in (self._attention, self._block)
            if module is not None
        ]

    def weights(self, batch: Batch) -> dict[str, Tensor]:
        """End the recording. returns: (windows, heads, tokens, tokens) by component"""
        for hook in self._hooks:
            hook.remove()
        found = {"backbone": self._backbone_weights(batch)}
        if self._block is not None:
            found["global"] = self._block.weights(*self._inputs[self._block][0])
        square = (batch.mask.shape[1],) * 2  # Longformer, for one, has no weight for most pairs
        return {part: x for part, x in found.items() if x is not None and x.shape[2:] == square}

    def _keep(self, module: nn.Module, args: Any, options: Any) -> None:
        self._inputs[module] = args, options

    def _backbone_weights(self, batch: Batch) -> Tensor | None:
        if self._attention is not None:
            args, options = self._inputs[self._attention]
            with _eager(self._attention):
                return self._attention(*args, **options)[1]
        with _eager(self._network.backbone):
            output = self._network.run_own_forward(batch, output_attentions=True)
        return (getattr(output, "attentions", None) or [None])[-1]


@contextmanager
def _eager(module: nn.Module) -> Iterator[None]:
    configs = attention_configs(module)
    before = [config._attn_implementation for config in configs]
    for config in configs:
        config._attn_implementation = "eager"
    try:
        yield
    finally:
        for config, fused in zip(configs, before, strict=True):
            config._attn_implementation = fused
