"""Reading one file into a named set of questions."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from isdg.core.digests import digest, draw_sample, text_digest
from isdg.core.display import first_few, printable, quoted
from isdg.core.errors import IsdgError
from isdg.core.files import cache_folder, write_json, write_text
from isdg.core.fingerprints import fingerprint
from isdg.core.progress import progress
from isdg.core.schema import Example, ScorerName
from isdg.corpora import Corpus, open_corpus
from isdg.datamodules.data_files import DataFile, DataRows
from isdg.datamodules.overlap import QuestionKey
from isdg.datamodules.selection import FORMAT, ExampleStore, Selection
from isdg.features.annotators import AnnotatorConfig, vector_files
from isdg.parsing import AUTO
from isdg.retrieval.embedding import folder_fingerprint

log = logging.getLogger(__name__)


@dataclass
class OpenFile:
    """A file's questions, or its `sample` of them, which can be iterated any number of times.

    lang: the language of questions that get none from the file or its options
    """

    file: DataFile
    labelled: bool
    lang: str | None = None

    @cached_property
    def corpus(self) -> Corpus:
        return open_corpus(
            self.file.path,
            lang=self.file.lang,
            question_lang=self.file.question_lang,
            columns=self.file.columns,
            labelled=self.labelled,
            data=self.file.rows if isinstance(self.file, DataRows) else None,
        )

    def __iter__(self) -> Iterator[Example]:
        for one in self.corpus:
            if self.file.sample and one.id not in self._sample:
                continue
            if one.lang is None and self.lang:
                one = replace(one, lang=self.lang, question_lang=one.question_lang or self.lang)
            yield one

    @cached_property
    def keys(self) -> list[QuestionKey]:
        """Each question's key. Those of retrieved documents are cached, since reading is slow."""
        path = self._cache_path("keys", ".json") if self.corpus.open_domain else None
        if path:
            with suppress(FileNotFoundError, ValueError):
                return [QuestionKey(*row) for row in json.loads(path.read_bytes())]
        digests = lru_cache(1)(lambda texts: (digest(texts), text_digest(" ".join(texts))))
        keys = [QuestionKey(one.id, *digests(one.contexts)) for one in self]
        if path:
            write_text(path, json.dumps(keys))
        return keys

    def read(
        self, ids: Set[str] | None, selection: Selection
    ) -> tuple[Sequence[Example], list[str]]:
        """Return the questions with their selected paragraphs, and the ids of the repaired ones."""
        examples = (one for one in self if ids is None or one.id in ids)
        if not (selection.ranker or selection.distant):
            return tuple(examples), [note.id for note in self.corpus.repairs]
        settings = [asdict(selection), folder_fingerprint(selection.embedding_model)]
        path = self._cache_path([None if ids is None else sorted(ids), settings], ".jsonl")
        with suppress(FileNotFoundError, ValueError):
            if (cached := ExampleStore.open(path)) is not None:
                return cached, json.loads(path.with_suffix(".json").read_bytes())
        shown = progress(f"Selecting in {self.corpus.path.name}", examples, unit="questions")
        written = ExampleStore.write(path, map(selection, shown))
        repaired = [note.id for note in self.corpus.repairs]  # a stream knows them only at its end
        write_json(path.with_suffix(".json"), repaired)
        return written, repaired

    def _cache_path(self, settings: object, suffix: str) -> Path:
        file, paths = self.file, self.corpus.files
        if isinstance(file, DataRows):
            contents: list[object] = [file.digest()]
        else:  # the names of a file and its folder can give its ids and its language
            names = [part for path in paths for part in path.resolve().parts[-2:]]
            contents = [fingerprint(paths), names]
        source = [*contents, self.corpus.path.name, file.columns, self.labelled]
        chosen = [file.lang, file.question_lang, self.lang, file.sample, file.sample_seed]
        key = digest([FORMAT, source, chosen, settings])[:32]
        return cache_folder() / "paragraphs" / f"{key}{suffix}"

    @cached_property
    def _sample(self) -> set[str]:
        size = self.file.sample or 0
        chosen = draw_sample((one.id for one in self.corpus), size, self.file.sample_seed)
        if len(chosen) < size:
            raise IsdgError(
                f"{printable(self.corpus.path)} has {len(chosen):,} questions, too few for a "
                f"sample of {size:,}. Lower `sample`, or leave it out."
            )
        return set(chosen)


