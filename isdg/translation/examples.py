"""Translate a corpus's questions, contexts and answers, a bounded number at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

from isdg.core.batches import sized_batches
from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.schema import Example, Gold
from isdg.core.words.answers import find_answers
from isdg.translation.spans import Placed, place_answers, translate_answers
from isdg.translation.translator import Translator

Mode = Literal["train", "test"]

_CHUNK_CHARACTERS = 2_000_000


@dataclass
class CorpusTranslator:
    """Turns examples of any language into examples of the language `target`.

    open_translator: gives the one translator from a language into `target`
    open_domain:     whether answers are aliases, as in XQA, rather than spans
    questions_only:  whether the contexts stay in their own language
    counts:          the `questions` read, and those with `answers_kept`, `answers_lost`, `aliases`
    routes:          how the kept spans were found
    """

    open_translator: Callable[[str], Translator]
    target: str
    mode: Mode
    open_domain: bool
    questions_only: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    routes: Counter[str] = field(default_factory=Counter)

    def __call__(self, examples: Iterable[Example]) -> Iterator[Example]:
        for (lang, question_lang), group in groupby(examples, self._languages):
            for chunk in sized_batches(group, _characters, _CHUNK_CHARACTERS):
                yield from self._translate(chunk, lang, question_lang)

    def _languages(self, example: Example) -> tuple[str, str]:
        about = f"question {quoted(example.id)}"
        if not example.lang:
            raise IsdgError(f"{about}: the data does not say what language it is in. Give --lang.")
        question_lang = example.question_lang or example.lang
        if question_lang == self.target and (self.questions_only or example.lang == self.target):
            raise IsdgError(f"{about} is in {self.target} already. Check --lang and --to.")
        if self.mode == "train" and not example.labelled:
            raise IsdgError(f"{about} has no answer to train on. Fill it in, or give --mode test.")
        return example.lang, question_lang

    def _translate(self, chunk: list[Example], lang: str, question_lang: str) -> Iterator[Example]:
        self.counts["questions"] += len(chunk)
        if question_lang != self.target:
            texts = self.open_translator(question_lang).translate([one.question for one in chunk])
            chunk = [replace(one, question=text) for one, text in zip(chunk, texts, strict=True)]
        new_lang = lang if self.questions_only else self.target
        if lang == new_lang:
            self.counts["answers_kept"] += sum(bool(one.answers) for one in chunk)
        else:
            carry = self._with_aliases if self.open_domain else self._with_spans
            chunk = list(carry(chunk, self.open_translator(lang)))
        return (replace(one, lang=new_lang, question_lang=self.target) for one in chunk)

    def _with_aliases(self, chunk: list[Example], translator: Translator) -> Iterator[Example]:
        """Every question stays. Its answer is lost if the documents held it and no longer do."""
        documents = iter(translator.translate([text for one in chunk for text in one.contexts]))
        golds = [gold.text for one in chunk for gold in one.answers]
        translations = dict(zip(golds, translate_answers(golds, translator), strict=True))
        for one in chunk:
            contexts = tuple(next(documents) for _ in one.contexts)
            original = [gold.text for gold in one.answers]
            translated = [translations[text] for text in original]
            aliases = list(dict.fromkeys(translated + original))
            self.counts["aliases"] += len(aliases) > len(set(translated))
            if _holds(contexts, aliases, translator.target):
                self.counts["answers_kept"] += 1
            elif _holds(one.contexts, original, translator.source):
                self.counts["answers_lost"] += 1
            yield replace(one, contexts=contexts, answers=tuple(map(Gold, aliases)))

    def _with_spans(self, chunk: list[Example], translator: Translator) -> Iterator[Example]:
        """A question that loses its answers is left out of training, and unlabelled in a test."""
        pieces = translator.pieces(one.contexts[0] for one in chunk)
        wanted = [(gold, *pieces[one.contexts[0]]) for one in chunk for gold in one.answers]
        # Rewriting a test context around its answer would leak the answer's place into it.
        places = iter(place_answers(wanted, translator, rewrite=self.mode == "train"))
        for one in chunk:
            found = [placed for _ in one.answers if (placed := next(places))]
            if found:
                yield self._answered(one, found)
                continue
            self.counts["answers_lost"] += bool(one.answers)
            if self.mode == "test" or not one.answers:
                yield replace(one, contexts=(pieces[one.contexts[0]][1].text,), answers=())

    def _answered(self, example: Example, found: list[Placed]) -> Example:
        best = min(found, key=lambda placed: placed.route == "marked_sentence")
        found = [placed for placed in found if placed.context == best.context]
        self.counts["answers_kept"] += 1
        self.counts["aliases"] += any(placed.answers[1:] for placed in found)
        self.routes[best.route] += 1
        answers = dict.fromkeys(gold for placed in found for gold in placed.answers)
        return replace(example, contexts=(best.context,), answers=tuple(answers))


def _holds(contexts: Sequence[str], aliases: Sequence[str], lang: str) -> bool:
    return any(find_answers(text, aliases, lang) for text in contexts)


def _characters(example: Example) -> int:
    return len(example.question) + sum(map(len, example.contexts))
