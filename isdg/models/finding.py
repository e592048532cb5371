"""Find a model's files by its name. This needs no torch, so a mistyped name fails at once."""

import re
from functools import partialmethod
from pathlib import Path
from typing import Any

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import PACKAGE
from isdg.evaluation.runs import require_checkpoint

BUILT_IN = "builtin"
"""The name of the reader that the package ships."""
EXPORT_SETTINGS = "isdg.json"
ADAPTER_CONFIG = "adapter_config.json"
TOKENIZER_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "sentencepiece.bpe.model",
    "sentencepiece.model",
    "spiece.model",
    "spm.model",
    "tokenizer.model",
)
_HUB_FILES = (
    *TOKENIZER_FILES,
    "config.json",
    "model*.safetensors*",
    ADAPTER_CONFIG,
    "adapter_model.safetensors",
    "isdg.*",
    "stitch.json",
    "vectors/*",
)
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(?<!\.ckpt)", re.ASCII)


def find_model(name: str | Path, prefer: str = "best", revision: str | None = None) -> Path:
    """A .ckpt file, or the folder of an export or of a Hugging Face checkpoint.

    name:   one of those, a run, a folder of runs, or (as a `str`) `builtin` or a name on the Hub
    prefer: which of a run's checkpoints is taken
    """
    if name == "":  # an unset shell variable, which `Path` takes for the current folder
        raise _no_model('""', "the name is empty")
    if name == BUILT_IN:
        return PACKAGE / "models" / "builtin"
    path = Path(name).expanduser()
    if any((path / file).exists() for file in (EXPORT_SETTINGS, ADAPTER_CONFIG, "config.json")):
        return path
    if path.exists():
        return require_checkpoint(path, prefer)
    if isinstance(name, str) and HUB_NAME.fullmatch(name):
        return download(name, revision)
    raise _no_model(name, "there is no such file or folder")


def check_new_folder(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise IsdgError(f"{folder} already exists. Name a new folder, or remove this one.")


def download(name: str, revision: str | None = None, *, cached_only: bool = False) -> Path:
    """Fetch a model into the Hub's own cache, which serves alone where there is no network."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import tqdm

    class OnlyWhileDownloading(tqdm):
        __init__: Any = partialmethod(tqdm.__init__, delay=2)

    def fetch(*patterns: str) -> Path:
        return Path(
            snapshot_download(
                name,
                revision=revision,
                allow_patterns=[*patterns],
                local_files_only=cached_only,
                tqdm_class=OnlyWhileDownloading,
            )
        )

    try:
        folder = fetch(*_HUB_FILES)
        return folder if any(folder.glob("*.safetensors")) else fetch("pytorch_model*.bin*")
    except Exception as error:  # the Hub's client lets those of its HTTP library through
        reason = printable(str(error).strip().partition("\n")[0].rstrip("."))
        raise _no_model(
            name, f"it is no file or folder, and the Hugging Face Hub did not give it ({reason})"
        ) from error


def _no_model(name: str | Path, reason: str) -> IsdgError:
    return IsdgError(
        f"no checkpoint at {printable(name)}: {reason}. Give a model's name on "
        "the Hub or its folder, an export, a .ckpt file or a run."
    )
