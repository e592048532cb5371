"""Windows of whole words, and their batches, for DocumentQA.

A window is a marker, a segment of the context, and then the question, so that a context word has
the same position in the window as in the logits.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from isdg.config import DocumentQAConfig, InputConfig
from isdg.core.schema import Example
from isdg.core.words.splitting import token_spans
from isdg.features.batching import targets
from isdg.features.windows import INSERTED, Annotations, Featurizer, Window, plain_tokens
from isdg.graph.edges import LINK, join
from isdg.graph.nodes import Ints, Records
from isdg.nn.batch import WordBatch, Words
from isdg.nn.documentqa import CHARACTERS
from isdg.vectors import WordVectors

# A token's id is the row of its word vector, or one of these.
_UNKNOWN, _DOCUMENT, _PARAGRAPH = -1, -2, -3
_OWN_CHARACTERS = 0x530
"""Latin, Greek and Cyrillic letters have an embedding each. Other characters share the rest."""


class _Split(NamedTuple):
    tokens: Records
    words: list[str]


class WordFeaturizer(Featurizer):
    """Splits texts into words and looks each up in the vectors of its language."""

    def __init__(self, config: InputConfig, vector_width: int) -> None:
        super().__init__(config, specials=1)
        self.vector_width = vector_width

    @property
    def identity(self) -> dict[str, object]:
        config = self.config
        return {"words": [config.window, config.step, config.question_length]}

    def windows(
        self, examples: Sequence[Example], annotations: Annotations, counts: Counter[str]
    ) -> Iterator[Window]:
        for index, example in enumerate(examples):
            tables = [annotations.vectors[example.lang], annotations.vectors[example.question_lang]]
            asked = self._question(example, annotations, counts)
            for number, text in enumerate(example.contexts):
                context = _split(text, example.lang, tables[0], counts)
                starts, ends = context.tokens["start"], context.tokens["end"]
                spans = self._gold_spans(example, number, starts, ends)
                leading = not (example.offsets and example.offsets[number])
                for start, stop in self._segments(len(context.words), len(asked.words)):
                    marker = _markers(_DOCUMENT if leading and not start else _PARAGRAPH, 1)
                    tokens = join(marker, context.tokens[start:stop], asked.tokens)
                    first, last = self._mark_gold(tokens, spans, (start, stop), 1) or (0, 0)
                    words = ["", *context.words[start:stop], *asked.words]
                    spelled = json.dumps([[table.identity for table in tables], words])
                    spelling = np.frombuffer(spelled.encode(), np.uint8)
                    yield Window(index, number, 0, first, last, tokens, np.empty(0, LINK), spelling)

    def _question(self, example: Example, annotations: Annotations, counts: Counter[str]) -> _Split:
        text, lang = " ".join(example.question.split()), example.question_lang
        tokens, words = _split(text, lang, annotations.vectors[lang], counts)
        length = self._question_length(len(words), annotations, counts)
        ids, words = tokens["id"][:length], words[:length]
        if annotations.hide_question or not words:
            ids, words = np.full(len(words) or 1, _UNKNOWN), [""] * (len(words) or 1)
        return _Split(plain_tokens(ids), words)


class WordCollator:
    """Pads questions and contexts apart, and fetches their word vectors."""

    def __init__(self, config: DocumentQAConfig, vectors: Iterable[WordVectors]) -> None:
        self.config = config
        self.vectors = {table.identity: table for table in vectors}

    def __call__(self, windows: Sequence[Window], questions: Ints | None = None) -> WordBatch:
        """questions: (windows,) under shared normalisation, a number for each one's question"""
        numbers = {"": 0}
        contexts, asked = [], []
        for window in windows:
            tables, words = json.loads(window.spelling.tobytes())
            spellings = np.array([numbers.setdefault(word, len(numbers)) for word in words])
            ids, size = window.tokens["id"], int(window.tokens["type"].sum())
            contexts.append((ids[:size], spellings[:size], self.vectors[tables[0]]))
            asked.append((ids[size:], spellings[size:], self.vectors[tables[1]]))
        characters = torch.from_numpy(_characters(list(numbers), self.config.word_length))
        answers, groups = targets(windows, questions)
        return WordBatch(self._padded(contexts), self._padded(asked), characters, answers, groups)

    def _padded(self, texts: Sequence[tuple[Ints, Ints, WordVectors]]) -> Words:
        """texts: for each, (words,) ids, (words,) spellings, and the vectors that the ids mean"""
        lengths = np.array([len(ids) for ids, _, _ in texts])
        mask = np.arange(lengths.max()) < lengths[:, None]
        vectors = np.zeros((*mask.shape, self.config.vector_width), np.float32)
        kinds, spellings = np.zeros((2, *mask.shape), np.int64)
        for row, (ids, spelled, table) in enumerate(texts):
            known = np.flatnonzero(ids >= 0)
            vectors[row, known] = table.matrix[ids[known]]
            kinds[row, : len(ids)], spellings[row, : len(ids)] = np.maximum(-ids, 0), spelled
        return Words(*map(torch.from_numpy, (vectors, kinds, spellings, mask)))


def _split(text: str, lang: str | None, vectors: WordVectors, counts: Counter[str]) -> _Split:
    """Split a text into words and punctuation, with a marker at each line break between them."""
    spans = token_spans(text, lang)
    words = [text[start:end] for start, end in spans]
    tokens = plain_tokens(vectors.rows(words))
    tokens["start"], tokens["end"] = np.array(spans, np.int64).reshape(-1, 2).T
    tokens["type"] = 1
    counted = np.array([word[0].isalnum() for word in words], bool)
    counts["words"] += int(counted.sum())
    counts["words_with_vector"] += int((counted & (tokens["id"] >= 0)).sum())

    breaks = [i for i in range(1, len(spans)) if "\n" in text[spans[i - 1][1] : spans[i][0]]]
    for at in reversed(breaks):
        words.insert(at, "")
    return _Split(np.insert(tokens, breaks, _markers(_PARAGRAPH, len(breaks))), words)


def _markers(kind: int, count: int) -> Records:
    tokens = plain_tokens(np.full(count, kind))
    tokens["type"], tokens["start"], tokens["end"] = 1, INSERTED, INSERTED
    return tokens


def _characters(words: Sequence[str], length: int) -> Ints:
    """Return the index of each character's embedding, (words, length), and 0 past a word's end."""
    codes = np.array(words, f"<U{length}").view("<u4").reshape(-1, length).astype(np.int64)
    shared = _OWN_CHARACTERS + codes % (CHARACTERS - _OWN_CHARACTERS)
    return np.where(codes < _OWN_CHARACTERS, codes, shared)
