"""From any parser's tokens and words to a `Parse`: labels, character ranges, sentence bounds."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from isdg.core.schema import UD_RELATIONS, UPOS, Parse

# Part of every parser's identity. Raise it when a change in this package alters any parse.
VERSION = 2

# A graph parser's cost grows at least with the square of a sentence's length.
MAX_SENTENCE_TOKENS = 150

UPOS_INDEX = {tag: index for index, tag in enumerate(UPOS)}
RELATION_INDEX = {relation: index for index, relation in enumerate(UD_RELATIONS)}


class Word(NamedTuple):
    """A syntactic word. `head` counts from 1 within its sentence; 0 marks a root."""

    form: str
    upos: str
    head: int
    relation: str


class Token(NamedTuple):
    """A stretch of text, and the words that it stands for."""

    start: int
    end: int
    words: Sequence[Word]


def build_parse(text: str, sentences: Iterable[Sequence[Token]]) -> Parse:
    forms: list[str] = []
    rows: list[tuple[int, ...]] = []
    unknown = 0
    for number, sentence in enumerate(sentences):
        first = len(rows)
        for token in sentence:
            for word, (form, start, end) in zip(token.words, place(text, token), strict=True):
                relation = word.relation.partition(":")[0].lower()
                unknown += relation not in RELATION_INDEX
                label = RELATION_INDEX.get(relation, RELATION_INDEX["dep"])
                upos = UPOS_INDEX.get(word.upos, UPOS_INDEX["X"])
                head = first + word.head - 1 if word.head else -1
                forms.append(form)
                rows.append((start, end, upos, head, label, number))
    columns = np.array(rows, dtype=np.int32).reshape(-1, 6).T.copy()
    starts, ends, tags, heads, relations, numbers = columns
    return Parse(tuple(forms), starts, ends, tags, heads, relations, numbers, unknown)


def joined(pieces: Iterable[tuple[int, Parse]]) -> Parse:
    """One parse from those of a text's pieces, each with the character at which it starts."""
    forms: list[str] = []
    shared: dict[str, str] = {}  # a form that recurs is held once
    blocks = [np.empty((6, 0), np.int32)]
    sentences = unknown = 0
    for start, piece in pieces:
        heads = np.where(piece.heads < 0, -1, piece.heads + len(forms))
        ranges = (piece.starts + start, piece.ends + start)
        columns = (*ranges, piece.upos, heads, piece.relations, piece.sentences + sentences)
        blocks.append(np.array(columns, np.int32))
        forms += map(shared.setdefault, piece.forms, piece.forms)
        sentences += int(piece.sentences.max(initial=-1)) + 1
        unknown += piece.unknown_relations
    starts, ends, upos, heads, relations, numbers = np.concatenate(blocks, axis=1)
    return Parse(tuple(forms), starts, ends, upos, heads, relations, numbers, unknown)


def bounded(start: int, end: int) -> list[tuple[int, int]]:
    """Cut a sentence's range of tokens into the fewest even parts that are short enough."""
    parts = -(-(end - start) // MAX_SENTENCE_TOKENS)
    cuts = [start + (end - start) * part // parts for part in range(parts)]
    return list(pairwise([*cuts, end]))


def usable(form: str) -> bool:
    """Whether a form is more than a parser's placeholder."""
    return form.strip() not in ("", "_") and "<UNK>" not in form


def place(text: str, token: Token) -> list[tuple[str, int, int]]:
    """Each word's form and range: its own part of a token that the words spell, else all of it."""
    surface = text[token.start : token.end]
    if len(token.words) == 1:
        return [(surface, token.start, token.end)]
    forms = [word.form for word in token.words]
    spelled = "".join(forms)
    if all(forms) and len(spelled) == len(surface) and spelled.lower() == surface.lower():
        cuts = accumulate(map(len, forms), initial=token.start)
        return [(text[start:end], start, end) for start, end in pairwise(cuts)]
    return [(form if usable(form) else surface, token.start, token.end) for form in forms]
