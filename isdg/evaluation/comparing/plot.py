"""Each group's difference from the baseline, with its interval, as a picture."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from isdg.core.display import printable
from isdg.evaluation.comparing.comparison import Row

CREATOR = "isdg compare"
"""Every plot has this in its metadata, so that a later one may replace it."""


def plot(rows: Sequence[Row], groups: int, path: Path, kind: str) -> None:
    """Plot the rows of `compare`, which has `groups` rows a set. `kind` is png, pdf or svg."""
    labels, others = [printable(row.sets) for row in rows[::groups]], groups - 1
    names = [printable(row.group) for row in rows[:groups]]
    scorers = ", ".join(dict.fromkeys(name for row in rows for name in row.scorers))
    with rc_context({"text.parse_math": False, "text.usetex": False}):
        figure = Figure(figsize=(7, 1.2 + 0.3 * len(labels) * others), layout="constrained")
        axes, points = figure.subplots(), []
        for index in range(others):
            own = [row.gain for row in rows[index + 1 :: groups] if row.gain]
            colour = f"C{index}"
            heights = [place + 0.7 * ((index + 0.5) / others - 0.5) for place in range(len(own))]
            points += axes.plot([gain.f1 for gain in own], heights, "o", color=colour)
            for height, gain in zip(heights, own, strict=True):
                if gain.interval:
                    axes.hlines(height, *gain.interval, color=colour)
        axes.axvline(0, color="grey", lw=0.8)
        axes.set_yticks(range(len(labels)), labels)
        axes.invert_yaxis()
        axes.set_xlabel(f"F1 ({printable(scorers)}) less that of {names[0]}, with 95% intervals")
        # Before 3.10, matplotlib leaves out a label that starts with an underscore.
        figure.legend(points, [f" {name}" for name in names[1:]], loc="outside upper right")
        figure.savefig(path, format=kind, dpi=150, metadata={"Creator": CREATOR})
