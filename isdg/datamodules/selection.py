"""From a corpus to what is read of it: some of its questions, and some of their paragraphs."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from isdg.core.digests import digest, draw_sample, text_digest
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import cache_folder, write_text
from isdg.core.fingerprints import fingerprint
from isdg.core.schema import Example, Gold
from isdg.core.words import find_answers
from isdg.corpora import open_corpus
from isdg.datamodules.data_files import DataFile, DataRows
from isdg.datamodules.example_store import FORMAT
from isdg.datamodules.overlap import QuestionKey
from isdg.retrieval import RankerName, select
from isdg.retrieval.embedding import DEFAULT_MODEL, Embedder, folder_fingerprint, shared_embedder
from isdg.retrieval.selection import shares_language


class OpenFile:
    """A file's questions, or its `sample` of them, to be iterated any number of times.

    lang: that of the questions for which neither the file nor its options give one
    """

    def __init__(self, file: DataFile, *, labelled: bool, lang: str | None = None) -> None:
        self.file, self._labelled, self._lang = file, labelled, lang
        self.corpus = open_corpus(
            file.path,
            lang=file.lang,
            question_lang=file.question_lang,
            columns=file.columns,
            labelled=labelled,
            data=file.rows if isinstance(file, DataRows) else None,
        )

    def __iter__(self) -> Iterator[Example]:
        for one in self.corpus:
            if self._sample is not None and one.id not in self._sample:
                continue
            if one.lang is None and self._lang:
                one = replace(one, lang=self._lang, question_lang=one.question_lang or self._lang)
            yield one

    @cached_property
    def keys(self) -> list[QuestionKey]:
        """Cached for retrieved documents, whose files take minutes to read."""
        path = self.cache_path("keys", suffix=".json") if self.corpus.open_domain else None
        if path:
            with suppress(FileNotFoundError, ValueError):
                return [QuestionKey(*row) for row in json.loads(path.read_bytes())]
        digests = lru_cache(1)(lambda texts: (digest(texts), text_digest(" ".join(texts))))
        keys = [QuestionKey(one.id, *digests(one.contexts)) for one in self]
        if path:
            write_text(path, json.dumps(keys))
        return keys

    def cache_path(self, settings: object, *, suffix: str) -> Path:
        """For what is made of these questions with `settings`."""
        file, paths = self.file, self.corpus.files
        if isinstance(file, DataRows):
            contents: list[object] = [file.digest()]
        else:  # the names of a file and its folder can give its ids and its language
            names = [part for path in paths for part in path.resolve().parts[-2:]]
            contents = [fingerprint(paths), names]
        source = [*contents, self.corpus.path.name, file.columns, self._labelled]
        chosen = [file.lang, file.question_lang, self._lang, file.sample, file.sample_seed]
        key = digest([FORMAT, source, chosen, settings])[:32]
        return cache_folder() / "paragraphs" / f"{key}{suffix}"

    @cached_property
    def _sample(self) -> set[str] | None:
        if (size := self.file.sample) is None:
            return None
        chosen = draw_sample((one.id for one in self.corpus), size, self.file.sample_seed)
        if len(chosen) < size:
            raise IsdgError(
                f"{printable(self.corpus.path)} has {len(chosen):,} questions, too few for a "
                f"sample of {size:,}. Lower `sample`, or leave it out."
            )
        return set(chosen)


@dataclass(frozen=True)
class Selection:
    """Which paragraphs of a question to read, and what counts as a gold span in them.

    ranker:  None to read every context whole; `auto` to choose by each question's languages
    distant: every occurrence of an answer is gold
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

    @property
    def key(self) -> list[object]:
        """All that decides what is selected."""
        return [asdict(self), folder_fingerprint(self.embedding_model)]

    @property
    def _embedder(self) -> Embedder:
        return shared_embedder(
            self.embedding_model,
            query_prompt=self.query_prompt,
            document_prompt=self.document_prompt,
            store_questions=True,
        )

    def __call__(self, example: Example) -> Example:
        if ranker := self.ranker:
            if ranker == "auto":
                ranker = "linear" if shares_language(example) else "hybrid"
            example = select(
                example, ranker, keep=self.paragraphs, words=self.words, embedder=self._embedder
            )
        if not self.distant:
            return example
        aliases = [gold.text for gold in example.answers]
        occurrences = [
            Gold(text[start:end], start, number)
            for number, text in enumerate(example.contexts)
            for start, end in find_answers(text, aliases, example.lang)
        ]
        # An answer that is marked inside a word is no occurrence, but it is still right.
        marked = [gold for gold in example.answers if gold.start is not None]
        return replace(example, occurrences=tuple(dict.fromkeys(marked + occurrences)))
