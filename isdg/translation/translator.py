"""Translate texts of any length, sentence by sentence, through a cache."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.files import cache_folder
from isdg.core.languages import language_code
from isdg.core.progress import progress
from isdg.core.store import JsonStore, sqlite_rows, text_key
from isdg.core.words.scripts import QUERY
from isdg.translation.directions import default_model
from isdg.translation.pieces import Pieces, halves, separator

log = logging.getLogger(__name__)

_PLACEHOLDER = "XYZ"  # models copy an acronym, but translate or drop the marker itself
_FAULTS = {
    "split": "is too long for the model, and is translated in parts",
    "unfinished": "has a translation that did not end within the length limit",
    "untranslated": "has an empty translation, and is kept as it is",
}


class Translator:
    """A translation model for one direction.

    Args:
        model: A name on the Hugging Face Hub, or a folder; None for the direction's default.
        source: The language of the texts.
        target: The language to write.
        device: By default a GPU if there is one.
        batch_size: Sentences that are translated at once.
        beams: The width of the search; by default the model's own.

    `counts` holds how many sentences were `translated` or `cached`, and how many of them were
    `split`, `unfinished` or `untranslated`.
    """

    def __init__(
        self,
        model: str | None,
        source: str,
        target: str,
        *,
        device: str | None = None,
        batch_size: int = 32,
        beams: int | None = None,
    ) -> None:
        self.source, self.target = language_code(source) or "", language_code(target) or ""
        if not self.source or not self.target or self.source == self.target:
            raise IsdgError(
                f"cannot translate {quoted(source or '')} to {quoted(target or '')}. "
                "Name two different languages."
            )
        if batch_size < 1 or (beams is not None and beams < 1):
            raise IsdgError("the batch size and the number of beams must be at least 1.")
        from isdg.translation.model import Seq2Seq

        name = str(model or default_model(self.source, self.target))
        self._model = Seq2Seq(name, self.source, self.target, device=device, beams=beams)
        self._cache = JsonStore("translations/v2", self._model.identity)
        self._batch_size = batch_size
        self.counts: Counter[str] = Counter()

    def translate(self, texts: Sequence[str]) -> list[str]:
        """Translate each text, and keep its line breaks and any `<Query>` marker."""
        done = self.pieces(texts)
        return [done[text][1].text for text in texts]

    def pieces(self, texts: Iterable[str]) -> dict[str, tuple[Pieces, Pieces]]:
        """Return each text and its translation, cut into sentences that correspond."""
        cut = [Pieces.cut(text, self.source) for text in dict.fromkeys(texts)]
        done = self._sentences(sentence for one in cut for sentence in one.sentences)
        return {
            one.text: (one, one.replaced(map(done.__getitem__, one.sentences), self.target))
            for one in cut
        }

    def _sentences(self, sentences: Iterable[str]) -> dict[str, str]:
        """Translate each text as one sentence.

        Where the model loses a marker's placeholder, the text on each side is translated alone.
        """
        masked = {sentence: sentence.replace(QUERY, _PLACEHOLDER) for sentence in sentences}
        whole, done, sides = self._any_length(masked.values()), {}, {}
        for sentence, text in masked.items():
            markers = sentence.count(QUERY)
            if not markers:
                done[sentence] = whole[text]
            elif text.count(_PLACEHOLDER) == whole[text].count(_PLACEHOLDER) == markers:
                done[sentence] = whole[text].replace(_PLACEHOLDER, QUERY)
            else:
                sides[sentence] = [side.strip() for side in sentence.split(QUERY)]
        alone = self._any_length(side for parts in sides.values() for side in parts)
        for sentence, parts in sides.items():
            done[sentence] = f" {QUERY} ".join(alone[side] for side in parts).strip()
        return done

    def _any_length(self, sentences: Iterable[str]) -> dict[str, str]:
        """Text without letters stays as it is, and what is too long is halved until it fits."""
        done = {sentence: sentence for sentence in sentences}
        worded = [sentence for sentence in done if any(map(str.isalpha, sentence))]
        if not worded:
            return done
        lengths = dict(zip(worded, self._model.lengths(worded), strict=True))
        longest = self._model.longest_input
        parts = {text: halves(text) for text in worded if lengths[text] > longest and text[1:]}
        self._count("split", list(parts))
        fitting = [text for text in worded if text not in parts]
        done |= self._run(sorted(fitting, key=lengths.__getitem__, reverse=True))
        shorter = self._any_length(half for pair in parts.values() for half in pair)
        for text, pair in parts.items():
            done[text] = separator(self.target).join(shorter[half] for half in pair)
        return done

    def _run(self, sentences: list[str]) -> dict[str, str]:
        outputs = self._format_1_outputs(sentences) | self._cache.read(sentences)
        self.counts["cached"] += len(outputs)
        waiting = [sentence for sentence in sentences if sentence not in outputs]
        with progress("Translating", total=len(waiting), unit="sentences") as done:
            for start in range(0, len(waiting), self._batch_size):
                batch = waiting[start : start + self._batch_size]
                finished = dict(zip(batch, self._model.generate(batch), strict=True))
                self._cache.write(finished)
                outputs |= finished
                self.counts["translated"] += len(batch)
                done.update(len(batch))
        self._count("unfinished", [text for text, (_, ended) in outputs.items() if not ended])
        self._count("untranslated", [text for text, (output, _) in outputs.items() if not output])
        return {text: output or text for text, (output, _) in outputs.items()}

    def _format_1_outputs(self, texts: list[str]) -> dict[str, tuple[str, bool]]:
        name = f"translations/v1/{text_key(self._model.format_1_identity).hex()}.sqlite"
        keys = {text: (text_key(text),) for text in texts}
        query = "SELECT text, ended FROM outputs WHERE key = ?"
        return sqlite_rows(cache_folder() / name, query, keys)

    def _count(self, fault: str, sentences: list[str]) -> None:
        if sentences and not self.counts[fault]:
            log.warning(f"warning: {quoted(sentences[0])} {_FAULTS[fault]}. Others may follow.")
        self.counts[fault] += len(sentences)
