"""Cut texts into subtokens that know their characters and their word."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import regex
from tokenizers import Encoding, Tokenizer
from transformers import PreTrainedTokenizerBase

from isdg.core.batches import sized_batches
from isdg.core.digests import digest
from isdg.core.schema import Parse
from isdg.graph.nodes import Ints, Records, loose_nodes, tree_nodes, words_by_overlap

_GRAPHEME = regex.compile(r"\X")
_CHARACTERS_AT_ONCE = 50_000  # the tokeniser takes about 500 bytes for each
_CUTS = [
    regex.compile(f"(?r){place}")
    for place in (r"(?<=\S)(?=\s)", r"(?<=\p{P})(?!\p{M})", r"(?!\p{M})")
]
"""A longer text is cut at these places, best first. A cut before a space changes no subtoken."""
_BLANK_PIECES = ("▁", "Ġ")
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])  # none lies above U+3000


class Subtokens(NamedTuple):
    """A text's subtokens. One that owns no character has an empty range."""

    ids: Ints  # (subtokens,)
    starts: Ints  # (subtokens,)
    ends: Ints  # (subtokens,)
    nodes: Records | None  # (subtokens,) of NODE, or None without a parse
    entities: Ints | None = None  # (subtokens,) tags, or None for a model that reads none


class Subtokenizer:
    """A Hugging Face tokeniser with exact offsets, which never reads text as a special token."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._backend = _sharing_vocabulary(tokenizer.backend_tokenizer)
        self._backend.encode_special_tokens = True
        self._unknown = tokenizer.unk_token_id
        self._special = frozenset(tokenizer.all_special_ids) - {self._unknown}
        self._blank = np.zeros(len(tokenizer) + 1, dtype=bool)
        self._blank[[self._backend.token_to_id(piece) or -1 for piece in _BLANK_PIECES]] = True

    def identity(self) -> str:
        """Digest everything that decides how text is cut."""
        return digest(json.loads(self._backend.to_str()))

    def native(self, texts: Sequence[str], parses: Sequence[Parse | None]) -> list[Subtokens]:
        """Tokenise the raw texts, and give each piece to the word that it overlaps most."""
        results = []
        for (ids, starts, ends), parse in zip(self._encode(texts), parses, strict=True):
            if parse is None:
                nodes = None
            elif parse.forms:
                nodes = tree_nodes(parse, words_by_overlap(parse, starts, ends))
            else:
                nodes = loose_nodes(len(ids))
            results.append(Subtokens(ids, starts, ends, nodes))
        return results

    def words(self, texts: Sequence[str], parses: Sequence[Parse]) -> list[Subtokens]:
        """Tokenise each word's form alone. A form that is not in the text takes its whole range."""
        forms = list(dict.fromkeys(chain.from_iterable(parse.forms for parse in parses)))
        row_of = {form: row for row, form in enumerate(forms)}
        table, sizes = self._encode_flat(forms)
        begins = sizes.cumsum() - sizes

        results = []
        for text, parse in zip(texts, parses, strict=True):
            rows = np.array([row_of[form] for form in parse.forms], dtype=np.int64)
            counts = sizes[rows]
            words = np.repeat(np.arange(len(rows)), counts)
            picks = np.arange(len(words)) + (begins[rows] - counts.cumsum() + counts)[words]
            ids, starts, ends = table[:, picks]
            ranges = zip(parse.forms, parse.starts.tolist(), parse.ends.tolist(), strict=True)
            spelled = np.array([form == text[a:b] for form, a, b in ranges], dtype=bool)[words]
            whole = np.where(starts < ends, parse.ends[words], parse.starts[words])
            ends = np.where(spelled, ends + parse.starts[words], whole)
            starts = starts * spelled + parse.starts[words]
            results.append(Subtokens(ids, starts, ends, tree_nodes(parse, words)))
        return results

    def unknown(self, count: int) -> Subtokens:
        """Make `count` unknown tokens, which own no characters."""
        piece = min(self._special) if self._unknown is None else self._unknown
        return Subtokens(np.full(count, piece), np.zeros(count, int), np.zeros(count, int), None)

    def bare_ids(self, texts: Sequence[str]) -> dict[str, Ints]:
        """Return the ids of each text, without the pieces that only stand for a space."""
        pieces = zip(texts, self._encode(texts), strict=True)
        return {text: ids[~self._blank[ids]] for text, (ids, _, _) in pieces}

    def _encode(self, texts: Sequence[str]) -> list[Ints]:
        """Return each text's ids, starts and ends: (3, subtokens)."""
        parts: list[list[Ints]] = [[] for _ in texts]
        pieces = ((i, *piece) for i, text in enumerate(texts) for piece in _pieces(text))
        for batch in sized_batches(pieces, lambda piece: len(piece[2]), _CHARACTERS_AT_ONCE):
            table, sizes = self._encode_flat([piece for _, _, piece in batch])
            table[1:] += np.repeat([start for _, start, _ in batch], sizes)
            for (i, _, _), part in zip(batch, np.split(table, sizes.cumsum()[:-1], 1), strict=True):
                parts[i].append(part)
        return [own[0] if len(own) == 1 else np.hstack(own) for own in parts]

    def _encode_flat(self, texts: Sequence[str]) -> tuple[Ints, Ints]:
        """Return all texts' ids, starts and ends, (3, subtokens), and their sizes, (texts,)."""
        encodings = self._backend.encode_batch(list(texts), add_special_tokens=False)
        pieces = [self._as_text(*pair) for pair in zip(texts, encodings, strict=True)]
        sizes = np.array([len(ids) for ids, _ in pieces], dtype=np.int64)
        ids = np.fromiter(chain.from_iterable(ids for ids, _ in pieces), np.int64)
        ranges = chain.from_iterable(chain.from_iterable(ranges for _, ranges in pieces))

        # Mend the offsets of all texts at once, as ranges in one long text.
        lengths = np.array([len(text) + 1 for text in texts], dtype=np.int64)
        shift = np.repeat(lengths.cumsum() - lengths, sizes)
        starts, ends = np.fromiter(ranges, np.int64).reshape(-1, 2).T + shift
        _mend_ranges("\n".join([*texts, ""]), starts, ends, self._blank[ids])
        return np.stack([ids, starts - shift, ends - shift]), sizes

    def _as_text(self, text: str, encoding: Encoding) -> tuple[list[int], list[tuple[int, int]]]:
        """Spell out what was read as a special token: `</s>` is in a unigram vocabulary too."""
        ids, ranges = encoding.ids, encoding.offsets
        if self._special.isdisjoint(ids):
            return ids, ranges
        pieces: list[tuple[Any, tuple[int, int]]] = []
        for piece, (start, end) in zip(ids, ranges, strict=True):
            if piece not in self._special:
                pieces.append((piece, (start, end)))
                continue
            for at in range(start, end):
                letter = self._backend.token_to_id(text[at])
                usable = letter is not None and letter not in self._special
                pieces.append((letter if usable else self._unknown, (at, at + 1)))
        return [piece for piece, _ in pieces], [span for _, span in pieces]


