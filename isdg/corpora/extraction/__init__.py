"""The plain text of PDF, Word, HTML and Markdown files, cached by their contents.

A blank line stands between paragraphs and between a table's rows. Word and Markdown files are
converted to HTML first.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from isdg.core.errors import IsdgError
from isdg.core.store import Store, unpack_json

FORMAT = 5  # raise it whenever the same file would give another text


class Extracted(NamedTuple):
    """A file's text.

    pages:   where each page starts in the text
    scans:   the numbers of the pages that show a picture and have no text inside their margins
    garbled: the numbers of the pages whose text could not all be recovered
    """

    text: str
    pages: Sequence[int] = ()
    scans: Sequence[int] = ()
    garbled: Sequence[int] = ()


def _reader(module: str) -> Callable[[bytes], Extracted]:
    """The `read` of a module, which is imported with its libraries only when a file needs it."""
    return lambda data: import_module(f"{__name__}.{module}").read(data)


EXTRACTORS = {
    ".pdf": _reader("pdf"),
    ".docx": _reader("word"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _reader("html")),
    **dict.fromkeys((".md", ".markdown"), _reader("markdown")),
}


def extract(data: bytes, suffix: str) -> Extracted:
    """The text of a file's contents, `data`. `suffix` is one of EXTRACTORS."""
    store, key = Store("documents", f"{FORMAT} {suffix}"), hashlib.sha256(data).digest()[:16]
    for _, record in store.read([key]):
        return Extracted(*unpack_json(record))
    extracted = EXTRACTORS[suffix](data)
    with suppress(IsdgError):  # a cache that cannot be written costs only time
        store.write({key: zlib.compress(json.dumps(extracted).encode())})
    return extracted
