"""Read and check CoNLL-U files, and serve their trees as a parser."""

import re
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELD_PARSERS, DEFAULT_FIELDS, parse_line

from isdg.core.display import printable, quoted
from isdg.core.errors import IsdgError
from isdg.core.files import locate
from isdg.core.fingerprints import fingerprint
from isdg.core.reading import read_lines
from isdg.core.schema import Parse
from isdg.parsing.base import Parser
from isdg.parsing.trees import VERSION, Token, Word, build_parse, usable

# Unused columns are not parsed, so that a fault in them does no harm.
_FIELD_PARSERS = DEFAULT_FIELD_PARSERS | dict.fromkeys(("feats", "deps"), lambda *_: None)


class Entry(NamedTuple):
    """A token of the file, which is one word or the words of a multi-word token."""

    line: int
    form: str
    space_after: bool
    words: list[Word]


class Sentence(NamedTuple):
    path: Path
    text: str
    entries: list[Entry]
    opens_document: bool


class ConlluParser(Parser):
    """Looks each text up among the files' documents and sentences, ignoring white space."""

    cached = needs_language = False

    def __init__(self, path: str | Path) -> None:
        self._spec = f"conllu:{path}"
        self._path = locate(path)
        self._indexes: dict[str, dict[str, list[Sentence]]] = {}

    def identity(self, lang: str) -> str:
        return f"conllu/{VERSION}/{fingerprint(self._files(lang))}"

    def parse(self, texts: Sequence[str], lang: str) -> list[Parse]:
        files = {fingerprint([file]): file for file in self._files(lang)}
        return [_align(text, self._find(text, files)) for text in texts]

    def _files(self, lang: str) -> list[Path]:
        """Files named for the language (`de.conllu`, `test.de.conllu`) are searched first."""
        files = sorted(self._path.glob("*.conllu")) if self._path.is_dir() else [self._path]
        if not files or not self._path.exists():
            raise IsdgError(
                f"no CoNLL-U at {printable(self._path)}. After `conllu:`, name a file, or a folder "
                "of .conllu files."
            )
        return sorted(files, key=lambda file: lang not in re.split(r"[._-]", file.stem))

    def _find(self, text: str, files: dict[str, Path]) -> list[Sentence]:
        """`files` is keyed by each file's fingerprint, so an edited file is read again."""
        letters = _letters(text)
        if not letters:
            return []
        for key, file in files.items():
            if key not in self._indexes:
                self._indexes[key] = _index(file)
            if letters in self._indexes[key]:
                return self._indexes[key][letters]
        raise IsdgError(
            f"{printable(self._path)} has no parse of the text {quoted(text)}. Add it there after "
            "a `# newdoc` line, or choose a parser for new text, such as `stanza`."
        )


def read_document(path: str | Path) -> tuple[str, Parse]:
    """Return a treebank file as one text, with its sentences joined by spaces, and its parse."""
    sentences = list(read_sentences(locate(path)))
    if not sentences:
        raise IsdgError(
            f"{printable(path)} has no sentences. Name a CoNLL-U file with at least one."
        )
    text = " ".join(sentence.text for sentence in sentences)
    return text, _align(text, sentences)


def read_sentences(path: Path) -> Iterator[Sentence]:
    opens_document = False
    for filled, group in groupby(read_lines(path), key=lambda line: bool(line[1].strip())):
        if not filled:
            continue
        block = list(group)
        pairs = [line[1:].partition("=") for _, line in block if line.startswith("#")]
        comments = {key.strip(): value.strip() for key, _, value in pairs}
        opens_document |= bool(comments.keys() & {"newdoc", "newdoc id"})
        if rows := [(number, line) for number, line in block if not line.startswith("#")]:
            entries = _entries(path, rows)
            yield Sentence(path, comments.get("text") or _spell(entries), entries, opens_document)
            opens_document = False


def fault(path: Path, line: int, problem: str) -> IsdgError:
    cause = printable(f"{path}, line {line}: {problem}")
    return IsdgError(f"{cause}. Correct it, or parse the text again.")


def _spell(entries: list[Entry]) -> str:
    return "".join(entry.form + " " * entry.space_after for entry in entries).rstrip()


