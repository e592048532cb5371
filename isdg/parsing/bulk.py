"""Parse many texts: each distinct one once, in batches, through the cache."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from isdg.core.batches import sized_batches
from isdg.core.errors import IsdgError
from isdg.core.progress import progress
from isdg.core.schema import Parse
from isdg.core.store import Store
from isdg.parsing.base import OTHER_PARSERS, Parser
from isdg.parsing.cache import decode, parse_cache, parse_key
from isdg.parsing.custom import checked_parses
from isdg.parsing.pieces import BATCH_CHARACTERS
from isdg.parsing.workers import parse_batches


def parse_texts(
    parser: Parser, texts: Sequence[str], lang: str, *, workers: int = 1
) -> list[Parse]:
    """One parse per text, in order. Equal texts share one `Parse`."""
    if not parser.cached:
        distinct = list(dict.fromkeys(texts))
        parses = dict(zip(distinct, checked_parses(parser, distinct, lang), strict=True))
        return [parses[text] for text in texts]
    cache = _cache(parser, lang)
    wanted = {parse_key(text): text for text in dict.fromkeys(texts)}
    parses = {wanted[key]: decode(record) for key, record in cache.read(wanted)}
    missing = [text for text in wanted.values() if text not in parses]
    for records in _parse_and_store(parser, missing, lang, cache, workers):
        parses.update((wanted[key], decode(record)) for key, record in records.items())
    return [parses[text] for text in texts]


def fill_cache(
    parser: Parser,
    texts: Sequence[str],
    lang: str,
    *,
    workers: int = 1,
    shard: tuple[int, int] = (0, 1),
) -> int:
    """Parse what the cache lacks of shard `i` of `n`, counted from 0; returns how many texts.

    A text's shard depends on the text alone, so machines need not agree on an order.
    """
    index, count = shard
    if not 0 <= index < count:
        raise IsdgError(f"there is no shard {index} of {count}. Shards are counted from 0.")
    cache = _cache(parser, lang)
    if not parser.cached:
        return 0
    keyed = ((parse_key(text), text) for text in dict.fromkeys(texts))
    missing = {key: text for key, text in keyed if int.from_bytes(key) % count == index}
    for key, _ in cache.read(list(missing)):
        del missing[key]
    return sum(map(len, _parse_and_store(parser, list(missing.values()), lang, cache, workers)))


def _cache(parser: Parser, lang: str) -> Store:
    return parse_cache(parser.identity(lang), "und" if parser.one_cache else lang)


def _parse_and_store(
    parser: Parser, texts: list[str], lang: str, cache: Store, workers: int
) -> Iterator[dict[bytes, bytes]]:
    """Yield each batch's records once they are on disk. Failures wait until the rest is done."""
    if not texts:
        return
    failures = []
    parsed = parse_batches(parser, _batches(texts), lang, workers)
    lengths = {parse_key(text): len(text) for text in texts}
    title = f"Parsing {len(texts):,} text{'s' * (len(texts) > 1)} ({lang})"
    with closing(parsed), progress(title, total=sum(lengths.values()), unit="characters") as done:
        for batch in parsed:
            cache.write(batch.records)
            done.update(sum(lengths[key] for key in batch.records))
            failures += batch.failures
            yield batch.records
            batch.records.clear()  # a pool holds on to its results until it ends
    if failures:
        raise IsdgError(
            f'the parser failed on {len(failures)} of {len(texts)} texts in "{lang}", such as '
            f"{failures[0]}. The other parses are kept; mend or remove what failed. {OTHER_PARSERS}"
        )


def _batches(texts: list[str]) -> list[list[str]]:
    """Texts of like length go together, which spares padding; the longest go first."""
    ordered = sorted(texts, key=lambda text: (-len(text), text))
    return list(sized_batches(ordered, len, BATCH_CHARACTERS))
