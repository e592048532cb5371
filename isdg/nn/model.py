"""Backbone, early syntax, ISDG encoder and span head."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from isdg.config import EncoderConfig
from isdg.core.errors import IsdgError
from isdg.nn.batch import Batch
from isdg.nn.early import EarlySyntax
from isdg.nn.encoder import IsdgEncoder, initialise
from isdg.nn.layers import layers_of

# Given a plain mask, Transformers asks the device whether any of it is padding, and waits.
# These architectures take a finished one instead.
_TAKE_FINISHED_MASKS = {"bert", "distilbert", "electra", "mt5", "roberta", "t5", "xlm-roberta"}
_ENTITY_TAGS = 9  # outside, and the beginning and the inside of four classes


class SpanModel(nn.Module):
    """Scores every token as the start and as the end of the answer."""

    def __init__(
        self, backbone: PreTrainedModel, config: EncoderConfig, head: nn.Linear | None = None
    ) -> None:
        super().__init__()
        self.backbone = backbone
        sizes = backbone.config
        self.encoder = IsdgEncoder(sizes.hidden_size, sizes.num_attention_heads, config)
        self.has_trained_head = head is not None
        self.head = head or nn.Linear(self.encoder.width, 2).apply(initialise)
        self.entities = None
        if config.entities:  # from zero, so that the backbone first sees what it was trained on
            words: Any = backbone.get_input_embeddings()
            self.entities = nn.Embedding(_ENTITY_TAGS, words.embedding_dim)
            nn.init.zeros_(self.entities.weight)
        self.early = None
        if config.early_layer is not None:
            self.early = EarlySyntax(backbone, config.early_layer)

    def forward(self, batch: Batch) -> Tensor:
        """returns: (windows, tokens, 2) start and end logits, minus infinity at padding"""
        hidden = self._run_backbone(batch).last_hidden_state
        logits = self.head(self.encoder(hidden, batch)).float()
        return logits.masked_fill(~batch.mask[..., None], -torch.inf)

    def attention_weights(self, batch: Batch) -> dict[str, Tensor]:
        """Of the last backbone layer and the global block: (windows, heads, tokens, tokens)."""
        fused = self.backbone.config._attn_implementation
        self.backbone.set_attn_implementation("eager")
        try:
            output = self._run_backbone(batch, output_attentions=True)
        finally:
            self.backbone.set_attn_implementation(fused)
        weights = {"backbone": output.attentions[-1]}
        if (block := self.encoder.global_block) is not None and batch.outgoing and batch.incoming:
            x = self.encoder.with_upos(output.last_hidden_state, batch)
            weights["global"] = block.weights(x, batch.mask, batch.outgoing, batch.incoming)
        return weights

    def checkpoint_activations(self) -> None:
        """Save memory by running each block's forward pass again in the backward pass."""
        if not self.backbone.supports_gradient_checkpointing:
            raise IsdgError(
                f"a {self.backbone.config.model_type} backbone cannot run its layers again. Leave "
                "out model.activation_checkpointing, and lower data.batch_size to save memory."
            )
        self.backbone.gradient_checkpointing_enable({"use_reentrant": False})
        self.backbone.disable_input_require_grads()  # which would reach down through frozen layers
        self.encoder.checkpointing = True
        if self.early is not None:  # the second pass of this layer would miss the vectors
            layer: Any = layers_of(self.backbone)[self.early.layer]
            layer.gradient_checkpointing = False

    def _run_backbone(self, batch: Batch, **options: Any) -> Any:
        config, mask = self.backbone.config, batch.mask
        if config.model_type in _TAKE_FINISHED_MASKS:
            mask = torch.where(mask, 0.0, -torch.inf).to(self.head.weight.dtype)[:, None, None]
        else:
            mask = mask.long()
        if getattr(config, "type_vocab_size", 0) > 1:
            options["token_type_ids"] = batch.types
        if self.entities is None:
            options["input_ids"] = batch.ids
        else:
            words = self.backbone.get_input_embeddings()(batch.ids)
            options["inputs_embeds"] = words + self.entities(batch.entities)
        if self.early is None:
            return self.backbone(attention_mask=mask, **options)
        assert batch.flags is not None
        with self.early.reading(batch.flags):
            return self.backbone(attention_mask=mask, **options)
