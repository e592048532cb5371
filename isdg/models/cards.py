"""Saying what a model is: in a line of the log, and in the card of an export."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from isdg.core.display import printable
from isdg.evaluation.tables import score_table
from isdg.models.bases import Base
from isdg.models.decoding import may_abstain

_PARTS = {
    "isdg": "{encoder}",
    "early": "early syntax",
    "both": "early syntax and {encoder}",
    "none": "no syntax",
}


def model_name(settings: Mapping[str, Any]) -> str:
    """Name a model, as in `xlm-roberta-base with the ISDG encoder (model.syntax: isdg)`."""
    if settings["reader"] == "documentqa":
        return "DocumentQA"
    custom, syntax = settings.get("custom_encoder"), settings["syntax"]
    parts = _PARTS[syntax].format(encoder=f"the encoder {custom}" if custom else "the ISDG encoder")
    notes = [f"model.syntax: {syntax}"]
    if settings["inputs"]["trees"] == "scrambled":
        notes.append("random trees")
    if rank := settings.get("lora", {}).get("rank"):
        notes.append(f"LoRA of rank {rank}")
    return printable(f"{settings['backbone']} with {parts} ({', '.join(notes)})")


def abstention(threshold: float | None) -> str:
    if not may_abstain(threshold):
        return "It always answers."
    digits = max(4, 1 - math.floor(math.log10(1 - threshold)))  # so that none reads as 1
    return f"It abstains where the no-answer score is above {threshold:.{digits}g}."


def model_card(
    settings: Mapping[str, Any],
    threshold: float | None,
    scores: Mapping[str, Mapping[str, Any]],
    bases: Sequence[Base],
) -> str:
    """Write the card. `scores` holds the `sets` of results.json, by `validation` or `test`."""
    tables = [
        f"### {split.capitalize()}\n\n{score_table(sets, 'markdown')}"
        for split, sets in scores.items()
        if sets
    ]
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        flat |= value if isinstance(value, dict) and name != "lora" else {name: value}
    if bases:
        flat["downloads"] = [f"{base.name}@{base.revision}" for base in bases]
    return _CARD.format(
        name=model_name(settings),
        abstention=abstention(threshold),
        scores="\n\n".join(tables) or "This model has not been scored.",
        settings="\n".join(f"    {name}: {json.dumps(value)}" for name, value in flat.items()),
    )


_CARD = """\
---
library_name: isdg
pipeline_tag: question-answering
---

# Extractive question answering with isdg

    {name}

The model answers with a span of the context. {abstention}
The licences of its backbone or word vectors and of its training data apply to it.

```python
import isdg

reader = isdg.load("THIS_FOLDER")
reader("Wo liegt Lima?", "Lima liegt in Peru.", lang="de")
```

## Scores

{scores}

## Settings

{settings}
"""
