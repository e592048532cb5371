"""Answering new questions with any model."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, overload

import torch
from torch import nn

from isdg.config import DecodingConfig
from isdg.core.devices import usable_device
from isdg.core.errors import IsdgError
from isdg.core.languages import language_code
from isdg.core.limits import check_question, check_text
from isdg.core.progress import progress
from isdg.core.schema import Answer, DocumentAnswer, Example
from isdg.features.annotators import ANY_LANGUAGE, AnnotatorConfig, vector_files
from isdg.features.preprocessing import Preprocessor, languages
from isdg.graph.edge_types import EdgeType
from isdg.models.cards import abstention, model_name
from isdg.models.collection import Documents
from isdg.models.decoding import Decoded, may_abstain
from isdg.models.finding import BUILT_IN
from isdg.models.inference import WindowScorer
from isdg.models.loading import read_model
from isdg.models.networks import trained_network
from isdg.models.search import DocumentSearch
from isdg.models.stored import StoredModel
from isdg.parsing import Parser, make_parser
from isdg.retrieval import RankerName, RetrieverName
from isdg.retrieval.embedding import DEFAULT_MODEL, Embedder

log = logging.getLogger(__name__)

Texts = str | Sequence[str]
"""One value for every question, or a value for each."""


class Reader:
    """A model that answers questions. `isdg.load` is another name for it.

    A call depends on its arguments alone, so threads may share one reader.

    Args:
        model: A Hugging Face question-answering checkpoint or an export, each by its folder or its
            name on the Hub; a .ckpt file; or a run. By default the built-in multilingual reader.
        parser: By default the one it was trained with. `universal`, `stanza`, `stanza:PACKAGE`,
            `spacy`, `spacy:PIPELINE`, `conllu:PATH`, `flat` or a `Parser`.
        device: By default a GPU if there is one.
        batch_size: The most windows that are read at once.
        int8: Compute in 8-bit integers, on an x86 processor: faster, and a few answers change.
        max_answer_length: By default 128 subtokens, or 8 words for DocumentQA.
        no_answer_threshold: Abstain above this no-answer score; by default the model's own.
        retriever: Finds the best of `documents`: `hybrid` by meaning and by words, in any language;
            `embedding` by meaning alone; `bm25` by words alone, with no model.
        ranker: Puts their paragraphs in order. By default the retriever, or `linear` after `bm25`.
        embedding_model: A sentence-transformers model, by name or folder.
        query_prompt: Goes before each question that it embeds; by default its own prompt.
        document_prompt: The same for each sentence of `documents`.
        top_documents: How many of `documents` the paragraphs may come from.
        paragraphs: How many of their paragraphs are read.
        paragraph_words: How long those are; by default as in training.
        tagger: For a model that reads entities: `spacy`, `stanza`, or either with a name.
        vectors: For DocumentQA: the word vectors of the contexts, or a file by language.
        edge_types: For a model that was trained with types of edge that are not built in.
        custom_encoder: For a model that was trained with an encoder of your own: a new instance.

    Attributes:
        syntax: The model's `model.syntax`.
        no_answer_threshold: The threshold in use, or None for a reader that always answers.
    """

    def __init__(
        self,
        model: str | Path | StoredModel = BUILT_IN,
        *,
        parser: str | Parser | None = None,
        device: str | torch.device | None = None,
        batch_size: int = 16,
        int8: bool = False,
        max_answer_length: int | None = None,
        no_answer_threshold: float | None = None,
        retriever: RetrieverName = "hybrid",
        ranker: RankerName | None = None,
        embedding_model: str | Path = DEFAULT_MODEL,
        query_prompt: str | None = None,
        document_prompt: str | None = None,
        top_documents: int = 10,
        paragraphs: int = 5,
        paragraph_words: int | None = None,
        tagger: str | None = None,
        vectors: str | Path | Mapping[str, str | Path] | None = None,
        edge_types: Sequence[EdgeType] = (),
        custom_encoder: nn.Module | None = None,
    ) -> None:
        sizes = {"batch_size": batch_size, "top_documents": top_documents, "paragraphs": paragraphs}
        for name, size in (sizes | {"paragraph_words": paragraph_words}).items():
            if size is not None and size < 1:
                raise IsdgError(f"{name} must be at least 1.")
        self._device = usable_device(device)
        parser = parser and make_parser(parser, str(self._device))
        loaded = model if isinstance(model, StoredModel) else read_model(model)
        self._architecture, network = trained_network(loaded, custom_encoder)
        self.syntax: str = loaded.settings["syntax"]

        featurizer = self._architecture.featurizer(edge_types)
        self._score = WindowScorer(network, self._device, batch_size)
        if int8:
            self._score.use_int8(featurizer, self._architecture.collator())
        self._preprocessor = Preprocessor(featurizer, device=str(self._device), on_disk=False)
        if featurizer.needs_parses:
            parser = parser or loaded.data.default_parser(new_text=True)
        if featurizer.needs_entities:
            tagger = tagger or loaded.data.default_tagger()
        self._annotators = AnnotatorConfig(
            parser=parser or AnnotatorConfig.parser,
            tagger=tagger or AnnotatorConfig.tagger,
            vectors={**loaded.vectors, **vector_files(vectors)},
            vocabulary=loaded.vocabulary,
            whole_question=True,
        )

        decoding = DecodingConfig(
            max_answer_length=max_answer_length, no_answer_threshold=no_answer_threshold
        )
        trained_to_abstain = loaded.no_answer_threshold is not None
        self._decode = self._architecture.decoder(decoding, abstains=trained_to_abstain)
        self.no_answer_threshold = (
            loaded.no_answer_threshold if no_answer_threshold is None else no_answer_threshold
        )
        if loaded is not model:
            verdict = abstention(self.no_answer_threshold)
            log.info("Model: %s. %s", model_name(loaded.settings), verdict)
        self._search = DocumentSearch(
            retriever=retriever,
            ranker=ranker,
            embedder=Embedder(
                embedding_model,
                str(self._device),
                query_prompt=query_prompt,
                document_prompt=document_prompt,
            ),
            top_documents=top_documents,
            paragraphs=paragraphs,
            paragraph_words=paragraph_words or loaded.data.paragraph_words,
        )

    @property
    def abstains(self) -> bool:
        """Whether it may say that a text holds no answer."""
        return may_abstain(self.no_answer_threshold)

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self,
        question: str,
        context: str,
        *,
        lang: str | None = None,
        question_lang: str | None = None,
        top_k: int = 1,
    ) -> list[Answer]: ...

    @overload
    def __call__(
        self,
        question: Sequence[str],
        context: Texts,
        *,
        lang: Texts | None = None,
        question_lang: Texts | None = None,
        top_k: int = 1,
    ) -> list[list[Answer]]: ...

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self,
        question: str,
        *,
        documents: Documents,
        lang: str | None = None,
        question_lang: str | None = None,
        top_k: int = 1,
    ) -> list[DocumentAnswer]: ...

    @overload
    def __call__(
        self,
        question: Sequence[str],
        *,
        documents: Documents,
        lang: Texts | None = None,
        question_lang: Texts | None = None,
        top_k: int = 1,
    ) -> list[list[DocumentAnswer]]: ...

    def __call__(
        self,
        question: Texts,
        context: Texts | None = None,
        *,
        documents: Documents | None = None,
        lang: Texts | None = None,
        question_lang: Texts | None = None,
        top_k: int = 1,
    ) -> list[Any]:
        """The best answers, which never overlap; for a list of questions, a list for each.

        Where the model finds no answer, the first has empty text and the no-answer score.
        Where nothing in `documents` matches, nothing is read, and that score is 0.

        Args:
            question: One question, or several.
            context: The text to search, of any length.
            documents: In its place: a folder, a list of texts or of Paths, or texts by name.
            lang: The context's language. Only Stanza, spaCy and word vectors need it.
            question_lang: The question's language, if it is another.
            top_k: How many answers to give at most.
        """
        if top_k < 1:
            raise IsdgError("top_k must be at least 1.")
        if (context is None) == (documents is None):
            raise IsdgError("`context` must be given, or `documents`, but not both.")
        examples = _examples(
            question, context, lang, lang if question_lang is None else question_lang
        )

        def read(some: list[Example]) -> Iterator[list[tuple[Answer, int | None]]]:
            return (
                one.located(self.no_answer_threshold)[:top_k] for one in self._read(some, top_k)
            )

        answers: list[Any]
        if documents is None:
            answers = [[answer for answer, _ in located] for located in read(examples)]
        else:
            answers = self._search.answer(examples, documents, read)
        return answers[0] if isinstance(question, str) else answers

    def _read(self, examples: Sequence[Example], top_k: int) -> Iterator[Decoded]:
        files = dict(self._annotators.vectors)
        if ANY_LANGUAGE in files:  # a question in another language keeps its exported vectors
            files |= {one.lang: files[ANY_LANGUAGE] for one in examples if one.lang}
        annotators = replace(self._annotators, vectors=files)
        vectors = self._preprocessor.vectors(languages(examples), annotators)
        windows = self._preprocessor.windows(examples, annotators)
        scored = self._score(windows, self._architecture.collator(vectors.values()))
        questions: Iterable[Any] = groupby(scored, key=lambda pair: pair[0].example)
        if len(examples) > 1:
            questions = progress("answering", questions, unit="questions", total=len(examples))
        for index, own in questions:
            yield self._decode(examples[index], own, top_k)


def _examples(
    question: Texts, context: Texts | None, lang: Texts | None, question_lang: Texts | None
) -> list[Example]:
    count = len(question) if _is_several(question) else 1
    questions = _each("question", question, count)
    contexts = [None] * count if context is None else _each("context", context, count)
    langs, question_langs = (
        [None] * count if given is None else [*map(language_code, _each(name, given, count))]
        for name, given in (("lang", lang), ("question_lang", question_lang))
    )
    examples = []
    for i, (asked, text) in enumerate(zip(questions, contexts, strict=True)):
        try:
            if text is None:
                check_question(asked)
            else:
                check_text(asked, text)
        except IsdgError as error:
            raise IsdgError(f"question {i}: {error}" if count > 1 else str(error)) from None
        texts = () if text is None else (text,)
        examples.append(
            Example(str(i), asked, texts, lang=langs[i], question_lang=question_langs[i])
        )
    return examples


def _each(name: str, given: Any, count: int) -> list[str]:
    values = list(given) if _is_several(given) else [given] * count
    if len(values) != count or not all(isinstance(value, str) for value in values):
        hint = " To search several texts, give them as `documents`." if name == "context" else ""
        raise IsdgError(
            f"`{name}` must be one string, or one for each of the {count} question(s).{hint}"
        )
    return values


def _is_several(given: object) -> bool:
    return isinstance(given, Sized) and not isinstance(given, str)
