"""How far attention reaches (section 5.2 of the ISDG paper)."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, cast

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.strategies import FSDPStrategy
from torch import Tensor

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


def count_attention(
    weights: Tensor, mask: Tensor, sentences: Tensor, window: int
) -> dict[str, Tensor]:
    """Count, for one batch, how far each token is from the token that it attends to most.

    The counts are whole numbers, so that their sums do not depend on the number of processes.
    `heat_map`, (heads, tokens), holds the first window's distances and is not for summing.

    weights: (windows, heads, tokens, tokens); mask, sentences: (windows, tokens)
    """
    targets, mask, sentences = weights.argmax(-1).cpu(), mask.cpu(), sentences.cpu()
    distances = (targets - torch.arange(mask.shape[1])).abs()
    histograms = [head[mask].bincount(minlength=window) for head in distances.unbind(1)]
    own = sentences[:, None].expand(targets.shape)
    apart = (sentences[:, :, None] != sentences[:, None]) & mask[:, None]
    pairs, lengths = (apart.sum(2) * (sentences >= 0)).sum(1), mask.sum(1)
    return {
        "heat_map": distances[0][:, mask[0]],
        "histogram": torch.stack(histograms),
        "outside": ((own >= 0) & (own.gather(2, targets) != own)).sum((0, 2)),
        "in_sentences": (sentences >= 0).sum(),
        # These two are by window length, and give the figures of a head that attends at random.
        "windows": lengths.bincount(minlength=window + 1),
        "cross_sentence_pairs": lengths.bincount(pairs.double(), minlength=window + 1),
    }


def attention_summary(counts: dict[str, Tensor]) -> dict[str, Any]:
    """Turn the summed counts of a component into its entry in attention.json."""
    histogram, in_sentences = counts["histogram"].double(), counts["in_sentences"]
    means = histogram @ torch.arange(histogram.shape[1]).double() / histogram.sum(1)
    shares = counts["outside"].double() / in_sentences
    n = torch.arange(len(counts["windows"])).double()
    # Over all pairs of n tokens, |i - j| sums to n (n² - 1) / 3.
    chance_mean = (counts["windows"] * (n**2 - 1) / 3).sum() / histogram[0].sum()
    chance_share = (counts["cross_sentence_pairs"][1:] / n[1:]).sum() / in_sentences
    return {
        "mean": means.mean().item(),
        "mean_by_head": means.tolist(),
        "mean_by_chance": chance_mean.item(),
        "outside_sentence": shares.mean().item() if in_sentences else None,
        "outside_sentence_by_head": shares.tolist() if in_sentences else None,
        "outside_sentence_by_chance": chance_share.item() if in_sentences else None,
        "histogram_by_head": counts["histogram"].tolist(),
        "heat_map": counts["heat_map"].tolist(),
    }


class AttentionProbe(Callback):
    """Measures attention on a few batches of each set, at every validation and test.

    The batches are spread evenly over the set's window lengths, whatever the number of processes.
    By default they are a tenth of the set's batches, at least one and at most four.
    """

    def __init__(self, recorder: Recorder, batches: int | None) -> None:
        self.recorder, self.run, self.batches = recorder, recorder.run, batches
        self._counts: dict[tuple[str, str], Any] = defaultdict(Counter)  # by set and component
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
            counts = count_attention(weights, batch.mask, batch.sentences, window)
            if not self._is_example:
                del counts["heat_map"]
            self._counts[name, part].update(counts)

    def on_test_end(self, trainer: Trainer, module: Any) -> None:
        components = _components(from_all_processes(self._counts))
        self._counts = defaultdict(Counter)
        if not (trainer.is_global_zero and components):
            return
        sets = {
            name: {"lang": row["lang"], "components": components[name]}
            for name, row in module.scores.items()
            if name in components
        }
        # A fit keeps the distances of every validation, and links the best beside its results.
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


def _components(gathered: list[dict[tuple[str, str], Any]]) -> dict[str, dict[str, Any]]:
    """Sum the counts of all processes, and summarise them by set and component."""
    totals: dict[tuple[str, str], Any] = defaultdict(Counter)
    for own in gathered:
        for key, counts in own.items():
            totals[key].update(counts)
    components: dict[str, dict[str, Any]] = defaultdict(dict)
    for (name, part), counts in totals.items():
        components[name][part] = attention_summary(counts)
    return components


def _publish(
    trainer: Trainer, name: str, components: dict[str, dict[str, Any]], picture: Path
) -> None:
    from isdg.evaluation.report.attention import plot_attention  # matplotlib is slow to import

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
