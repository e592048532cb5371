"""Parse many texts through the parse cache, each distinct text once.

Each parser identity and language has a `Store` in `parses/v1/`, keyed by `parse_key`. A record is
the zlib of: words (u32), unknown relations (u32), the columns starts, ends, upos, heads, relations
and sentences (i32 each), and the forms as a JSON list. All numbers are little-endian. Every later
release must go on reading this format.
"""

import json
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from isdg.core.batches import sized_batches
from isdg.core.errors import IsdgError
from isdg.core.progress import progress
from isdg.core.schema import Parse
from isdg.core.store import Store, text_key
from isdg.core.words.sentences import heading_ends
from isdg.parsing.base import OTHER_PARSERS, Parser
from isdg.parsing.custom import checked_parses
from isdg.parsing.pieces import BATCH_CHARACTERS
from isdg.parsing.workers import parse_batches

_COUNTS = struct.Struct("<II")


def parse_texts(
    parser: Parser, texts: Sequence[str], lang: str, *, workers: int = 1
) -> list[Parse]:
    """Return one parse per text, in order. Equal texts share one `Parse`."""
    distinct = list(dict.fromkeys(texts))
    if parser.cached:
        cache = parse_cache(parser, lang)
        wanted = {parse_key(text): text for text in distinct}
        parses = {wanted[key]: _decode(record) for key, record in cache.read(wanted)}
        missing = [text for text in distinct if text not in parses]
        for batch in _parse_and_store(parser, missing, lang, cache, workers):
            parses |= batch
    else:
        parses = checked_parses(parser, distinct, lang)
    return [parses[text] for text in texts]


def fill_cache(
    parser: Parser,
    texts: Sequence[str],
    lang: str,
    *,
    workers: int = 1,
    shard: tuple[int, int] = (0, 1),
) -> int:
    """Parse the uncached texts of shard `i` of `n`, counted from 0, and return their number.

    A text's shard depends on the text alone, so machines need not agree on an order.
    """
    index, count = shard
    if not 0 <= index < count:
        raise IsdgError(f"there is no shard {index} of {count}. Shards are counted from 0.")
    cache = parse_cache(parser, lang)
    if not parser.cached:
        return 0
    keyed = ((parse_key(text), text) for text in dict.fromkeys(texts))
    missing = {key: text for key, text in keyed if int.from_bytes(key) % count == index}
    for key, _ in cache.read(list(missing)):
        del missing[key]
    return sum(map(len, _parse_and_store(parser, list(missing.values()), lang, cache, workers)))


def parse_cache(parser: Parser, lang: str) -> Store:
    return Store("parses/v1", f"{parser.identity(lang)}\n{'und' if parser.one_cache else lang}")


def parse_key(text: str) -> bytes:
    """A text is cut after each heading before it is parsed, so its key includes those cuts."""
    cuts = list(heading_ends(text))
    return text_key(f"{text}\0{cuts}" if cuts else text)


def _parse_and_store(
    parser: Parser, texts: list[str], lang: str, cache: Store, workers: int
) -> Iterator[dict[str, Parse]]:
    """Yield each batch's parses once they are on disk. Failures are raised after the last batch."""
    if not texts:
        return
    ordered = sorted(texts, key=lambda text: (-len(text), text))  # like lengths need less padding
    batches = list(sized_batches(ordered, len, BATCH_CHARACTERS))
    failures = []
    title = f"Parsing {len(texts):,} text{'s' * (len(texts) > 1)} ({lang})"
    bar = progress(title, total=sum(map(len, texts)), unit="characters")
    with closing(parse_batches(parser, batches, lang, workers)) as results, bar:
        for parses, failed in results:
            cache.write({parse_key(text): _encode(parse) for text, parse in parses.items()})
            bar.update(sum(map(len, parses)))
            failures += failed
            yield parses
            parses.clear()  # a pool holds on to its results until it ends
    if failures:
        raise IsdgError(
            f'the parser failed on {len(failures)} of {len(texts)} texts in "{lang}", such as '
            f"{failures[0]}. The other parses are kept; mend or remove what failed. {OTHER_PARSERS}"
        )


def _encode(parse: Parse) -> bytes:
    columns = (parse.starts, parse.ends, parse.upos, parse.heads, parse.relations, parse.sentences)
    counts = _COUNTS.pack(len(parse.forms), parse.unknown_relations)
    numbers = np.array(columns, dtype="<i4").tobytes()
    return zlib.compress(counts + numbers + json.dumps(parse.forms).encode(), level=1)


def _decode(record: bytes) -> Parse:
    data = zlib.decompress(record)
    words, unknown = _COUNTS.unpack_from(data)
    numbers = np.frombuffer(data, "<i4", 6 * words, _COUNTS.size).astype(np.int32)
    starts, ends, upos, heads, relations, sentences = numbers.reshape(6, words)
    forms = tuple(json.loads(data[_COUNTS.size + numbers.nbytes :]))
    return Parse(forms, starts, ends, upos, heads, relations, sentences, unknown)
