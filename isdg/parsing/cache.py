"""Format 1 of the parse cache. Every later release must go on reading it.

Each parser identity and language has a `Store` in `parses/v1/`, keyed by `parse_key`. A record is
the zlib of: words (u32), unknown relations (u32), the columns starts, ends, upos, heads, relations
and sentences (i32 each), and the forms as a JSON list. All numbers are little-endian.
"""

import json
import struct
import zlib

import numpy as np

from isdg.core.schema import Parse
from isdg.core.store import Store, text_key
from isdg.core.words.sentences import heading_ends

_COUNTS = struct.Struct("<II")


def parse_cache(identity: str, lang: str) -> Store:
    return Store("parses/v1", f"{identity}\n{lang}")


def parse_key(text: str) -> bytes:
    """A text with headings is parsed in parts. Its key says where, so no other parse is served."""
    cuts = list(heading_ends(text))
    return text_key(f"{text}\0{cuts}" if cuts else text)


def encode(parse: Parse) -> bytes:
    columns = (parse.starts, parse.ends, parse.upos, parse.heads, parse.relations, parse.sentences)
    counts = _COUNTS.pack(len(parse.forms), parse.unknown_relations)
    numbers = np.array(columns, dtype="<i4").tobytes()
    return zlib.compress(counts + numbers + json.dumps(parse.forms).encode(), level=1)


def decode(record: bytes) -> Parse:
    data = zlib.decompress(record)
    words, unknown = _COUNTS.unpack_from(data)
    numbers = np.frombuffer(data, "<i4", 6 * words, _COUNTS.size).astype(np.int32)
    starts, ends, upos, heads, relations, sentences = numbers.reshape(6, words)
    forms = tuple(json.loads(data[_COUNTS.size + numbers.nbytes :]))
    return Parse(forms, starts, ends, upos, heads, relations, sentences, unknown)
