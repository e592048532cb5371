"""Turn examples into windows. Training and answering both go through this module."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from cachetools import LRUCache

from isdg.core.errors import IsdgError
from isdg.core.schema import Example, Parse
from isdg.features.annotators import ANY_LANGUAGE, AnnotatorConfig
from isdg.features.windows import Annotations, Entities, Featurizer, Parses, Text, Window, texts_of
from isdg.parsing import AUTO, Parser, default_parser, language_for, make_parser
from isdg.parsing.cache import fill_cache, parse_texts
from isdg.parsing.custom import checked_parses
from isdg.parsing.tagging import Entity, make_tagger
from isdg.vectors import WordVectors, open_vectors

_CHARACTERS_TO_PARSE = 20_000_000  # bounds the parses in memory, and still keeps workers busy
_CHARACTERS_TO_FEATURIZE = 500_000
_WORDS_REMEMBERED = 300_000


class Preprocessor:
    """Parses, tags and featurises examples, and loads each model once. Threads may share it.

    device:  where the parser and the tagger run; by default they choose
    workers: the number of processes that parse
    on_disk: keep parses in the cache folder; if false, the latest stay in memory
    """

    def __init__(
        self,
        featurizer: Featurizer,
        *,
        device: str | None = None,
        workers: int = 1,
        on_disk: bool = True,
    ) -> None:
        self.featurizer = featurizer
        self._workers, self._on_disk = workers, on_disk
        self._chunk_size = _CHARACTERS_TO_PARSE if on_disk else _CHARACTERS_TO_FEATURIZE
        self.default_parser = cache(default_parser)
        self._parser_named = cache(lambda name: make_parser(name, device))
        self._tagger = cache(lambda name: make_tagger(name, device))
        self._open_vectors = cache(open_vectors)
        self._recent: LRUCache[tuple[str, str, str], Parse] = LRUCache(
            _WORDS_REMEMBERED, lambda parse: min(len(parse.forms) + 10, _WORDS_REMEMBERED)
        )
        self._lock = threading.RLock()  # a user's parser need not be safe for threads

    def windows(
        self,
        examples: Iterable[Example],
        config: AnnotatorConfig,
        counts: Counter[str] | None = None,
    ) -> Iterator[Window]:
        """Yield every window of every example, in order. `counts` tallies cuts and unknowns."""
        counts, done = Counter() if counts is None else counts, 0
        for chunk in _chunks(examples, self._chunk_size):
            with self._lock:
                annotations = Annotations(
                    parses=self._parses(chunk, config),
                    entities=self._entities(chunk, config),
                    vectors=self.vectors(languages(chunk), config),
                    hide_question=config.hide_question,
                    whole_question=config.whole_question,
                )
            parses = annotations.parses.values()
            counts["unknown_relations"] += sum(one.unknown_relations for one in parses)
            for part in _chunks(chunk, _CHARACTERS_TO_FEATURIZE):
                for window in self.featurizer.windows(part, annotations, counts):
                    yield window._replace(example=done + window.example) if done else window
                done += len(part)

    def parse_shard(
        self, examples: Iterable[Example], config: AnnotatorConfig, shard: tuple[int, int]
    ) -> int:
        """Parse one share of the texts into the cache. Returns how many were missing."""
        if not self.featurizer.needs_parses:
            return 0
        missing = 0
        for chunk in _chunks(examples, self._chunk_size):
            for lang, texts in _texts_by_language(chunk).items():
                parser, code = self._parser(config, lang)
                missing += fill_cache(parser, texts, code, workers=self._workers, shard=shard)
        return missing

    def vectors(
        self, langs: Iterable[str | None], config: AnnotatorConfig
    ) -> dict[str | None, WordVectors]:
        if not self.featurizer.vector_width:
            return {}
        with self._lock:
            return {lang: self._vectors(lang, config) for lang in langs}

    def identity(self, langs: Iterable[str | None], config: AnnotatorConfig) -> list[object]:
        """Return a cache key that changes whenever the windows of these languages would."""
        parts = [self.featurizer.identity, config.hide_question, config.whole_question]
        for lang in sorted(langs, key=str):
            if self.featurizer.needs_parses:
                parser, code = self._parser(config, lang)
                parts.append(parser.identity(code))
            if self.featurizer.needs_entities:
                parts.append(self._tagger(config.tagger).identity(_known(lang)))
            if self.featurizer.vector_width:
                parts.append(self._vectors(lang, config).identity)
        return parts

    def _parser(self, config: AnnotatorConfig, lang: str | None) -> tuple[Parser, str]:
        """Return the parser for a language, and the language code to pass to it."""
        parser = self.default_parser(lang) if config.parser == AUTO else config.parser
        if isinstance(parser, str):
            parser = self._parser_named(parser)
        return parser, language_for(parser, lang)

    def _parses(self, examples: Sequence[Example], config: AnnotatorConfig) -> Parses:
        if not self.featurizer.needs_parses:
            return {}
        parses: dict[Text, Parse] = {}
        for lang, texts in _texts_by_language(examples).items():
            parser, code = self._parser(config, lang)
            if self._on_disk:
                found = parse_texts(parser, texts, code, workers=self._workers)
            else:
                found = self._parse_in_memory(parser, texts, code)
            parses |= {(text, lang): parse for text, parse in zip(texts, found, strict=True)}
        return parses

    def _parse_in_memory(self, parser: Parser, texts: list[str], lang: str) -> list[Parse]:
        identity = parser.identity(lang)
        found = {text: self._recent.get((identity, lang, text)) for text in texts}
        fresh = checked_parses(parser, [text for text in texts if found[text] is None], lang)
        self._recent.update({(identity, lang, text): parse for text, parse in fresh.items()})
        return [found[text] or fresh[text] for text in texts]

    def _entities(self, examples: Sequence[Example], config: AnnotatorConfig) -> Entities:
        if not self.featurizer.needs_entities:
            return {}
        entities: dict[Text, Sequence[Entity]] = {}
        for lang, texts in _texts_by_language(examples).items():
            found = self._tagger(config.tagger).tag(texts, _known(lang), need=["entities"])
            entities |= {(text, lang): one.entities for text, one in zip(texts, found, strict=True)}
        return entities

    def _vectors(self, lang: str | None, config: AnnotatorConfig) -> WordVectors:
        path = config.vectors.get(lang or ANY_LANGUAGE) or config.vectors.get(ANY_LANGUAGE)
        if path is None:
            which = f" for {lang!r}" if lang else ", and `lang` to choose them"
            raise IsdgError(
                f"DocumentQA needs word vectors{which}. Give --data.vectors "
                f"'{{{lang or 'en'}: FILE}}' in a run, `--vectors FILE` to `isdg answer`, or "
                "`vectors=` to `isdg.load`."
            )
        table = self._open_vectors(path, max_words=config.vocabulary)
        if table.width != self.featurizer.vector_width:
            raise IsdgError(
                f"the vectors of {path} have {table.width} values, and this model reads "
                f"{self.featurizer.vector_width}. Give vectors of the space that it was trained "
                "in; for a new model, set model.documentqa.vector_width."
            )
        return table


def languages(examples: Iterable[Example]) -> set[str | None]:
    return {lang for example in examples for lang in (example.lang, example.question_lang)}


def _texts_by_language(examples: Sequence[Example]) -> dict[str | None, list[str]]:
    groups: dict[str | None, list[str]] = {}
    for text, lang in texts_of(examples):
        groups.setdefault(lang, []).append(text)
    return groups


def _known(lang: str | None) -> str:
    if lang is None:
        raise IsdgError(
            "this model reads entities, so its tagger needs to know the language. "
            "Give `lang` on the set, --data.lang or --lang."
        )
    return lang


def _chunks(examples: Iterable[Example], characters: int) -> Iterator[list[Example]]:
    """Group examples by amount of text. Questions on one context stay together; it counts once."""
    chunk: list[Example] = []
    size = 0
    for example in examples:
        if not chunk or example.contexts != chunk[-1].contexts:
            if size >= characters:
                yield chunk
                chunk, size = [], 0
            size += sum(map(len, example.contexts))
        chunk.append(example)
    yield chunk
