"""How far attention reaches (section 5.2 of the ISDG paper)."""

from collections import defaultdict
from pathlib import Path
from typing import Any, cast

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.strategies import FSDPStrategy
from torch import Tensor
from torchmetrics import Metric

from isdg.core.errors import IsdgError
from isdg.core.files import write_json
from isdg.datamodules.batching import EvaluationBatches
from isdg.datamodules.loading import Item
from isdg.evaluation.runs import FORMAT
from isdg.lightning_modules.predictions import batches_of, from_all_processes
from isdg.lightning_modules.recording import Recorder
from isdg.lightning_modules.tracking import wandb_loggers
from isdg.nn.attention_weights import AttentionRecorder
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
    cross_sentence_pairs: Tensor

    def __init__(self, heads: int, window: int, **options: Any) -> None:
        super().__init__(**options)
        self.add_state("histogram", torch.zeros(heads, window, dtype=torch.long), "sum")
        self.add_state("outside", torch.zeros(heads, dtype=torch.long), "sum")
        self.add_state("in_sentences", torch.tensor(0), "sum")
        # By window length, in whole numbers, so that no sum depends on the number of processes.
        self.add_state("windows", torch.zeros(window + 1, dtype=torch.long), "sum")
        self.add_state("cross_sentence_pairs", torch.zeros(window + 1, dtype=torch.long), "sum")

    def update(self, weights: Tensor, mask: Tensor, sentences: Tensor) -> None:
        """weights: (windows, heads, tokens, tokens); mask, sentences: (windows, tokens)"""
        targets = weights.argmax(-1)
        distances = (targets - torch.arange(mask.shape[1], device=mask.device)).abs()
        distances = distances.transpose(0, 1)[:, mask].to(self.device)
        self.histogram.scatter_add_(1, distances, torch.ones_like(distances))
        own = sentences[:, None].expand(weights.shape[:3])
        leaves = (own >= 0) & (own.gather(2, targets) != own)
        self.outside += leaves.sum((0, 2)).to(self.device)
        self.in_sentences += (sentences >= 0).sum().to(self.device)

        lengths = mask.sum(1).to(self.device)
        apart = (sentences[:, :, None] != sentences[:, None]) & mask[:, None]
        cross_sentence_pairs = (apart.sum(2) * (sentences >= 0)).sum(1)
        self.windows.index_add_(0, lengths, torch.ones_like(lengths))
        self.cross_sentence_pairs.index_add_(0, lengths, cross_sentence_pairs.to(self.device))

    def compute(self) -> dict[str, Any]:
        counts = self.histogram.double()
        means = counts @ torch.arange(counts.shape[1]).to(counts) / counts.sum(1)
        shares = self.outside.double() / self.in_sentences
        n = torch.arange(len(self.windows)).to(counts)
        # Over all pairs of n tokens, |i - j| sums to n (n² - 1) / 3.
        chance_mean = (self.windows * (n**2 - 1) / 3).sum() / counts[0].sum()
        chance_share = (self.cross_sentence_pairs[1:] / n[1:]).sum() / self.in_sentences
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
    """Measures attention on a few batches of each set, at every validation and test.

    The batches are spread evenly over the set's window lengths, whatever the number of processes.
    """

    def __init__(self, recorder: Recorder, batches: int | None) -> None:
        """batches: how many of each set; by default a tenth, from 1 to 4"""
        self.recorder, self.run, self.batches = recorder, recorder.run, batches
        self._metrics: defaultdict[str, dict[str, AttentionDistance]] = defaultdict(dict)
        self._maps: dict[str, dict[str, list[list[int]]]] = {}
        self._recording: AttentionRecorder | None = None
        self._is_example = False

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        if isinstance(trainer.strategy, FSDPStrategy):
            if self.batches:
                raise IsdgError("--attention_batches needs whole weights. Use DDP, not FSDP.")
            self.batches = 0

    def on_test_batch_start(
        self, trainer: Trainer, module: Any, item: Item, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        limits: Any = trainer.num_test_batches if trainer.testing else trainer.num_val_batches
        total = 0 if trainer.sanity_checking else limits[dataloader_idx] * trainer.world_size
        total = min(total, _batches(trainer, dataloader_idx).total)
        wanted = min(max(total // 10, 1), 4) if self.batches is None else self.batches
        count = min(wanted, total)
        chosen = [int((place + 0.5) * total / count) for place in range(count)]
        if (number := batch_idx * trainer.world_size + trainer.global_rank) in chosen:
            self._recording = AttentionRecorder(module.network)
            self._is_example = number == chosen[count // 2]

    def on_test_batch_end(
        self,
        trainer: Trainer,
        module: Any,
        outputs: Any,
        item: Item,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        recording, self._recording = self._recording, None
        if recording is None:
            return
        name = _batches(trainer, dataloader_idx).source.questions.name
        batch, window = cast(Batch, item.batch), module.hparams["inputs"]["window"]
        with trainer.precision_plugin.forward_context():
            components = recording.weights(batch)
        for part, weights in components.items():
            fresh = AttentionDistance(weights.shape[1], window, sync_on_compute=False)
            self._metrics[name].setdefault(part, fresh).update(weights, batch.mask, batch.sentences)
            if self._is_example:
                example = attention_distance(weights[0])[:, batch.mask[0]]
                self._maps.setdefault(name, {})[part] = example.tolist()

    def on_test_end(self, trainer: Trainer, module: Any) -> None:
        gathered = from_all_processes((self._metrics, self._maps))
        self._metrics, self._maps = defaultdict(dict), {}
        components = _components(gathered)
        if not (trainer.is_global_zero and components):
            return
        sets = {
            name: {"lang": row["lang"], "components": components[name]}
            for name, row in module.scores.items()
            if name in components
        }
        # A fit keeps each validation's, and those of its best validation beside its results.
        step = trainer.global_step if trainer.state.fn == "fit" else None
        write_json(self.run.attention(step), {"format": FORMAT, "sets": sets})
        for name, row in sets.items():
            _publish(trainer, name, row["components"], self.run.attention_plot(name, step))
        if step is not None and self.recorder.improved:
            self.run.keep_attention(step, sets)

    on_validation_batch_start: Any = on_test_batch_start
    on_validation_batch_end: Any = on_test_batch_end
    on_validation_end: Any = on_test_end


def _batches(trainer: Trainer, loader: int) -> EvaluationBatches:
    loaders = trainer.test_dataloaders if trainer.testing else trainer.val_dataloaders
    return batches_of(loaders)[loader]


def _components(gathered: list[Any]) -> dict[str, dict[str, dict[str, Any]]]:
    """The entries of attention.json by set and component, from each process's metrics and maps."""
    merged: defaultdict[str, dict[str, AttentionDistance]] = defaultdict(dict)
    maps = {name: parts for _, own in gathered for name, parts in own.items()}
    for metrics, _ in gathered:
        for name, parts in metrics.items():
            for part, metric in parts.items():
                if (first := merged[name].setdefault(part, metric)) is not metric:
                    first.merge_state(metric)
    return {
        name: {
            part: {**metric.compute(), "heat_map": maps.get(name, {}).get(part)}
            for part, metric in parts.items()
        }
        for name, parts in merged.items()
    }


def _publish(
    trainer: Trainer, name: str, components: dict[str, dict[str, Any]], picture: Path
) -> None:
    from isdg.evaluation.report.attention import plot_attention

    plot_attention(name, components, picture)
    figures = {}
    for part, row in components.items():
        prefix = f"attention/{name}/{part}"
        figures[f"{prefix}/mean"] = row["mean"]
        figures |= {f"{prefix}/head_{i}": mean for i, mean in enumerate(row["mean_by_head"])}
        if row["outside_sentence"] is not None:
            figures[f"{prefix}/outside_sentence"] = row["outside_sentence"]
    step = max(trainer.global_step - 1, 0)  # Lightning counts from 0
    for logger in trainer.loggers:
        logger.log_metrics(figures, step=step)
    for logger in wandb_loggers(trainer):
        logger.log_image(f"attention/{name}/plot", [str(picture)], step=step)