@dataclass(frozen=True)
class QuestionSet:
    """Questions that are featurised, answered and scored together.

    left_out: how many training questions were dropped because no selected paragraph has the answer
    """

    name: str
    path: str
    examples: Sequence[Example]
    scorer: ScorerName
    annotators: AnnotatorConfig
    repaired: frozenset[str]
    weight: float = 1.0
    left_out: int = 0

    @classmethod
    def read(
        cls,
        name: str,
        file: DataFile | OpenFile,
        *,
        labelled: bool = True,
        parser: str | None = None,
        annotators: AnnotatorConfig = AnnotatorConfig(),
        selection: Selection = Selection(),
        ids: Set[str] | None = None,
    ) -> "QuestionSet":
        """Read a file, or only its questions `ids`. Its own options override the arguments."""
        opened = file if isinstance(file, OpenFile) else OpenFile(file, labelled)
        file, corpus = opened.file, opened.corpus
        annotators = replace(
            annotators,
            parser=file.parser or parser or annotators.parser,
            vectors=vector_files(file.vectors) or annotators.vectors,
        )
        selection = replace(selection, ranker=file.ranker or selection.ranker)
        selection = selection.for_documents() if corpus.open_domain else selection
        examples, repaired = opened.read(ids, selection)
        scorer = file.scorer or corpus.scorer
        return cls(name, file.path, examples, scorer, annotators, frozenset(repaired), file.weight)

    @property
    def lang(self) -> str | None:
        return _only(example.lang for example in self.examples)

    @property
    def question_lang(self) -> str | None:
        return _only(example.question_lang for example in self.examples)

    def with_default_parser(self, parser: str) -> "QuestionSet":
        if self.annotators.parser != AUTO:
            return self
        return replace(self, annotators=replace(self.annotators, parser=parser))

    def by_language(self) -> list["QuestionSet"]:
        """Split a set of several languages into sets named `NAME-xx`."""
        groups: dict[str | None, list[Example]] = {}
        for example in self.examples:
            groups.setdefault(example.lang, []).append(example)
        if len(groups) == 1:
            return [self]
        return [
            replace(self, name=f"{self.name}-{lang or 'und'}", examples=groups[lang])
            for lang in sorted(groups, key=str)
        ]

    def trainable(self) -> "QuestionSet":
        """Leave out the questions whose answer has no position in the text."""
        total, rows = len(self.examples), enumerate(self.examples)
        lost = {index: one.id for index, one in rows if not (one.targets or one.unanswerable)}
        if not lost:
            return self
        kept, named = (
            [index for index in range(total) if index not in lost],
            some_ids(lost.values()),
        )
        some = f"{printable(self.path)}: {len(lost):,} of {total:,} training questions"
        if isinstance(self.examples, ExampleStore):
            log.info(f"{some} have no answer in their paragraphs, and are left out ({named}).")
            return replace(self, examples=self.examples.take(kept), left_out=len(lost))
        fault = f"{some} have no answer that can be located in their context ({named})"
        if len(lost) > min(total / 2, max(total / 10, 10)):
            raise IsdgError(f"{fault}. Correct the answers; `isdg check` lists them.")
        log.warning(f"warning: {fault}, and are left out.")
        return replace(self, examples=[self.examples[index] for index in kept])


def some_ids(ids: Iterable[str]) -> str:
    return first_few(map(quoted, ids), 10)


def _only(languages: Iterable[str | None]) -> str | None:
    """Return the language that all share, or None."""
    distinct = set(languages)
    return distinct.pop() if len(distinct) == 1 else None
