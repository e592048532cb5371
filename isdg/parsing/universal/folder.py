"""A head's folder holds `config.json` and `head.safetensors`. Nothing in it is ever run."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import check_format, json_text
from isdg.core.fingerprints import fingerprint
from isdg.core.reading import read_text

SHIPPED = Path(__file__).with_name("shipped")
CONFIG, WEIGHTS = "config.json", "head.safetensors"
FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class HeadConfig:
    encoder: str = "FacebookAI/xlm-roberta-base"  # a name on the Hugging Face Hub, or a folder
    layers: tuple[int, ...] = (2, 4, 5, 6)  # the layers that the head reads; 0 is the embeddings
    training: dict[str, Any] = field(default_factory=dict)  # the data and settings of fit-parser

    @classmethod
    def read(cls, folder: Path) -> "HeadConfig":
        if not ((folder / CONFIG).is_file() and (folder / WEIGHTS).is_file()):
            raise IsdgError(
                f"{printable(folder)} holds no parser head ({CONFIG} and {WEIGHTS}). After "
                "`universal:`, name a folder that `isdg fit-parser` wrote."
            )
        try:
            stored = json.loads(read_text(folder / CONFIG))
            check_format(folder, stored["format"], FORMAT)
            encoder, layers = stored["encoder"], tuple(stored["layers"])
            if not all(type(layer) is int for layer in layers) or min(layers) < 0:
                raise ValueError("`layers` must be whole numbers from 0")
            if not isinstance(encoder, str) or not encoder:
                raise ValueError("`encoder` must be a name")
            return cls(encoder=encoder, layers=layers, training=stored.get("training", {}))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise damaged(folder / CONFIG, error) from error

    def text(self) -> str:
        return json_text({"format": FORMAT, **asdict(self)})

    def encoder_identity(self) -> str:
        """An encoder in a folder is identified by its contents, wherever the folder lies."""
        if not Path(self.encoder).is_dir():
            return self.encoder
        return fingerprint(sorted(filter(Path.is_file, Path(self.encoder).iterdir())))


def damaged(path: Path, error: Exception) -> IsdgError:
    cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
    return IsdgError(
        f"{printable(path)} is damaged, or is not of this parser head ({printable(cause)}). "
        "Copy the folder again, or train the head again with `isdg fit-parser`."
    )
