"""An exported model: a folder that loads with no network and no pickle."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from isdg.checkpoints import Checkpoint
from isdg.config import EncoderConfig, InputConfig
from isdg.errors import IsdgError
from isdg.files import atomic, check_format, write_json
from isdg.nn.backbone import FILES, Backbone
from isdg.nn.model import SpanModel

FORMAT = 1
_SETTINGS, _WEIGHTS = "isdg.json", "model.safetensors"


@dataclass(frozen=True)
class Export:
    """A trained network, and all that it takes to feed it."""

    backbone: Backbone
    inputs: InputConfig
    encoder: EncoderConfig
    no_answer_threshold: float | None
    network: SpanModel

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> "Export":
        backbone, threshold = checkpoint.backbone(), checkpoint.extras.no_answer_threshold
        network = SpanModel(backbone.untrained(), checkpoint.encoder)
        network.load_state_dict(checkpoint.weights)
        return cls(backbone, checkpoint.inputs, checkpoint.encoder, threshold, network)

    @classmethod
    def read(cls, folder: Path) -> "Export":
        if not (folder / _SETTINGS).is_file():
            raise IsdgError(
                f"{folder} is not an exported model: it has no {_SETTINGS}. "
                "Make one with `isdg export CHECKPOINT DIR`."
            )
        try:
            return cls._read(folder)
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            RuntimeError,
            SafetensorError,
        ) as error:
            raise IsdgError(
                f"the model in {folder} is incomplete or damaged ({str(error).splitlines()[0]}). "
                "Copy or export it again."
            ) from error

    @classmethod
    def _read(cls, folder: Path) -> "Export":
        settings = json.loads((folder / _SETTINGS).read_bytes())
        check_format(folder, settings["format"], FORMAT)
        files = {name: (folder / name).read_text(encoding="utf-8") for name in FILES}
        backbone = Backbone.from_files(settings["backbone"], files)
        inputs, encoder = InputConfig(**settings["inputs"]), EncoderConfig(**settings["encoder"])
        network = SpanModel(backbone.untrained(), encoder)
        load_model(network, folder / _WEIGHTS)
        return cls(backbone, inputs, encoder, settings["no_answer_threshold"], network)

    def write(self, folder: Path, scores: Mapping[str, Mapping[str, Any]]) -> None:
        """scores: for the model card; the `sets` of results.json by `validation` or `test`"""
        with atomic(folder) as scratch:
            settings = {
                "format": FORMAT,
                "backbone": self.backbone.name,
                "inputs": asdict(self.inputs),
                "encoder": asdict(self.encoder),
                "no_answer_threshold": self.no_answer_threshold,
            }
            write_json(scratch / _SETTINGS, settings)
            for name, text in {**self.backbone.files, "README.md": self._card(scores)}.items():
                (scratch / name).write_text(text, encoding="utf-8")
            save_model(self.network, str(scratch / _WEIGHTS))
            # safetensors writes for its owner alone
            (scratch / _WEIGHTS).chmod((scratch / _SETTINGS).stat().st_mode)

    def _card(self, scores: Mapping[str, Mapping[str, Any]]) -> str:
        rows = [
            f"| {split} | `{name}` | {row['lang'] or '?'} | {row['questions']} | {row['scorer']} "
            f"| {row['f1']:.1f} | {row['exact_match']:.1f} |"
            for split, sets in scores.items()
            for name, row in sets.items()
        ]
        table = ["| Split | Set | Language | Questions | Scorer | F1 | EM |", "|---" * 7 + "|"]
        shape = {"backbone": self.backbone.name, **asdict(self.inputs), **asdict(self.encoder)}
        return _CARD.format(
            scores="\n".join(table + rows) if rows else "This model has not been scored.",
            settings="\n".join(f"    {name}: {json.dumps(value)}" for name, value in shape.items()),
        )


_CARD = """\
---
library_name: isdg
pipeline_tag: question-answering
---

# Extractive question answering with isdg

The model answers with a span of the context. The licences of its backbone and its training data
apply to it.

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
