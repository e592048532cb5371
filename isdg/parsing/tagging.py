"""Find words, parts of speech, sentences and named entities with spaCy or Stanza."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.fingerprints import fingerprint
from isdg.core.schema import UPOS
from isdg.parsing.base import Job, PipelineCache, library_call
from isdg.parsing.pieces import in_pieces
from isdg.parsing.spacy import find_pipeline, load_spacy, loading, pipeline_identity
from isdg.parsing.stanza import annotate, load_stanza, tokens_of
from isdg.parsing.stanza_models import Models, find_models, stanza_versions
from isdg.parsing.trees import place

Layer = Literal["entities", "upos"]

# Every tagger's identity includes this. Raise it when a change in isdg alters any tag.
VERSION = 3

_BOTH: frozenset[Layer] = frozenset(("entities", "upos"))
_UPOS = {tag: tag for tag in UPOS}
_SURROGATE = re.compile("[\ud800-\udfff]")

_STANZA_STAGES: dict[Layer, str] = {"upos": "pos", "entities": "ner"}
_STANZA_REMEDY = "Choose another tagger: `stanza:PACKAGE`, `spacy` or `spacy:PIPELINE`."
_SPACY_JOB = Job("tagger", "Or choose another tagger: `spacy:PIPELINE` or `stanza`.")

# spaCy's components are known by their factories, since a pipeline may call them anything.
_ENTITY_RULES = {"entity_ruler", "future_entity_ruler", "span_ruler"}
_UPOS_SOURCES = {"morphologizer", "attribute_ruler"}


class Entity(NamedTuple):
    start: int
    end: int
    kind: str  # the model's own label, such as PERSON or PER


class Word(NamedTuple):
    """A word or punctuation mark. Words that do not spell their token all take its range."""

    start: int
    end: int
    upos: str


class Tags(NamedTuple):
    """The ranges found in one text, in text order. No range starts or ends with white space."""

    words: tuple[Word, ...]
    entities: tuple[Entity, ...]
    sentences: tuple[tuple[int, int], ...]


class Tagger(PipelineCache, ABC):
    """A tagger finds words and sentences, and the layers that its caller needs."""

    def identity(self, lang: str) -> str:
        """Return a string that changes whenever the tags would, and is the same everywhere."""
        if lang not in self._identities:
            self._identities[lang] = f"{self._identify(lang)}/{VERSION}"
        return self._identities[lang]

    def tag(
        self, texts: Sequence[str], lang: str, *, need: Collection[Layer] = _BOTH
    ) -> list[Tags]:
        """Return the tags of each text. Raises `IsdgError` if a needed layer has no model.

        Without "entities" in `need` none are returned, and without "upos" every word is tagged X.
        """
        key = (lang, frozenset(need))
        with library_call():
            if key not in self._pipelines:
                self._pipelines[key] = self._load(*key)
        valid = [_SURROGATE.sub("\ufffd", text) for text in texts]
        found = in_pieces(valid, partial(self._run, self._pipelines[key]))
        return [_join(pieces, need) for pieces in found]

    @abstractmethod
    def _identify(self, lang: str) -> str:
        """Name the library, its version and a hash of the models."""

    @abstractmethod
    def _load(self, lang: str, need: frozenset[Layer]) -> Any:
        """Load the library's pipeline."""

    @abstractmethod
    def _run(self, pipeline: Any, texts: list[str]) -> list[Tags]:
        """Tag texts that are short and not blank."""


class StanzaTagger(Tagger):
    def _identify(self, lang: str) -> str:
        models = self._find(lang, _BOTH)
        return f"stanza/{stanza_versions()[0]}/{fingerprint(models.files)}"

    def _load(self, lang: str, need: frozenset[Layer]) -> Any:
        return load_stanza(self._find(lang, need), self._device)

    def _run(self, pipeline: Any, texts: list[str]) -> list[Tags]:
        return list(map(_stanza_tags, annotate(pipeline, texts)))

    def _find(self, lang: str, need: Collection[Layer]) -> Models:
        stages = [stage for layer, stage in _STANZA_STAGES.items() if layer in need]
        job = Job("entity tagger" if "entities" in need else "tagger", _STANZA_REMEDY)
        return find_models(lang, self._name, ["tokenize", "mwt", *stages], job)


