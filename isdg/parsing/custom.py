"""Support a user's own `Parser`: make a `Parse` from words, and check what the parser returns."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.schema import UD_RELATIONS, UPOS, Parse
from isdg.parsing.base import Parser
from isdg.parsing.trees import Token, Word, build_parse, tops

_COLUMNS = ("starts", "ends", "upos", "heads", "relations", "sentences")
_ONE_CALL_AT_A_TIME = threading.RLock()


def parse_from_words(text: str, sentences: Iterable[Iterable[tuple[str, str, int, str]]]) -> Parse:
    """Make a parse from each sentence's words, which must spell the text's letters and digits.

    A word is `(form, upos, head, relation)`, as in CoNLL-U: `head` counts from 1 within the
    sentence, and is 0 for the root.
    """
    placed: list[list[Token]] = []
    end = 0
    for sentence in filter(None, map(list, sentences)):
        placed.append([])
        for word in map(Word._make, sentence):
            start = text.find(word.form, end) if word.form.strip() else -1
            if start < 0 or any(map(str.isalnum, text[end:start])):
                raise IsdgError(
                    f"the word {quoted(word.form)} is not next in the text, at "
                    f"{quoted(text[end:])}. Give every word as the text spells it."
                )
            if not 0 <= word.head <= len(sentence):
                raise IsdgError(
                    f"the word {quoted(word.form)} has head {word.head}, in a sentence of "
                    f"{len(sentence)} words. Count heads from 1 in each sentence; 0 is the root."
                )
            end = start + len(word.form)
            placed[-1].append(Token(start, end, [word]))
    if any(map(str.isalnum, text[end:])):
        raise IsdgError(f"the words end before the text, at {quoted(text[end:])}. Give them all.")
    return build_parse(text, placed)


def checked_parses(parser: Parser, texts: Sequence[str], lang: str) -> dict[str, Parse]:
    """Return each text's parse. A user's parser runs under a lock, and its parses are checked."""
    if parser.spec:
        return dict(zip(texts, parser.parse(texts, lang), strict=True))
    with _ONE_CALL_AT_A_TIME:
        found = parser.parse(texts, lang)
        parses = list(found) if isinstance(found, Iterable) else None
    method = f"{type(parser).__name__}.parse"
    if parses is None or len(parses) != len(texts):
        raise IsdgError(f"{method} must return a list with one `Parse` for each text.")
    for text, parse in zip(texts, parses, strict=True):
        if fault := _fault(text, parse):
            raise IsdgError(
                f"{method} returned a faulty parse of {quoted(text)}: {fault}. Correct the parser; "
                "`isdg.parsing.parse_from_words` makes a `Parse` from words, tags and heads."
            )
    return dict(zip(texts, map(_with_standard_types, parses), strict=True))


def _with_standard_types(parse: Parse) -> Parse:
    columns = {name: np.asarray(getattr(parse, name), np.int32) for name in _COLUMNS}
    return replace(parse, forms=tuple(parse.forms), **columns)  # type: ignore[arg-type]


def _fault(text: str, parse: object) -> str | None:
    if not isinstance(parse, Parse):
        return f"it is a {type(parse).__name__}, not a `Parse`"
    if not all(isinstance(form, str) and form for form in parse.forms):
        return "every form must be a string that is not empty"
    words = len(parse.forms)
    columns = [np.asarray(getattr(parse, name)) for name in _COLUMNS]
    for name, column in zip(_COLUMNS, columns, strict=True):
        if column.shape != (words,) or (words and column.dtype.kind not in "iu"):
            return f"`{name}` must hold an integer for each of the {words} forms"
    starts, ends, upos, heads, relations, sentences = np.array(columns, np.int64)
    rows, steps = np.arange(words), np.diff(sentences, prepend=-1)
    above = np.where((heads >= 0) & (heads < words), heads, rows)
    faults = {
        "has an empty range, or one outside the text": (
            (starts < 0) | (starts >= ends) | (ends > len(text))
        ),
        "lies before the word that it follows": (
            (np.diff(starts, prepend=0) < 0) | (np.diff(ends, prepend=0) < 0)
        ),
        "has a tag that is no index into UPOS": (upos < 0) | (upos >= len(UPOS)),
        "has a relation that is no index into UD_RELATIONS": (
            (relations < 0) | (relations >= len(UD_RELATIONS))
        ),
        "has a sentence number out of the order 0, 1, 2...": (
            (sentences < 0) | (steps < 0) | (steps > 1)
        ),
        "has a head that is neither -1 nor a row of its sentence": (
            (heads < -1) | (heads >= words) | (sentences[above] != sentences)
        ),
        "has heads that lead into a cycle, not to a root": heads[tops(above)] != -1,
    }
    for fault, wrong in faults.items():
        if wrong.any():
            return f"word {wrong.argmax()}, {quoted(parse.forms[wrong.argmax()])}, {fault}"
    return None
