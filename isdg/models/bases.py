"""The base of a stored model: another model, whose unchanged weights are not stored again."""

import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

from safetensors.torch import load_file
from torch import Tensor

from isdg.core.digests import digest, file_digest
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.models import hugging_face
from isdg.models.finding import EXPORT_SETTINGS, HUB_NAME, TOKENIZER_FILES, download
from isdg.nn.backbone import Backbone
from isdg.nn.backbone_files import FILES, TOKENIZER

log = logging.getLogger(__name__)

EXPORT_WEIGHTS = "isdg.safetensors"
"""Transformers does not look for this name. It would fill what it cannot place with noise."""
PLAIN_WEIGHTS = "model.safetensors"
"""The weights of an export that Transformers reads too, and of all in formats 1 and 2."""
_LAYER = re.compile(r"backbone\.(?:encoder|transformer)\.layer\.(\d+)\.(.+)")


@dataclass(frozen=True)
class Base:
    """A Hugging Face model or a whole export.

    name:        its name on the Hub if it has a `revision`, else its folder
    half:        which half of a stitched backbone it gives, if not a whole model
    first_layer: the lowest layer that an upper half keeps
    """

    name: str
    folder: Path
    revision: str | None = None
    half: Literal["lower", "upper"] | None = None
    first_layer: int = 0

    @classmethod
    def at(cls, name: str | Path, folder: Path) -> "Base":
        """The base that `find_model(name)` found in `folder`."""
        if Path(name).expanduser().exists():
            return cls(str(folder.resolve()), folder.resolve())
        return cls(str(name), folder, revision=folder.name)

    @classmethod
    def find(cls, record: Mapping[str, Any], moved_to: str | Path | None = None) -> "Base":
        """The very base that `record` describes. moved_to: a folder to try first"""
        name, revision, half = str(record["name"]), record["revision"], record["half"]
        pinned = revision and HUB_NAME.fullmatch(name) and re.fullmatch("[0-9a-f]{40}", revision)
        if not (revision is None or pinned) or half not in (None, "lower", "upper"):
            raise ValueError("its base is misnamed")
        base = cls(name, Path(name), revision, half, int(record["first_layer"]))
        if moved_to and (folder := Path(moved_to).expanduser().resolve()).is_dir():
            moved = replace(base, folder=folder, name=name if revision else str(folder))
            if moved.digest == record["digest"]:
                return moved
        if revision:
            return replace(base, folder=_from_hub(record))
        if base.digest != record["digest"]:
            raise IsdgError(
                f"this model holds only its trained weights, and its base {printable(name)} "
                f"{'has changed since' if base.folder.is_dir() else 'is missing'}. Put the "
                "original back, or name a copy of it: as --model.backbone FOLDER in a run, or in "
                "`isdg export MODEL DIR --base FOLDER`, which writes a model that needs no base."
            )
        return base

    @cached_property
    def record(self) -> dict[str, Any]:
        """What a stored model says of its base."""
        size = sum(file.stat().st_size for file in _defining_files(self.folder))
        kept = {key: getattr(self, key) for key in ("name", "revision", "half", "first_layer")}
        return kept | {"digest": self.digest, "bytes": size}

    @cached_property
    def digest(self) -> str:
        files = _defining_files(self.folder)
        return digest({file.name: _file_digest(file, _state_of(file)) for file in files})

    @cached_property
    def backbone(self) -> Backbone:
        if self._is_export:
            return Backbone.from_files(self.name, backbone_files(self.folder))
        return hugging_face.read_backbone(self.name, self.folder)

    def weights(self) -> dict[str, Tensor]:
        """Its weights, by their names in the model that builds on it."""
        if self._is_export:
            weights = export_weights(self.folder)
        else:
            weights = hugging_face.Published.read(self.backbone, self.folder).weights
        return as_half(weights, self.half, self.first_layer) if self.half else weights

    @property
    def _is_export(self) -> bool:
        return (self.folder / EXPORT_SETTINGS).exists()


def as_half(weights: Mapping[str, Tensor], half: str, first_layer: int = 0) -> dict[str, Tensor]:
    """The weights that a model gives to a stitched one, by their names there."""
    found = {}
    for name, tensor in weights.items():
        if half == "lower" and name.startswith("backbone."):
            found[name.replace(".", ".lower.", 1)] = tensor
        elif half == "upper" and name.startswith("head."):
            found[name] = tensor
        elif half == "upper" and (layer := _LAYER.fullmatch(name)) and int(layer[1]) >= first_layer:
            found[f"backbone.upper.{int(layer[1]) - first_layer}.{layer[2]}"] = tensor
    return found


def backbone_files(export: Path) -> dict[str, str]:
    return {name: (export / name).read_text("utf-8") for name in FILES if (export / name).exists()}


def weights_file(export: Path) -> Path:
    return export / (EXPORT_WEIGHTS if (export / EXPORT_WEIGHTS).exists() else PLAIN_WEIGHTS)


def export_weights(export: Path) -> dict[str, Tensor]:
    stored = load_file(weights_file(export)).items()
    weights = {name: x.float() if x.is_floating_point() else x for name, x in stored}
    return hugging_face.under_own_names(weights)


def _from_hub(record: Mapping[str, Any]) -> Path:
    name, revision = record["name"], record["revision"]
    with suppress(IsdgError):
        cached = download(name, revision, cached_only=True)
        if Base(name, cached).digest == record["digest"]:
            return cached
    size = f"{int(record['bytes']) / 1e6:,.0f} MB"
    log.warning("Downloading %s (%s), on which this model builds.", name, size)
    with suppress(IsdgError):  # offline, the Hub's client gives even a part of the files
        if Base(name, folder := download(name, revision)).digest == record["digest"]:
            return folder
    raise IsdgError(
        f"this model builds on {name} ({size}), which is not whole in the Hugging Face cache and "
        f"cannot be downloaded. Fetch it with `hf download {name} --revision {revision} "
        "--force-download`. For a machine without a network, `isdg export` on another machine "
        "writes the model whole."
    )


def _defining_files(folder: Path) -> list[Path]:
    """The files that decide what a model computes, whatever else lies beside them."""
    weights = [*folder.glob("model*.safetensors"), *folder.glob(EXPORT_WEIGHTS)]
    tokenizer = TOKENIZER if (folder / "tokenizer.json").exists() else TOKENIZER_FILES
    others = filter(Path.is_file, map(folder.joinpath, ("config.json", *tokenizer)))
    return [*(weights or folder.glob("pytorch_model*.bin")), *others]


def _state_of(file: Path) -> tuple[int, ...]:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=64)
def _file_digest(file: Path, _state: tuple[int, ...]) -> str:
    return file_digest(file)
