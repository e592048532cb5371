"""Load Stanza's pipelines, run them, and turn their documents into parses."""

import pickle
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.fingerprints import fingerprint
from isdg.core.schema import Parse
from isdg.parsing import trees
from isdg.parsing.base import Parser, PipelineCache
from isdg.parsing.pieces import in_pieces
from isdg.parsing.stanza_models import Models, find_models, stanza_versions
from isdg.parsing.trees import VERSION, Token, Word, bounded, build_parse, joined

_DECODING_MODULES = ("stanza.models.depparse.model", "stanza.models.depparse.head_constraints")


class StanzaParser(PipelineCache, Parser):
    """Stanza's tokeniser, tagger, lemmatiser and parser, from one of its packages."""

    def __init__(self, package: str = "default", device: str | None = None) -> None:
        super().__init__(package, device)
        self._spec = "stanza" if package == "default" else f"stanza:{package}"

    def identity(self, lang: str) -> str:
        if lang not in self._identities:
            models = fingerprint(find_models(lang, self._name).files)
            self._identities[lang] = f"stanza/{VERSION}/{stanza_versions()[0]}/{models}"
        return self._identities[lang]

    def uses_gpu(self) -> bool:
        return not self._on_cpu()

    def parse(self, texts: Sequence[str], lang: str) -> list[Parse]:
        def run(pieces: list[str]) -> list[Parse]:
            if lang not in self._pipelines:
                self._pipelines[lang] = load_stanza(find_models(lang, self._name), self._device)
            documents = annotate(self._pipelines[lang], pieces)
            return [build_parse(one.text, map(tokens_of, one.sentences)) for one in documents]

        return list(map(joined, in_pieces(texts, run)))


def load_stanza(models: Models, device: str | None) -> Any:
    import stanza

    from isdg.core.devices import usable_device

    chosen = device and str(usable_device(device))
    try:
        return stanza.Pipeline(
            models.lang,
            dir=str(models.folder),
            # Stanza would put a model's name, such as kazNERD, in lower case in `processors`.
            processors=list(models.processors),
            package=dict(models.processors),
            download_method=None,
            device=chosen,
            logging_level="CRITICAL",
        )
    except Exception as error:
        folder = models.folder / models.lang
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise IsdgError(
            f"Stanza cannot load its models in {printable(folder)} ({printable(cause)}). "
            f"{_remedy(error)}"
        ) from error


def _remedy(error: Exception) -> str:
    """torch reports a lack of memory and a broken file alike as a `RuntimeError`."""
    text = str(error)
    if isinstance(error, MemoryError) or "out of memory" in text or "allocate memory" in text:
        return "Memory ran out: use fewer parsing workers, another device or `stanza:default_fast`."
    damaged = isinstance(error, pickle.UnpicklingError | EOFError | LookupError | ValueError)
    if damaged or "PytorchStreamReader" in text or "state_dict" in text:
        return "They are damaged, or for another Stanza: delete that folder to download them again."
    return "Mend that cause, or choose another package with `stanza:PACKAGE`."


def annotate(pipeline: Any, texts: list[str]) -> list[Any]:
    """Return a document for each text. Long sentences are cut right after tokenising."""
    from unittest.mock import patch

    from stanza import Document

    blank = [Document([], text=text) for text in texts]
    documents = list(map(_cut_long_sentences, pipeline.processors["tokenize"].bulk_process(blank)))
    worded = [document for document in documents if document.sentences]
    # Stanza has no hook for its decoder, so ours, which finds the same trees, is patched in.
    # `in_pieces` lets one thread at a time get here.
    with ExitStack() as patches:
        for module in filter(None, map(sys.modules.get, _DECODING_MODULES)):
            quick = patch.object(module, "chuliu_edmonds_one_root", trees.best_tree, create=True)
            patches.enter_context(quick)
        done = iter(pipeline.process(worded, processors=set(pipeline.processors) - {"tokenize"}))
    return [next(done) if document.sentences else document for document in documents]


def _cut_long_sentences(document: Any) -> Any:
    from stanza import Document

    if all(len(sentence.tokens) <= trees.MAX_SENTENCE_TOKENS for sentence in document.sentences):
        return document
    sentences = [
        [_entry(number, token) for number, token in enumerate(sentence.tokens[first:last], 1)]
        for sentence in document.sentences
        for first, last in bounded(0, len(sentence.tokens))
    ]
    return Document(sentences, text=document.text)


def _entry(number: int, token: Any) -> dict[str, Any]:
    """Describe a token as Stanza's tokeniser does. `misc` marks those to expand into words."""
    return {
        "id": (number,),
        "text": token.text,
        "misc": token.misc,
        "start_char": token.start_char,
        "end_char": token.end_char,
    }


def tokens_of(sentence: Any) -> list[Token]:
    return [
        Token(
            token.start_char,
            token.end_char,
            [Word(word.text or "", word.upos, word.head, word.deprel) for word in token.words],
        )
        for token in sentence.tokens
    ]
