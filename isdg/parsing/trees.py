"""Build a `Parse` from any parser's tokens and words, and decode arc scores into a tree."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isdg.core.schema import UD_RELATIONS, UPOS, Parse

# Every parser's identity includes this. Raise it when a change in this package alters any parse.
VERSION = 1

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
    """Join the parses of a text's pieces. Each comes with the offset at which its piece starts."""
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
    """Whether a form is a real word, and not a parser's placeholder."""
    return form.strip() not in ("", "_") and "<UNK>" not in form


def place(text: str, token: Token) -> list[tuple[str, int, int]]:
    """Return each word's form and range. Words that do not spell their token take all its range."""
    surface = text[token.start : token.end]
    if len(token.words) == 1:
        return [(surface, token.start, token.end)]
    forms = [word.form for word in token.words]
    spelled = "".join(forms)
    if all(forms) and len(spelled) == len(surface) and spelled.lower() == surface.lower():
        cuts = accumulate(map(len, forms), initial=token.start)
        return [(text[start:end], start, end) for start, end in pairwise(cuts)]
    return [(form if usable(form) else surface, token.start, token.end) for form in forms]


def tops(heads: NDArray[Any]) -> NDArray[Any]:
    """Follow heads from each word to its root, or into a cycle. A root is its own head here.

    heads, returns: (words,)
    """
    for _ in range(len(heads).bit_length()):  # each round doubles the steps taken
        heads = heads[heads]
    return heads


def best_tree(scores: NDArray[Any]) -> NDArray[Any]:
    """Find the best tree with one root, as Stanza's decoder does, but sooner.

    Stanza penalises root arcs so heavily that its search contracts the whole sentence in Python.
    The best tree without that penalty nearly always has one root, and is then the answer.

    scores:  (words + 1, words + 1) dependents by heads, with the root at 0
    returns: (words + 1,) heads
    """
    from stanza.models.common.chuliu_edmonds import chuliu_edmonds, chuliu_edmonds_one_root

    heads = np.where(np.eye(len(scores)), -np.inf, scores).argmax(1)
    heads[0] = 0
    if tops(heads).any():  # some word does not reach the root
        heads = chuliu_edmonds(scores.astype(np.float64))
    return heads if np.count_nonzero(heads[1:] == 0) == 1 else chuliu_edmonds_one_root(scores)
