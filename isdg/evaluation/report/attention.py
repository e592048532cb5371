"""Plots of attention distance: a histogram per head, and the heat map of the paper's Figure 5."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from isdg.core.display import printable
from isdg.core.files import atomic

_TITLES = {"backbone": "Backbone, last layer", "global": "Global component"}


def plot_attention(name: str, components: dict[str, dict[str, Any]], path: Path) -> None:
    """Plot a set's `components`, as attention.json holds them, into a PNG file."""
    figure = Figure(figsize=(11, 2.9 * len(components)), layout="constrained")
    figure.suptitle(f"Attention distance: {printable(name)}", parse_math=False)
    rows = figure.subplots(len(components), 2, squeeze=False)
    longest = max(np.nonzero(one["histogram_by_head"])[1].max() for one in components.values())
    for (part, one), (left, right) in zip(components.items(), rows, strict=True):
        _histograms(left, np.array(one["histogram_by_head"])[:, : longest + 1])
        outside = one["outside_sentence"]
        beyond = "" if outside is None else f", {outside:.0%} outside their sentence"
        left.set_title(f"{_TITLES[part]}: mean {one['mean']:.1f}{beyond}", loc="left", size=10)
        if one["heat_map"]:
            image = right.imshow(one["heat_map"], aspect="auto", cmap="magma", interpolation="none")
            figure.colorbar(image, label="distance")
            right.set(xlabel="position in the window", ylabel="head")
            right.set_title("One window", loc="left", size=10)
            right.yaxis.set_major_locator(MaxNLocator(integer=True))
    with atomic(path) as scratch:
        figure.savefig(scratch, format="png", dpi=100)


def _histograms(axes: Axes, counts: np.ndarray) -> None:
    """counts: (heads, distances)"""
    starts = np.arange(0, counts.shape[1], max(counts.shape[1] // 40, 1))
    shares = np.add.reduceat(counts, starts, axis=1) / counts.sum(1, keepdims=True)
    edges = np.append(starts, counts.shape[1])
    axes.stairs(shares.mean(0), edges, fill=True, color="#c9d8ee", label="all heads")
    for head, row in enumerate(shares):
        axes.stairs(row, edges, color="#2b5ea7", lw=0.6, label=None if head else "each head")
    axes.set(xlabel="distance in subtokens", ylabel="share of nodes")
    axes.legend(frameon=False)
