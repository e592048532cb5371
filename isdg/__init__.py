"""Zero-shot cross-lingual extractive question answering: train on English, answer in any language.

reader = isdg.load()
reader("Wo liegt Lima?", "Lima liegt in Peru.")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from isdg.core.errors import IsdgError
from isdg.core.schema import Answer, DocumentAnswer, Parse

if TYPE_CHECKING:
    from isdg.config import EncoderConfig
    from isdg.core.devices import native_precision
    from isdg.datamodules.datamodule import QADataModule
    from isdg.features.graph_tokenizer import GraphTokenizer
    from isdg.graph.edge_types import EdgeType
    from isdg.lightning_modules.module import QAModule
    from isdg.models.reader import Reader
    from isdg.models.reader import Reader as load
    from isdg.models.stitching import stitch
    from isdg.nn.encoder import IsdgEncoder
    from isdg.parsing import Parser, parse_from_words

__all__ = [
    "Answer",
    "DocumentAnswer",
    "EdgeType",
    "EncoderConfig",
    "GraphTokenizer",
    "IsdgEncoder",
    "IsdgError",
    "Parse",
    "Parser",
    "QADataModule",
    "QAModule",
    "Reader",
    "load",
    "native_precision",
    "parse_from_words",
    "stitch",
]

_MODULES = {
    "EdgeType": "graph.edge_types",
    "EncoderConfig": "config",
    "GraphTokenizer": "features.graph_tokenizer",
    "IsdgEncoder": "nn.encoder",
    "Parser": "parsing",
    "QADataModule": "datamodules.datamodule",
    "QAModule": "lightning_modules.module",
    "Reader": "models.reader",
    "native_precision": "core.devices",
    "parse_from_words": "parsing",
    "stitch": "models.stitching",
}


def __getattr__(name: str) -> Any:
    """Import torch only once a model is wanted."""
    name = "Reader" if name == "load" else name
    if name not in _MODULES:
        raise AttributeError(f"module 'isdg' has no attribute {name!r}")
    return getattr(import_module(f"isdg.{_MODULES[name]}"), name)
