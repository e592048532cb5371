"""Selecting the paragraphs of a question that are read, and keeping them in the cache."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

from isdg.core.files import atomic
from isdg.core.schema import Example, Gold
from isdg.core.words.answers import find_answers
from isdg.retrieval import RankerName, select
from isdg.retrieval.embedding import DEFAULT_MODEL, shared_embedder
from isdg.retrieval.rankers import shares_language

FORMAT = 2
"""Every cache key includes this. Raise it whenever the same file would give other paragraphs."""


@dataclass(frozen=True)
class Selection:
    """Which paragraphs of a question to read, and what counts as a gold span in them.

    ranker:  None reads every context whole, and `auto` chooses by each question's languages
    distant: whether every occurrence of an answer is gold
    """

    ranker: RankerName | Literal["auto"] | None = None
    paragraphs: int = 5
    words: int = 400
    distant: bool = False
    embedding_model: str = DEFAULT_MODEL
    query_prompt: str | None = None
    document_prompt: str | None = None

    def for_documents(self) -> "Selection":
        """Retrieved documents are too long to read whole, and their answers have no positions."""
        return replace(self, ranker=self.ranker or "auto", distant=True)

    def __call__(self, example: Example) -> Example:
        if ranker := self.ranker:
            if ranker == "auto":
                ranker = "linear" if shares_language(example) else "hybrid"
            embedder = shared_embedder(
                self.embedding_model,
                query_prompt=self.query_prompt,
                document_prompt=self.document_prompt,
                store_questions=True,
            )
            example = select(
                example, ranker, keep=self.paragraphs, words=self.words, embedder=embedder
            )
        if not self.distant:
            return example
        aliases = [gold.text for gold in example.answers]
        occurrences = [
            Gold(text[start:end], start, number)
            for number, text in enumerate(example.contexts)
            for start, end in find_answers(text, aliases, example.lang)
        ]
        # `find_answers` misses an answer that is marked inside a word, which is gold too.
        marked = [gold for gold in example.answers if gold.start is not None]
        return replace(example, occurrences=tuple(dict.fromkeys(marked + occurrences)))


class ExampleStore(Sequence[Example]):
    """Examples that are read from a file on demand, so that a large set takes no memory.

    The file has an example on each line, and then a checksum. `places` are the lines' offsets.
    """

    def __init__(self, path: Path, places: Sequence[int]) -> None:
        self.path, self.places = path, places

    @classmethod
    def open(cls, path: Path) -> "ExampleStore | None":
        """Return None if the file is missing or damaged."""
        places: list[int] = []
        place = checksum = 0
        with suppress(FileNotFoundError), path.open("rb") as file:
            for line in file:
                if line == b"%d" % checksum:
                    return cls(path, places)
                places.append(place)
                place, checksum = place + len(line), zlib.crc32(line, checksum)
        return None

    @classmethod
    def write(cls, path: Path, examples: Iterable[Example]) -> "ExampleStore":
        places, checksum = [], 0
        with atomic(path) as scratch, scratch.open("wb") as file:
            for example in examples:
                line = json.dumps(astuple(example), ensure_ascii=False).encode() + b"\n"
                places.append(file.tell())
                file.write(line)
                checksum = zlib.crc32(line, checksum)
            file.write(b"%d" % checksum)
        return cls(path, places)

    def take(self, indices: Iterable[int]) -> "ExampleStore":
        return ExampleStore(self.path, [self.places[index] for index in indices])

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> Any:
        [example] = self.take([index])
        return example

    def __iter__(self) -> Iterator[Example]:
        with self.path.open("rb") as file:
            for place in self.places:
                file.seek(place)
                yield Example(*map(_from_json, _FIELDS, json.loads(file.readline())))


_FIELDS = [field.name for field in fields(Example)]


def _from_json(field: str, value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return tuple(Gold(*item) if field in ("answers", "occurrences") else item for item in value)
