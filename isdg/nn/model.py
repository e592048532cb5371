"""Backbone, early syntax, ISDG encoder and span head."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from isdg.config import EncoderConfig
from isdg.core.errors import IsdgError
from isdg.nn.batch import Batch
from isdg.nn.early import EarlySyntax
from isdg.nn.encoder import CustomEncoder, IsdgEncoder, initialise
from isdg.nn.layers import OwnForward, Stack, layers_of

_ENTITY_TAGS = 9  # outside, and the beginning and the inside of four classes


class SpanModel(nn.Module):
    """Scores every token as the start and as the end of the answer.

    transform:      a layer before the span head, which ModernBERT has
    custom_encoder: a module in the place of the ISDG encoder
    """

    def __init__(
        self,
        backbone: Any,
        config: EncoderConfig,
        *,
        transform: nn.Module | None = None,
        custom_encoder: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.backbone, self.checkpointing = backbone, False
        layers = self.layers
        self.encoder = (
            IsdgEncoder(layers.width, layers.heads, config)
            if custom_encoder is None
            else CustomEncoder(custom_encoder, layers.width, config)
        )
        self.transform = transform or nn.Identity()
        self.head = nn.Linear(self.encoder.width, 2).apply(initialise)
        self.entities = None
        if config.entities:  # from zero, so that the backbone first sees what it was trained on
            words: Any = backbone.get_input_embeddings()
            self.entities = nn.Embedding(_ENTITY_TAGS, words.embedding_dim)
            nn.init.zeros_(self.entities.weight)
        self.early = None
        if config.early_layer is not None:
            self.early = EarlySyntax(layers, config.early_layer)

    @property
    def layers(self) -> Stack | OwnForward:
        return layers_of(self.backbone)

    def forward(self, batch: Batch, lower: tuple[int, Tensor] | None = None) -> Tensor:
        """returns: (windows, tokens, 2) start and end logits, minus infinity at padding

        lower: a number of layers, and the states (windows, tokens, width) above them, if known
        """
        if isinstance(layers := self.layers, Stack):
            hidden = self._run_stack(layers, batch, lower)
        else:
            hidden = self.run_own_forward(batch).last_hidden_state
        logits = self.head(self.transform(self.encoder(hidden, batch))).float()
        return logits.masked_fill(~batch.mask[..., None], -torch.inf)

    def run_own_forward(self, batch: Batch, **options: Any) -> Any:
        """The output of a backbone that cannot be run layer by layer."""
        change = self.early and partial(self.early, flags=batch.syntax_features)
        return OwnForward(self.backbone)(batch, self._entity_vectors(batch), change, **options)

    def checkpoint_activations(self) -> None:
        """Save memory by running each block's forward pass again in the backward pass."""
        self.checkpointing = True
        if isinstance(self.encoder, IsdgEncoder):
            self.encoder.checkpointing = True
        if isinstance(self.layers, Stack):
            return
        if not self.backbone.supports_gradient_checkpointing:
            raise IsdgError(
                f"a {self.backbone.config.model_type} backbone cannot run its layers again. Leave "
                "out model.activation_checkpointing, and lower data.batch_size to save memory."
            )
        self.backbone.gradient_checkpointing_enable({"use_reentrant": False})
        self.backbone.disable_input_require_grads()  # which would reach down through frozen layers
        if self.early is not None:  # the second pass of this layer would miss the vectors
            layer: Any = self.layers.layers[self.early.layer]
            layer.gradient_checkpointing = False

    def _run_stack(self, stack: Stack, batch: Batch, lower: tuple[int, Tensor] | None) -> Tensor:
        run = partial(stack.run_layers, recompute=self.checkpointing and self.training)
        done, hidden = lower or (0, stack.embed(batch, self._entity_vectors(batch)))
        if self.early is not None:
            hidden = self.early(run(hidden, batch, done, self.early.layer), batch.syntax_features)
            done = self.early.layer
        return run(hidden, batch, done, stack.depth)

    def _entity_vectors(self, batch: Batch) -> Tensor | None:
        return None if self.entities is None else self.entities(batch.entities)
