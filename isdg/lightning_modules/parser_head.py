"""Train the universal parser's head on the treebanks' own words and sentences."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from safetensors.torch import save
from torch import Tensor
from torch.nn.functional import cross_entropy

from isdg.core.devices import usable_device
from isdg.core.errors import IsdgError
from isdg.datamodules.treebanks import (
    IGNORED,
    LabelledPassage,
    TreebankBatch,
    TreebankBatches,
    label_passages,
)
from isdg.parsing.universal.encoder import Encoder
from isdg.parsing.universal.folder import HeadConfig
from isdg.parsing.universal.head import Head
from isdg.parsing.universal.passages import Passage
from isdg.parsing.universal.pipeline import load_weights

log = logging.getLogger(__name__)

DROPOUT = 0.15
_WARMUP = 0.05


class ParserHeadModule(pl.LightningModule):
    """Trains with AdamW. The learning rate rises linearly, and then falls linearly to zero."""

    def __init__(self, head: Head, learning_rate: float) -> None:
        super().__init__()
        self.head, self.learning_rate = head, learning_rate

    def training_step(self, batch: TreebankBatch) -> Tensor:
        head, sentences = self.head, batch.words.sentences
        reading = head.read(batch.states, batch.holders, batch.features)
        words = head.words(reading, batch.words)
        pairs = (
            (head.boundary(reading.characters), batch.boundaries),
            (head.upos(words), batch.upos),
            (head.arcs(words, sentences), batch.heads),
            (head.relations(words, batch.heads, sentences), batch.relations),
        )
        losses = [
            cross_entropy(scores, labels, ignore_index=IGNORED, reduction="sum")
            for scores, labels in pairs
        ]
        loss = torch.stack(losses).sum() / len(words)
        self.log("loss", loss, on_step=False, on_epoch=True, batch_size=len(words))
        return loss

    def on_train_epoch_end(self) -> None:
        loss = self.trainer.callback_metrics["loss"]
        if not loss.isfinite():
            raise IsdgError("training diverged. Choose a lower --lr.")
        log.info("Epoch %d of %d: loss %.3f", self.current_epoch + 1, self.trainer.max_epochs, loss)

    def configure_optimizers(self) -> Any:
        matrices = [one for one in self.parameters() if one.ndim > 1 and one is not self.head.mix]
        others = [one for one in self.parameters() if one.ndim == 1 or one is self.head.mix]
        groups = [{"params": matrices, "weight_decay": 0.05}, {"params": others, "weight_decay": 0}]
        optimizer = torch.optim.AdamW(groups, self.learning_rate, betas=(0.9, 0.98), fused=True)
        steps = self.trainer.estimated_stepping_batches
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / (_WARMUP * steps), 1 - step / steps)
        )
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


def train_head(
    treebanks: Mapping[Path, Sequence[Passage]],
    config: HeadConfig,
    start: Path | None,
    device: str | None,
) -> bytes:
    """Train as `config.training` says, and return the last weights as safetensors in float16.

    start: the folder of a head to continue from
    """
    epochs, learning_rate, seed = (config.training[key] for key in ("epochs", "lr", "seed"))
    chosen = usable_device(device)
    encoder, identity = Encoder(config.encoder, config.layers, chosen), config.encoder_identity()
    torch.manual_seed(seed % 2**63)
    head = Head(len(config.layers), encoder.width, DROPOUT)
    if start:
        load_weights(head, start)
    passages = [
        passage
        for path, own in treebanks.items()
        for passage in label_passages(path.name, own, encoder, identity)
    ]
    del encoder
    if not start:
        standardize(head, passages)
    logging.getLogger("pytorch_lightning.utilities.rank_zero").setLevel(logging.WARNING)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning")  # advice on its own flags
        trainer = pl.Trainer(
            accelerator=chosen.type,
            devices=1 if chosen.index is None else [chosen.index],
            plugins=LightningEnvironment(),  # one process, even within a cluster's job
            max_epochs=epochs,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(ParserHeadModule(head, learning_rate), TreebankBatches(passages, seed))
    return save({name: weight.half().cpu() for name, weight in head.state_dict().items()})


def standardize(head: Head, passages: Sequence[LabelledPassage]) -> None:
    """Give a new head the mean and deviation of each channel, from a sample of the passages."""
    sample = np.concatenate([one.states for one in passages[:: len(passages) // 200 + 1]])
    deviation, mean = torch.std_mean(torch.from_numpy(sample).float(), dim=0, correction=0)
    head.mean.copy_(mean)
    head.deviation.copy_(deviation.clamp(min=0.05))
