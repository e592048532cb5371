"""Turn a treebank into running text, so that the parser trains on the input that it will get."""

import random
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from isdg.core.display import quoted
from isdg.parsing.conllu import Entry, fault, read_sentences
from isdg.parsing.trees import RELATION_INDEX, UPOS_INDEX, Token

_MOST_SENTENCES = 5


class Passage(NamedTuple):
    """A few consecutive sentences."""

    text: str
    sentences: list[list[Token]]


def read_passages(path: Path) -> Iterator[Passage]:
    """A file gives the same passages every time."""
    sizes = random.Random(0)
    sentences = (sentence.entries for sentence in read_sentences(path))
    while group := list(islice(sentences, sizes.randint(1, _MOST_SENTENCES))):
        for entry in chain.from_iterable(group):
            _check_labels(path, entry)
        yield _passage(group)


def _check_labels(path: Path, entry: Entry) -> None:
    """Refuse labels outside UD, which would all be learnt as X and `dep`."""
    for word in entry.words:
        if word.upos not in UPOS_INDEX:
            problem = f"{quoted(word.upos)} is not a tag"
        elif word.relation.partition(":")[0].lower() not in RELATION_INDEX:
            problem = f"{quoted(word.relation)} is not a relation"
        else:
            continue
        raise fault(path, entry.line, f"{problem} of Universal Dependencies 2")


def _passage(sentences: Sequence[Sequence[Entry]]) -> Passage:
    text = ""
    placed: list[list[Token]] = []
    for entries in sentences:
        placed.append([])
        for entry in entries:
            placed[-1].append(Token(len(text), len(text) + len(entry.form), entry.words))
            text += entry.form + " " * entry.space_after
        # Some treebanks mark every sentence's end as unspaced; only Chinese and Japanese are.
        if not text.endswith(" ") and unicodedata.east_asian_width(text[-1]) not in "WF":
            text += " "
    return Passage(text.rstrip(), placed)


def as_slices(text: str, sentence: Sequence[Token]) -> list[Token]:
    """Rewrite a sentence with one word a token, since the parser's words are slices of the text.

    A multi-word token is cut where it spells a word at either end: `del` (de el) becomes `de` and
    `l`. Words that stay together, as in `im` (in dem), count as the one nearest the root.
    """
    words = [word for token in sentence for word in token.words]
    slices: list[tuple[int, int, range]] = []  # each with the numbers of its words
    for token in sentence:
        slices += _cut(text, token, slices[-1][2].stop if slices else 1)
    holder = {0: 0} | {word: row for row, (*_, own) in enumerate(slices, 1) for word in own}

    def depth(number: int) -> int:
        steps = 0
        while number := words[number - 1].head:
            steps += 1
        return steps

    tops = (words[min(own, key=depth) - 1] for *_, own in slices)
    return [
        Token(start, end, [top._replace(head=holder[top.head])])
        for (start, end, _), top in zip(slices, tops, strict=True)
    ]


def _cut(text: str, token: Token, number: int) -> list[tuple[int, int, range]]:
    """Return a token's slices with their words' numbers, which begin at `number`."""
    start, end, words = token
    if len(words) > 1:
        surface = text[start:end].lower()
        first, last = words[0].form.lower(), words[-1].form.lower()
        if len(first) < end - start and surface.startswith(first):
            cut = start + len(first)
            rest = _cut(text, Token(cut, end, words[1:]), number + 1)
            return [(start, cut, range(number, number + 1)), *rest]
        if len(last) < end - start and surface.endswith(last):
            cut, after = end - len(last), number + len(words)
            rest = _cut(text, Token(start, cut, words[:-1]), number)
            return [*rest, (cut, end, range(after - 1, after))]
    return [(start, end, range(number, number + len(words)))]