def _sharing_vocabulary(theirs: Tokenizer) -> Tokenizer:
    """Make a tokeniser without padding or truncation on the same model. A copy takes seconds."""
    ours = Tokenizer(theirs.model)
    for step in ("normalizer", "pre_tokenizer", "post_processor", "decoder"):
        if (given := getattr(theirs, step)) is not None:
            setattr(ours, step, given)
    ours.add_tokens([token for _, token in sorted(theirs.get_added_tokens_decoder().items())])
    return ours


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Cut a text into pieces of bounded length, and yield each with its offset."""
    start = 0
    while len(text) - start > _CHARACTERS_AT_ONCE:
        limit = start + _CHARACTERS_AT_ONCE
        places = (cut.search(text, (start + limit) // 2, limit) for cut in _CUTS)
        stop = next((place.start() for place in places if place), limit)
        yield start, text[start:stop]
        start = stop
    yield start, text[start:]


def _mend_ranges(text: str, starts: Ints, ends: Ints, blank: np.ndarray) -> None:
    """Take white space off each range, and add the combining marks left out of it, in place.

    text:                ends in white space
    starts, ends, blank: (subtokens,) `blank` marks pieces that only stand for a space
    """
    codes = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
    space = _IS_SPACE[np.minimum(codes, len(_IS_SPACE) - 1)]
    while (padded := (starts < ends) & space[starts]).any():
        starts += padded
    while (padded := (starts < ends) & space[ends - 1]).any():
        ends -= padded
    ends[blank] = starts[blank]

    following = np.append(starts[1:], len(text))
    for i in np.flatnonzero((starts < ends) & (ends < following) & ~space[ends]):
        if grapheme := _GRAPHEME.match(text, int(ends[i]) - 1):
            ends[i] = min(grapheme.end(), following[i])