class SpacyTagger(Tagger):
    """Runs only those components of a spaCy pipeline that the needed layers depend on."""

    def _identify(self, lang: str) -> str:
        folder, *_ = find_pipeline(self._name, lang, _SPACY_JOB)
        return f"spacy/{pipeline_identity(folder)}"

    def _load(self, lang: str, need: frozenset[Layer]) -> Any:
        folder, title, _ = find_pipeline(self._name, lang, _SPACY_JOB)
        from spacy.util import load_config

        with loading(folder):
            components = load_config(folder / "config.cfg")["components"]
            factories = {name: settings["factory"] for name, settings in components.items()}
        unneeded = _unneeded_factories(set(factories.values()), need)
        excluded = [name for name, factory in factories.items() if factory in unneeded]
        pipeline = load_spacy(folder, excluded)
        for name in pipeline.disabled:
            if factories[name] == "senter":
                pipeline.enable_pipe(name)
        for name, component in pipeline.pipeline:  # an encoder runs only if something listens to it
            listeners = getattr(component, "listening_components", None)
            if listeners is not None and not set(listeners) & set(pipeline.pipe_names):
                pipeline.disable_pipe(name)

        def assigns(attribute: str, undeclared: Collection[str] = ()) -> bool:
            running = map(pipeline.get_pipe_meta, pipeline.pipe_names)
            return any(attribute in one.assigns or one.factory in undeclared for one in running)

        if not assigns("token.is_sent_start"):
            pipeline.add_pipe("sentencizer", first=True)
        if "entities" in need and not assigns("doc.ents", _ENTITY_RULES):
            lack = "entities; add a component such as `ner`"
        elif "upos" in need and not assigns("token.pos", _UPOS_SOURCES):
            lack = "parts of speech; add a component such as `morphologizer`"
        else:
            return pipeline
        raise _SPACY_JOB.impossible(lang, f"spaCy's pipeline {title} finds no {lack} to it")

    def _run(self, pipeline: Any, texts: list[str]) -> list[Tags]:
        return list(map(_spacy_tags, pipeline.pipe(texts, batch_size=16)))


def make_tagger(spec: str, device: str | None = None) -> Tagger:
    """Make `spacy[:PIPELINE]` or `stanza[:PACKAGE]`. Only Stanza uses `device`."""
    name, _, argument = spec.partition(":")
    if name == "spacy":
        return SpacyTagger(argument or None)
    if name == "stanza":
        return StanzaTagger(argument or None, device)
    raise IsdgError(
        f"unknown tagger {quoted(spec)}. Choose spacy, spacy:PIPELINE, stanza or stanza:PACKAGE."
    )


def _join(pieces: Iterable[tuple[int, Tags]], need: Collection[Layer]) -> Tags:
    known = _UPOS if "upos" in need else {}
    words: list[Word] = []
    entities: list[Entity] = []
    sentences: list[tuple[int, int]] = []
    for at, tags in pieces:
        words += (Word(at + w.start, at + w.end, known.get(w.upos, "X")) for w in tags.words)
        entities += (Entity(at + e.start, at + e.end, e.kind) for e in tags.entities)
        sentences += ((at + start, at + end) for start, end in tags.sentences)
    return Tags(tuple(words), tuple(entities) if "entities" in need else (), tuple(sentences))


def _stanza_tags(document: Any) -> Tags:
    sentences = list(map(tokens_of, document.sentences))
    words = (
        Word(start, end, word.upos)
        for tokens in sentences
        for token in tokens
        for word, (_, start, end) in zip(token.words, place(document.text, token), strict=True)
    )
    entities = (Entity(span.start_char, span.end_char, span.type) for span in document.ents)
    ranges = ((tokens[0].start, tokens[-1].end) for tokens in sentences)
    return Tags(tuple(words), tuple(entities), tuple(ranges))


def _unneeded_factories(factories: set[str], need: frozenset[Layer]) -> set[str]:
    """The choice between parser and senter ignores `need`, since sentence ends shape entities."""
    if factories & _ENTITY_RULES:  # a rule may match on any annotation
        return {"senter"} if "parser" in factories else set()
    unneeded = {"lemmatizer", "trainable_lemmatizer"}
    if "senter" in factories:
        unneeded.add("parser")
    if "entities" not in need:
        unneeded |= {"ner", "beam_ner"}
    if "upos" not in need:
        unneeded |= _UPOS_SOURCES | {"tagger"}
    return unneeded


def _spacy_tags(document: Any) -> Tags:
    words = (Word(t.idx, t.idx + len(t), t.pos_) for t in document if not t.is_space)
    entities = (Entity(*span, e.label_) for e in document.ents if (span := _trimmed(e)))
    sentences = filter(None, map(_trimmed, document.sents))
    return Tags(tuple(words), tuple(entities), tuple(sentences))


def _trimmed(span: Any) -> tuple[int, int] | None:
    """Return a span's range without its tokens of white space, or None if no others are left."""
    tokens = [token for token in span if not token.is_space]
    return (tokens[0].idx, tokens[-1].idx + len(tokens[-1])) if tokens else None
