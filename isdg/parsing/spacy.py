"""Find and load spaCy's pipelines, and parse with those trained on Universal Dependencies."""

import importlib.metadata
import importlib.util
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.fingerprints import fingerprint
from isdg.core.schema import Parse
from isdg.core.words.scripts import base_language
from isdg.parsing.base import PARSING, Job, Parser, PipelineCache
from isdg.parsing.pieces import in_pieces
from isdg.parsing.trees import RELATION_INDEX, VERSION, Token, Word, bounded, build_parse, joined

# spaCy's own pipelines for these languages use the ClearNLP, TIGER and Stanford label sets.
_NOT_UD = {"en": "en_core_web", "de": "de_core_news", "zh": "zh_core_web"}

# UD pipelines have a stray label or two; under other schemes half or more are foreign.
_MIN_UD_SHARE = 0.8


class SpacyParser(PipelineCache, Parser):
    """`pipeline` is a package or a folder. The default is the language's largest installed one."""

    def __init__(self, pipeline: str | None = None) -> None:
        super().__init__(pipeline)
        self._spec = f"spacy:{pipeline}" if pipeline else "spacy"

    def identity(self, lang: str) -> str:
        if lang not in self._identities:
            folder = _find(self._name, lang)
            self._identities[lang] = f"spacy/{VERSION}/{pipeline_identity(folder)}"
        return self._identities[lang]

    def parse(self, texts: Sequence[str], lang: str) -> list[Parse]:
        def run(pieces: list[str]) -> list[Parse]:
            if lang not in self._pipelines:
                folder = _find(self._name, lang)
                self._pipelines[lang] = load_spacy(folder, ["ner", "lemmatizer"])
            documents = zip(pieces, self._pipelines[lang].pipe(pieces, batch_size=64), strict=True)
            return [build_parse(piece, _sentences(document)) for piece, document in documents]

        return list(map(joined, in_pieces(texts, run)))


def _find(name: str | None, lang: str) -> Path:
    """Return the folder of the pipeline's data, or raise if its trees would not be UD's."""
    base = base_language(lang)
    if name is None and base in _NOT_UD:
        raise _not_ud(f"{_NOT_UD[base]}_*", lang)
    folder, title, meta = find_pipeline(name, lang, PARSING)
    labels = {label.partition(":")[0].lower() for label in meta.get("labels", {}).get("parser", [])}
    if not labels:
        raise PARSING.impossible(lang, f"spaCy's pipeline {title} has no dependency parser")
    if len(labels & RELATION_INDEX.keys()) < _MIN_UD_SHARE * len(labels):
        raise _not_ud(title, lang)
    return folder


def _not_ud(name: str, lang: str) -> IsdgError:
    return PARSING.impossible(
        lang,
        f"the labels of spaCy's pipeline {name} are not Universal Dependencies, so its trees "
        "do not carry over to other languages; the parser `stanza` gives trees that do",
    )


def _sentences(document: Any) -> list[list[Token]]:
    """Return sentences of bounded length, without the tokens that spaCy makes of white space."""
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


def find_pipeline(chosen: str | None, lang: str, job: Job) -> tuple[Path, str, dict[str, Any]]:
    """Return a pipeline's data folder, its own name and its `meta.json`, without importing spaCy.

    chosen: a package or folder; by default the language's largest installed pipeline
    """
    if importlib.util.find_spec("spacy") is None:
        raise IsdgError("spaCy is not installed. Run `pip install spacy`, or use `stanza`.")
    base = base_language(lang)
    genre = "web" if base in ("en", "zh") else "news"
    names = [chosen] if chosen else [f"{base}_core_{genre}_{size}" for size in ("lg", "md", "sm")]
    folder = next(filter(None, map(_data_folder, names)), None)
    if folder is None:
        raise job.impossible(
            lang,
            f"spaCy's pipeline {names[-1]} is neither installed nor a folder; if spaCy "
            f"publishes it, `python -m spacy download {names[-1]}` installs it",
        )
    with loading(folder):
        meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
        name = f"{meta['lang']}_{meta['name']}"
    if meta["lang"] not in (base, "xx"):
        raise job.impossible(lang, f'spaCy\'s pipeline {name} is for "{meta["lang"]}"')
    return folder, name, meta


def pipeline_identity(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return f"{importlib.metadata.version('spacy')}/{fingerprint(files)}"


def load_spacy(folder: Path, exclude: Sequence[str]) -> Any:
    import spacy

    with loading(folder):
        return spacy.load(folder, exclude=exclude)


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Report any error within the block as a damaged pipeline."""
    try:
        yield
    except Exception as error:
        cause = printable(" ".join(str(error).split()))
        raise IsdgError(
            f"spaCy cannot load the pipeline in {printable(folder)} ({cause}). Install it again."
        ) from error


def _data_folder(name: str) -> Path | None:
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    root = Path(spec.origin).parent if spec and spec.origin else Path(name).expanduser()
    configs = [root / "config.cfg", *sorted(root.glob(f"{root.name}-*/config.cfg"))]
    return next((config.parent for config in configs if config.is_file()), None)
