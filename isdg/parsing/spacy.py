"""The spaCy adapter, for pipelines that were trained on Universal Dependencies."""

import importlib.metadata
import importlib.util
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from isdg.errors import IsdgError
from isdg.parsing.base import Parser, fingerprint, no_parser
from isdg.parsing.trees import RELATION_INDEX, VERSION, Token, Word, bounded, build_parse
from isdg.schema import Parse

# spaCy's own pipelines for these languages use the ClearNLP, TIGER and Stanford label sets.
_NOT_UD = {"en": "en_core_web", "de": "de_core_news", "zh": "zh_core_web"}
_SIZES = ("lg", "md", "sm")

# UD pipelines have a stray label or two; under other schemes half or more are foreign.
_MIN_UD_SHARE = 0.8


class SpacyParser(Parser):
    """A pipeline by package name or folder; without one, the language's largest installed."""

    def __init__(self, pipeline: str | None = None) -> None:
        self._name = pipeline
        self._identities: dict[str, str] = {}
        self._pipelines: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_pipelines": {}}

    def identity(self, lang: str) -> str:
        if lang not in self._identities:
            files = sorted(path for path in _find(self._name, lang).rglob("*") if path.is_file())
            version = importlib.metadata.version("spacy")
            self._identities[lang] = f"spacy/{VERSION}/{version}/{fingerprint(files)}"
        return self._identities[lang]

    def parse(self, texts: Sequence[str], lang: str) -> list[Parse]:
        if lang not in self._pipelines:
            self._pipelines[lang] = _load(_find(self._name, lang))
        documents = self._pipelines[lang].pipe(texts, batch_size=64)
        return [
            build_parse(text, _sentences(document))
            for text, document in zip(texts, documents, strict=True)
        ]


def _find(name: str | None, lang: str) -> Path:
    """The folder with the pipeline's data, once it is known to suit."""
    if importlib.util.find_spec("spacy") is None:
        raise IsdgError("spaCy is not installed. Run `pip install spacy`, or use `stanza`.")
    if name is None and lang in _NOT_UD:
        raise _not_ud(f"{_NOT_UD[lang]}_*", lang)
    names = [name] if name else [f"{lang}_core_news_{size}" for size in _SIZES]
    folder = next(filter(None, map(_data_folder, names)), None)
    if folder is None:
        raise no_parser(
            lang,
            f"spaCy's pipeline {names[-1]} is neither installed nor a folder; if spaCy "
            f"publishes it, `python -m spacy download {names[-1]}` installs it",
        )
    _check(folder, lang)
    return folder


def _data_folder(name: str) -> Path | None:
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    root = Path(spec.origin).parent if spec and spec.origin else Path(name).expanduser()
    configs = [root / "config.cfg", *sorted(root.glob(f"{root.name}-*/config.cfg"))]
    return next((config.parent for config in configs if config.is_file()), None)


def _check(folder: Path, lang: str) -> None:
    try:
        meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
        name = f"{meta['lang']}_{meta['name']}"
    except (OSError, ValueError, KeyError) as error:
        raise _damaged(folder, error) from error
    if meta["lang"] not in (lang.partition("-")[0], "xx"):
        raise no_parser(lang, f'spaCy\'s pipeline {name} is for "{meta["lang"]}"')
    labels = {label.partition(":")[0].lower() for label in meta.get("labels", {}).get("parser", [])}
    if not labels:
        raise no_parser(lang, f"spaCy's pipeline {name} has no dependency parser")
    if len(labels & RELATION_INDEX.keys()) < _MIN_UD_SHARE * len(labels):
        raise _not_ud(name, lang)


def _not_ud(name: str, lang: str) -> IsdgError:
    return no_parser(
        lang,
        f"the labels of spaCy's pipeline {name} are not Universal Dependencies, so its trees "
        "do not carry over to other languages; the parser `stanza` gives trees that do",
    )


def _damaged(folder: Path, error: Exception) -> IsdgError:
    return IsdgError(f"spaCy cannot load the pipeline in {folder} ({error}). Install it again.")


def _load(folder: Path) -> Any:
    import spacy

    try:
        return spacy.load(folder, exclude=["ner", "lemmatizer"])
    except Exception as error:
        raise _damaged(folder, error) from error


def _sentences(document: Any) -> list[list[Token]]:
    """Sentences of bounded length, without the tokens that spaCy makes of white space."""
    sentences = [[token for token in span if not token.is_space] for span in document.sents]
    return [
        _tokens(tokens[first:last])
        for tokens in sentences
        for first, last in bounded(0, len(tokens))
    ]


def _tokens(tokens: list[Any]) -> list[Token]:
    """A word whose head is not among `tokens` takes its nearest ancestor that is, or the root."""
    numbers = {token.i: number for number, token in enumerate(tokens, 1)}
    heads = [
        next((numbers[above.i] for above in token.ancestors if above.i in numbers), 0)
        for token in tokens
    ]
    root = heads.index(0)
    result = []
    for index, (token, head) in enumerate(zip(tokens, heads, strict=True)):
        if index == root:
            word = Word(token.text, token.pos_, 0, "root")
        else:
            word = Word(token.text, token.pos_, head or root + 1, token.dep_ if head else "dep")
        result.append(Token(token.idx, token.idx + len(token), [word]))
    return result
