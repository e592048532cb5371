"""How far attention reaches (section 5.2 of the ISDG paper)."""

from collections import defaultdict
from typing import Any, cast

import numpy as np
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.strategies import FSDPStrategy
from torch import Tensor
from torchmetrics import Metric

from isdg.core.errors import IsdgError
from isdg.core.files import write_json
from isdg.datamodules.loading import Item
from isdg.evaluation.runs import FORMAT, Run
from isdg.lightning_modules.predictions import batches_of, from_all_processes
from isdg.lightning_modules.tracking import wandb_loggers
from isdg.nn.batch import Batch


def attention_distance(weights: Tensor) -> Tensor:
    """|i - argmax_j a_ij|. weights: (..., tokens, tokens); returns: (..., tokens)"""
    return (weights.argmax(-1) - torch.arange(weights.shape[-1], device=weights.device)).abs()


class AttentionDistance(Metric):
    """Per head: a histogram of distances, and how many nodes look beyond their sentence.

    Both grow with the window, so what a head that picks its tokens at random gets is counted too.
    """

    full_state_update = False
    histogram: Tensor
    outside: Tensor
    in_sentences: Tensor
    windows: Tensor
    strangers: Tensor

    def __init__(self, heads: int, window: int, **options: Any) -> None:
        super().__init__(**options)
        self.add_state("histogram", torch.zeros(heads, window, dtype=torch.long), "sum")
        self.add_state("outside", torch.zeros(heads, dtype=torch.long), "sum")
        self.add_state("in_sentences", torch.tensor(0), "sum")
        # By window length, in whole numbers, so that no sum depends on the number of processes.
        self.add_state("windows", torch.zeros(window + 1, dtype=torch.long), "sum")
        self.add_state("strangers", torch.zeros(window + 1, dtype=torch.long), "sum")

    def update(self, weights: Tensor, mask: Tensor, sentences: Tensor) -> None:
        """weights: (windows, heads, tokens, tokens); mask, sentences: (windows, tokens)"""
        distances = attention_distance(weights).transpose(0, 1)[:, mask].to(self.device)
        self.histogram.scatter_add_(1, distances, torch.ones_like(distances))
        own = sentences[:, None].expand(weights.shape[:3])
        leaves = (own >= 0) & (own.gather(2, weights.argmax(-1)) != own)
        self.outside += leaves.sum((0, 2)).to(self.device)
        self.in_sentences += (sentences >= 0).sum().to(self.device)

        lengths = mask.sum(1).to(self.device)
        apart = (sentences[:, :, None] != sentences[:, None]) & mask[:, None]
        strangers = (apart.sum(2) * (sentences >= 0)).sum(1)
        self.windows.index_add_(0, lengths, torch.ones_like(lengths))
        self.strangers.index_add_(0, lengths, strangers.to(self.device))

    def compute(self) -> dict[str, Any]:
        counts = self.histogram.double()
        means = counts @ torch.arange(counts.shape[1]).to(counts) / counts.sum(1)
        shares = self.outside.double() / self.in_sentences
        n = torch.arange(len(self.windows)).to(counts)
        # Over all pairs of n tokens, |i - j| sums to n (n² - 1) / 3.
        chance_mean = (self.windows * (n**2 - 1) / 3).sum() / counts[0].sum()
        chance_share = (self.strangers[1:] / n[1:]).sum() / self.in_sentences
        parsed = bool(self.in_sentences)
        return {
            "mean": means.mean().item(),
            "mean_by_head": means.tolist(),
            "mean_by_chance": chance_mean.item(),
            "outside_sentence": shares.mean().item() if parsed else None,
            "outside_sentence_by_head": shares.tolist() if parsed else None,
            "outside_sentence_by_chance": chance_share.item() if parsed else None,
            "histogram_by_head": self.histogram.tolist(),
        }


class AttentionProbe(Callback):
    """In `validate` and `test`, measures attention on a few batches of each set.

    They are spread evenly over the set's window lengths, whatever the number of processes.
    """

    def __init__(self, run: Run, batches: int) -> None:
        self.run, self.batches = run, batches
        self._metrics: defaultdict[str, dict[str, AttentionDistance]] = defaultdict(dict)
        self._maps: dict[str, dict[str, list[list[int]]]] = {}

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        if isinstance(trainer.strategy, FSDPStrategy):
            raise IsdgError("--attention_batches needs whole weights. Use it with DDP, not FSDP.")

    def on_test_batch_end(
        self,
        trainer: Trainer,
        module: Any,
        outputs: Any,
        item: Item,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        loaders = trainer.test_dataloaders if trainer.testing else trainer.val_dataloaders
        batches = batches_of(loaders)[dataloader_idx]
        source, total = batches.source, batches.total
        count = min(self.batches, total)
        chosen = ((np.arange(count) + 0.5) * total / count).astype(int)
        number = batch_idx * trainer.world_size + trainer.global_rank
        if number not in chosen:
            return
        name, batch = source.questions.name, cast(Batch, item.batch)
        window = module.hparams["inputs"]["window"]
        for part, weights in module.reading.attention_weights(batch).items():
            fresh = AttentionDistance(weights.shape[1], window, sync_on_compute=False)
            self._metrics[name].setdefault(part, fresh).update(weights, batch.mask, batch.sentences)
            if number == chosen[count // 2]:
                example = attention_distance(weights[0])[:, batch.mask[0]]
                self._maps.setdefault(name, {})[part] = example.tolist()

    def on_test_end(self, trainer: Trainer, module: Any) -> None:
        gathered = from_all_processes((self._metrics, self._maps))
        if not trainer.is_global_zero:
            return
        for metrics, maps in gathered[1:]:
            self._maps |= maps
            for name, parts in metrics.items():
                for part, metric in parts.items():
                    if (mine := self._metrics[name].setdefault(part, metric)) is not metric:
                        mine.merge_state(metric)
        sets = {
            name: {"lang": module.scores[name]["lang"], "components": self._components(name)}
            for name in module.scores
            if name in self._metrics
        }
        write_json(self.run.folder / "attention.json", {"format": FORMAT, "sets": sets})
        for name, row in sets.items():
            self._publish(trainer, name, row["components"])

    on_validation_batch_end: Any = on_test_batch_end
    on_validation_end: Any = on_test_end

    def _components(self, name: str) -> dict[str, dict[str, Any]]:
        return {
            part: {**metric.compute(), "heat_map": self._maps.get(name, {}).get(part)}
            for part, metric in self._metrics[name].items()
        }

    def _publish(self, trainer: Trainer, name: str, components: dict[str, dict[str, Any]]) -> None:
        from isdg.evaluation.report.attention import plot_attention

        plot_attention(name, components, picture := self.run.attention_plot(name))
        figures = {}
        for part, row in components.items():
            prefix = f"attention/{name}/{part}"
            figures[f"{prefix}/mean"] = row["mean"]
            figures |= {f"{prefix}/head_{i}": mean for i, mean in enumerate(row["mean_by_head"])}
            if row["outside_sentence"] is not None:
                figures[f"{prefix}/outside_sentence"] = row["outside_sentence"]
        for logger in trainer.loggers:
            logger.log_metrics(figures)
        for logger in wandb_loggers(trainer):
            logger.log_image(f"attention/{name}/plot", [str(picture)])
