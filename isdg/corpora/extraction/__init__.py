"""The plain text of PDF, Word, HTML and Markdown files, cached by their contents."""

import hashlib
import json
import zlib
from collections.abc import Callable
from contextlib import suppress

from isdg.core.errors import IsdgError
from isdg.core.store import Store, unpack_json
from isdg.corpora.extraction.markup import docx_text, html_text, markdown_text
from isdg.corpora.extraction.pdf import Extracted, pdf_text

FORMAT = 3  # raise it whenever the same file would give another text

EXTRACTORS: dict[str, Callable[[bytes], Extracted]] = {
    ".pdf": pdf_text,
    ".docx": lambda data: Extracted(docx_text(data)),
    **dict.fromkeys((".html", ".htm", ".xhtml"), lambda data: Extracted(html_text(data))),
    **dict.fromkeys((".md", ".markdown"), lambda data: Extracted(markdown_text(data))),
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
