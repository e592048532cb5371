"""A backbone's config and tokeniser as stored with a model: plain data, with no local paths.

Transformers obeys some keys of these files by importing code, fetching a kernel or opening
another file. They are taken out both when a model is stored and when it is read.
"""

import json
import re
from typing import Any

STITCH_FILE = "stitch.json"
TOKENIZER = ("tokenizer.json", "tokenizer_config.json")
FILES = ("config.json", STITCH_FILE, *TOKENIZER)
"""A backbone needs these besides its weights. Only a stitched backbone has stitch.json."""

_UNSAFE = re.compile(
    r".*(implementation.*|name_or_path|_files?|_path)|auto_map|custom_pipelines|processor_class"
    r"|quantization_config|backbone|backbone_config|fusion_config|kernel_config|init_inputs"
    r"|trust_remote_code|transformers_weights|local_files_only|_?auto_class|__.*__"
)
_TOKENIZER_CLASS = re.compile(r"(?!Auto|Rag)\w+Tokenizer(Fast)?|TokenizersBackend")


def sanitized(name: str, text: str) -> str:
    """The text of the backbone's JSON file `name`, without the unsafe keys."""
    if name not in ("config.json", STITCH_FILE, "tokenizer_config.json", "special_tokens_map.json"):
        return text  # a vocabulary
    values = json.loads(text, object_hook=_without_unsafe_keys)
    return json.dumps(values, indent=2, ensure_ascii=False) + "\n"


def is_unsafe_key(key: str) -> bool:
    return bool(_UNSAFE.fullmatch(key))


def _without_unsafe_keys(values: dict[str, Any]) -> dict[str, Any]:
    if (name := values.get("tokenizer_class")) and not _TOKENIZER_CLASS.fullmatch(name):
        raise ValueError(f"{name!r} is not a tokeniser")
    return {key: value for key, value in values.items() if not is_unsafe_key(key)}