def _row(path: Path, number: int, line: str) -> dict[str, Any]:
    columns = line.count("\t") + 1
    if columns != len(DEFAULT_FIELDS):
        raise fault(path, number, f"expected 10 columns separated by tabs, found {columns}")
    try:
        row = parse_line(line.rstrip(" "), DEFAULT_FIELDS, _FIELD_PARSERS)
    except ParseException as error:
        raise fault(path, number, str(error).rstrip(".")) from error
    if row["id"] is None or not row["form"].strip():
        raise fault(path, number, "a word needs a number and a form")
    return row


def _entries(path: Path, lines: list[tuple[int, str]]) -> list[Entry]:
    entries: list[Entry] = []
    heads: list[tuple[int, int]] = []  # the line and the head of each word
    covered = 0  # the last word that belongs to a token seen so far
    for number, line in lines:
        row = _row(path, number, line)
        first, kind, last = row["id"] if isinstance(row["id"], tuple) else (row["id"], "", 0)
        if kind == ".":  # an empty node belongs to the enhanced graph only
            continue
        if first != len(heads) + 1 or (kind and first <= covered):
            problem = f"expected word {len(heads) + 1}, or a blank line before a new sentence"
            raise fault(path, number, problem)
        if first > covered:
            space_after = (row.get("misc") or {}).get("SpaceAfter") != "No"
            entries.append(Entry(number, row["form"], space_after, []))
            covered = max(first, last)
        if not kind:
            if row["head"] is None:
                raise fault(path, number, "the word has no head")
            entries[-1].words.append(Word(row["form"], row["upos"], row["head"], row["deprel"]))
            heads.append((number, row["head"]))
    if not heads or covered > len(heads):
        raise fault(path, lines[-1][0], f"the sentence ends before its word {len(heads) + 1}")
    _check_tree(path, heads)
    return entries


def _check_tree(path: Path, heads: list[tuple[int, int]]) -> None:
    for line, head in heads:
        if not 0 <= head <= len(heads):
            raise fault(path, line, f"head {head} is not in this sentence of {len(heads)} words")
    try:
        TopologicalSorter({word: [head] for word, (_, head) in enumerate(heads, 1)}).prepare()
    except CycleError as error:
        word = min(error.args[1])
        raise fault(path, heads[word - 1][0], f"the heads of word {word} form a cycle") from None


def _letters(text: str) -> str:
    return "".join(text.split())


def _index(path: Path) -> dict[str, list[Sentence]]:
    documents: list[list[Sentence]] = []
    for sentence in read_sentences(path):
        if sentence.opens_document or not documents:
            documents.append([])
        documents[-1].append(sentence)
    index: dict[str, list[Sentence]] = {}
    for group in documents + [[sentence] for document in documents for sentence in document]:
        index.setdefault(_letters("".join(sentence.text for sentence in group)), group)
    return index


def _align(text: str, sentences: list[Sentence]) -> Parse:
    """Lay the sentences' tokens over a text that differs from theirs in white space at most."""
    places = [index for index, character in enumerate(text) if not character.isspace()]
    result = []
    done = 0
    for sentence in sentences:
        tokens = []
        for entry, length in zip(sentence.entries, _lengths(sentence), strict=True):
            tokens.append(Token(places[done], places[done + length - 1] + 1, entry.words))
            done += length
        result.append(tokens)
    return build_parse(text, result)


def _lengths(sentence: Sentence) -> list[int]:
    """Count the characters of the sentence that each token covers, without white space."""
    rest = sentence.text.strip()
    lengths = []
    for number, entry in enumerate(sentence.entries, 1):
        form = _letters(entry.form)
        if not rest.startswith(form) and not usable(form):
            form = _stand_in(rest, [after.form for after in sentence.entries[number : number + 1]])
        surface = form
        if not rest.startswith(form):  # the text may have white space within the word
            spaced = re.match(r"\s*".join(map(re.escape, form)), rest)
            surface = spaced[0] if spaced else ""
        if not surface:
            problem = f"the form {quoted(entry.form)} is not next in `# text`, at {quoted(rest)}"
            raise fault(sentence.path, entry.line, problem)
        lengths.append(len(form))
        rest = rest[len(surface) :].lstrip()
    if rest:
        problem = f"the sentence ends here, but its `# text` goes on with {quoted(rest)}"
        raise fault(sentence.path, sentence.entries[-1].line, problem)
    return lengths


def _stand_in(rest: str, following: list[str]) -> str:
    """A placeholder such as `<UNK>` covers the text up to white space or the following form."""
    stops = "|".join([r"\s", "$", *map(re.escape, following)])
    match = re.match(rf"\S+?(?={stops})", rest)
    return match[0] if match else ""
