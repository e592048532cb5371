"""Answering new questions with an exported model."""

from collections import Counter
from collections.abc import Sequence, Sized
from itertools import groupby
from pathlib import Path
from typing import Any, overload

import numpy as np
import torch
from lightning_utilities import apply_to_collection

from isdg.config import DecodingConfig
from isdg.corpora.languages import language_code
from isdg.corpora.limits import check_text
from isdg.datamodules.batching import Collator, evaluation_batches
from isdg.datamodules.decoding import Logits, decode
from isdg.datamodules.features import texts_by_language
from isdg.datamodules.windows import Featurizer, Parses, Window
from isdg.errors import IsdgError
from isdg.exports import Export
from isdg.parsing import make_parser
from isdg.schema import Answer, Example, Parse

Texts = str | Sequence[str]
"""One value for every question, or a value for each."""


class Reader:
    """A model that answers questions. `isdg.load` is another name for it.

    Args:
        folder: What `isdg export` wrote.
        parser: `stanza`, `stanza:PACKAGE`, `spacy`, `spacy:PIPELINE`, `conllu:PATH` or `flat`.
        device: By default a GPU if there is one.
        batch_size: Windows that are read at once.
        max_answer_length: In subtokens.
        no_answer_threshold: Abstain above this no-answer score; by default the model's own.
    """

    def __init__(
        self,
        folder: str | Path,
        *,
        parser: str = "stanza",
        device: str | torch.device | None = None,
        batch_size: int = 16,
        max_answer_length: int = DecodingConfig.max_answer_length,
        no_answer_threshold: float | None = None,
    ) -> None:
        if batch_size < 1:
            raise IsdgError("batch_size must be at least 1.")
        self._parser, self._batch_size = make_parser(parser), batch_size
        self._device = _usable_device(device)
        model = Export.read(Path(folder).expanduser())
        threshold = (
            model.no_answer_threshold if no_answer_threshold is None else no_answer_threshold
        )
        self._decoding = DecodingConfig(
            max_answer_length=max_answer_length, no_answer_threshold=threshold
        )
        self._network = model.network.to(self._device).eval()
        self._featurizer = Featurizer(
            model.backbone.tokenizer, model.inputs, syntax=model.encoder.uses_syntax
        )
        self._recent: Parses = {}
        self._collate = Collator(model.encoder, model.backbone.padding_id)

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

    def __call__(
        self,
        question: Texts,
        context: Texts,
        *,
        lang: Texts | None = None,
        question_lang: Texts | None = None,
        top_k: int = 1,
    ) -> list[Answer] | list[list[Answer]]:
        """The best answers, which never overlap; for a list of questions, a list for each.

        Where the model finds no answer, the first has empty text and the no-answer score.

        Args:
            question: One question, or several.
            context: The text to search, of any length.
            lang: The context's language. A model that parses its input needs it.
            question_lang: The question's language, if it is another.
            top_k: How many answers to give at most.
        """
        if top_k < 1:
            raise IsdgError("top_k must be at least 1.")
        examples = _examples(
            question, context, lang, lang if question_lang is None else question_lang
        )
        parses = self._parse(examples) if self._featurizer.needs_parses else {}
        windows = list(self._featurizer.windows(examples, parses, Counter()))
        answers = []
        pairs = zip(windows, self._logits(windows), strict=True)
        for index, group in groupby(pairs, key=lambda pair: pair[0].example):
            own, logits = zip(*group, strict=True)
            cap = self._decoding.max_answer_length
            decoded = decode(examples[index], own, logits, max_length=cap, top_k=top_k)
            answers.append(decoded.ranked(self._decoding.no_answer_threshold)[:top_k])
        return answers[0] if isinstance(question, str) else answers

    def _parse(self, examples: Sequence[Example]) -> Parses:
        """Nothing is written to disk. A context is not parsed again if the last call had it too."""
        recent = self._recent
        parses: dict[tuple[str, str | None], Parse] = {}
        for lang, texts in texts_by_language(examples).items():
            new = [text for text in texts if (text, lang) not in recent]
            fresh = dict(zip(new, self._parser.parse(new, lang), strict=True))
            parses |= {(text, lang): fresh.get(text) or recent[text, lang] for text in texts}
        self._recent = parses
        return parses

    @torch.inference_mode()
    def _logits(self, windows: Sequence[Window]) -> list[Logits]:
        logits: dict[int, Logits] = {}
        lengths = np.array([len(window.tokens) for window in windows])
        for indices in evaluation_batches(lengths, self._batch_size):
            batch = self._collate([windows[index] for index in indices])
            batch = apply_to_collection(batch, torch.Tensor, torch.Tensor.to, self._device)
            logits.update(zip(indices, self._network(batch).cpu().numpy(), strict=True))
        return [logits[index] for index in range(len(windows))]


def _examples(
    question: Texts, context: Texts, lang: Texts | None, question_lang: Texts | None
) -> list[Example]:
    count = len(question) if _is_several(question) else 1
    questions, contexts = _each("question", question, count), _each("context", context, count)
    langs, question_langs = (
        [None] * count if given is None else [*map(language_code, _each(name, given, count))]
        for name, given in (("lang", lang), ("question_lang", question_lang))
    )
    examples = []
    for i, (asked, text) in enumerate(zip(questions, contexts, strict=True)):
        try:
            check_text(asked, text)
        except IsdgError as error:
            raise IsdgError(f"question {i}: {error}" if count > 1 else str(error)) from None
        examples.append(
            Example(str(i), asked, (text,), lang=langs[i], question_lang=question_langs[i])
        )
    return examples


def _each(name: str, given: Any, count: int) -> list[str]:
    values = list(given) if _is_several(given) else [given] * count
    if len(values) != count or not all(isinstance(value, str) for value in values):
        raise IsdgError(f"`{name}` must be one string, or one for each of the {count} question(s).")
    return values


def _is_several(given: object) -> bool:
    return isinstance(given, Sized) and not isinstance(given, str)


def _usable_device(name: str | torch.device | None) -> torch.device:
    try:
        return torch.empty(
            0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")
        ).device
    except (RuntimeError, AssertionError) as error:
        raise IsdgError(f"the device {str(name)!r} cannot be used here. Choose `cpu`.") from error
