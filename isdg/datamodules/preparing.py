"""Turning a set of questions into windows, through the caches of parses and of features."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from isdg.core.digests import digest
from isdg.core.display import counted
from isdg.core.files import cache_folder
from isdg.core.reading import errors_in_file
from isdg.core.schema import Example
from isdg.datamodules.feature_store import FORMAT, FeatureStore
from isdg.datamodules.model_inputs import ModelInputs
from isdg.datamodules.sets import QuestionSet, some_ids
from isdg.evaluation.scoring import score_answer
from isdg.features.preprocessing import Preprocessor, languages
from isdg.features.windows import Featurizer, Window
from isdg.graph.nodes import Ints
from isdg.models.decoding import Decoder
from isdg.parsing import AUTO
from isdg.vectors import WordVectors

_ANY_SPAN = Decoder(max_length=2**15, whole_words=False)


@dataclass(frozen=True)
class PreparedSet:
    """A set of questions with its windows."""

    questions: QuestionSet
    store: FeatureStore
    vectors: tuple[WordVectors, ...] = ()
    _oracles: dict[Decoder, dict[str, float]] = field(default_factory=dict, init=False)

    def windows_of(self, example: int) -> list[Window]:
        return [self.store[index] for index in self.store.windows_of(example)]

    def trainable(self, *, unanswerable: bool = True) -> Ints:
        """Return the windows to train on. A question whose answer is in no window has none."""
        lost = self._lost if unanswerable else ~self._answered
        return np.flatnonzero(~lost[self.store.rows["example"]])

    def counts(self) -> dict[str, int]:
        examples = self.questions.examples
        return {
            "windows": len(self.store),
            "questions_repaired": sum(one.id in self.questions.repaired for one in examples),
            **self.store.counts,
            "answers_in_no_window": int(self._lost.sum()) + self.questions.left_out,
        }

    def oracle(self, decoder: Decoder = _ANY_SPAN) -> dict[str, float]:
        """Return the best scores that any model could reach under the decoder's rules."""
        if decoder not in self._oracles:
            scorer, best = self.questions.scorer, []
            for index, example in enumerate(self.questions.examples):
                texts = decoder.reachable(example, self.windows_of(index)) or {""}
                best.append(
                    np.max([score_answer(x, example, scorer, example.lang) for x in texts], 0)
                )
            exact_match, f1 = 100 * np.mean(best, axis=0)
            self._oracles[decoder] = {"exact_match": float(exact_match), "f1": float(f1)}
        return self._oracles[decoder]

    def describe(self, split: str, model: ModelInputs) -> str:
        """Say in one line how large the set is, and what was cut, repaired or dropped."""
        counts, examples = self.counts(), self.questions.examples
        facts = [counted(len(examples), "question"), counted(counts.pop("windows"), "window")]
        if words := counts.pop("words", 0):
            facts.append(f"vectors for {counts.pop('words_with_vector') / words:.1%} of the words")
        counts["unanswerable"] = sum(one.unanswerable for one in examples)
        fates = {}
        if split == "train":
            fate = "dropped" if model.shares_softmax else "the model learns to abstain on them"
            fates = {"answers_in_no_window": " (dropped)", "unanswerable": f" ({fate})"}
        for name, count in counts.items():
            if count:
                facts.append(f"{name.replace('_', ' ')}: {count}{fates.get(name, '')}")
        if split in ("val", "test"):
            facts.append(f"oracle EM {self.oracle(model.decoder)['exact_match']:.1f}")
        line = f"{split} {self.questions.name}: {', '.join(facts)}"
        if split == "train" and (lost := np.flatnonzero(self._lost).tolist()):
            line += f". In no window: {some_ids(examples[index].id for index in lost)}"
        return line

    @cached_property
    def _answered(self) -> np.ndarray:
        """(questions,) whether some window shows a gold span"""
        rows = self.store.rows
        answered = np.zeros(len(self.questions.examples), bool)
        answered[rows["example"][rows["first"] != rows["null"]]] = True
        return answered

    @cached_property
    def _lost(self) -> np.ndarray:
        """(questions,) whether the question has an answer that no window shows"""
        has_answer = np.array([bool(one.answers) for one in self.questions.examples], bool)
        return has_answer & ~self._answered


class Preparer:
    """Builds the windows of a set, unless the cache has them."""

    def __init__(
        self, featurizer: Featurizer, *, workers: int = 1, device: str | None = None
    ) -> None:
        self._preprocessor = Preprocessor(featurizer, workers=workers, device=device)

    def auto_is_universal(self, sets: Iterable[QuestionSet]) -> bool:
        """Whether the parser `auto` chooses `universal` for every language of these sets."""
        if not self._preprocessor.featurizer.needs_parses:
            return False
        langs = languages(x for one in sets if one.annotators.parser == AUTO for x in one.examples)
        return set(map(self._preprocessor.default_parser, langs)) == {"universal"}

    def prepare(self, questions: QuestionSet) -> PreparedSet:
        examples, annotators = questions.examples, questions.annotators
        with errors_in_file(Path(questions.path)):
            langs = languages(examples)
            identity = self._preprocessor.identity(langs, annotators)
            key = digest([FORMAT, content_digest(examples), identity])[:32]
            store = FeatureStore(cache_folder() / "features" / key)
            if not store.is_whole():
                counts = Counter(questions_cut=0, unknown_relations=0)
                store.write(self._preprocessor.windows(examples, annotators, counts), counts)
        vectors = self._preprocessor.vectors(langs, annotators)
        return PreparedSet(questions, store, tuple(vectors.values()))

    def parse_shard(self, questions: QuestionSet, shard: tuple[int, int]) -> int:
        """Parse one share of the texts into the cache, and return how many the cache lacked."""
        with errors_in_file(Path(questions.path)):
            return self._preprocessor.parse_shard(questions.examples, questions.annotators, shard)


def content_digest(examples: Iterable[Example]) -> str:
    """Hash everything that a model sees of the examples, in their order."""
    content = hashlib.sha256()
    for one in examples:
        golds = [(gold.text, gold.start, gold.context) for gold in one.targets]
        texts = [one.question, one.contexts, one.offsets, one.lang, one.question_lang]
        content.update(digest([texts, golds]).encode())
    return content.hexdigest()
