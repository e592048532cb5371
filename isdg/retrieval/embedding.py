"""Embed sentences and questions as unit vectors, with any sentence-transformers model."""

import logging
import os
import textwrap
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import product
from math import ceil
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.fingerprints import fingerprint
from isdg.core.progress import progress
from isdg.core.quiet import quiet_transformers
from isdg.core.store import Store, text_key
from isdg.core.words.sentences import running_sentences
from isdg.core.words.splitting import split_words

log = logging.getLogger(__name__)

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_FORMAT = 1  # a record is a vector in little-endian float16
_SENTENCE_WORDS = 64
_TEXTS_PER_WRITE = 256
_VECTORS_KEPT = 50_000
_PROMPT_NAMES = {"query": ("query",), "document": ("document", "passage", "corpus")}

Vectors = NDArray[np.float16]


def sentences_to_embed(text: str) -> list[str]:
    """Split a text into sentences, and long sentences into parts that a model reads whole."""
    found = []
    for start, end in running_sentences(text, None):
        sentence = " ".join(text[start:end].split())
        parts = ceil(len(split_words(sentence, None)) / _SENTENCE_WORDS)
        if parts > 1:
            found += textwrap.wrap(sentence, ceil(1.15 * len(sentence) / parts))
        elif parts:
            found.append(sentence)
    return found


class _Role(NamedTuple):
    """How questions or sentences are embedded. `identity` changes whenever their vectors would."""

    encode: Callable[..., NDArray[np.floating]]
    identity: str


class Embedder:
    """Loads its model on first use, and caches its vectors. Threads may share it.

    model: a name on the Hugging Face Hub, or a folder
    query_prompt, document_prompt: replace the model's own prompts for questions and for sentences
    store_questions: cache the questions' vectors on disk too, like those of sentences
    """

    def __init__(
        self,
        model: str | Path = DEFAULT_MODEL,
        device: str | None = None,
        *,
        query_prompt: str | None = None,
        document_prompt: str | None = None,
        store_questions: bool = False,
    ) -> None:
        folder = Path(model).expanduser()
        self.name, self._device = str(folder if folder.is_dir() else model), device
        self._prompts = {"query": query_prompt, "document": document_prompt}
        self._roles: dict[str, _Role] = {}
        self._recent: LRUCache[tuple[str, str], bytes] = LRUCache(_VECTORS_KEPT)
        self._lock = Lock()
        self._store_questions, self._writable = store_questions, True

    @property
    def identity(self) -> str:
        """This string changes whenever the sentences' vectors would. Reading it loads the model."""
        return self._role("document").identity

    def sentences(self, texts: Sequence[str]) -> Vectors:
        """returns: (texts, width)"""
        return self._vectors("document", texts, on_disk=True)

    def questions(self, texts: Sequence[str]) -> Vectors:
        """returns: (texts, width)"""
        return self._vectors("query", texts, on_disk=self._store_questions)

    def _vectors(self, role: str, texts: Sequence[str], *, on_disk: bool) -> Vectors:
        encode, identity = self._role(role)
        with self._lock:
            records = {text: self._recent.get((role, text), b"") for text in texts}
        new = [text for text, record in records.items() if not record]
        store = Store("embeddings", f"{_FORMAT} {role} {identity}")
        if on_disk and new:
            wanted = {text_key(text): text for text in new}
            records |= {wanted[key]: record for key, record in store.read(wanted)}
        missing = sorted((text for text in new if not records[text]), key=len)
        unit = "questions" if role == "query" else "sentences"
        with progress("Embedding", unit=unit, total=len(missing)) as bar:
            for first in range(0, len(missing), _TEXTS_PER_WRITE):
                batch = missing[first : first + _TEXTS_PER_WRITE]
                with self._lock:
                    vectors = encode(batch, normalize_embeddings=True, show_progress_bar=False)
                records.update(zip(batch, map(bytes, vectors.astype("<f2")), strict=True))
                if on_disk:
                    self._write(store, {text_key(text): records[text] for text in batch})
                bar.update(len(batch))
        with self._lock:
            self._recent.update(((role, text), records[text]) for text in new[:_VECTORS_KEPT])
        flat = np.frombuffer(b"".join(records[text] for text in texts), "<f2")
        return flat.reshape(len(texts), -1 if texts else 0)

    def _write(self, store: Store, records: dict[bytes, bytes]) -> None:
        """An unwritable cache gives one warning, so that a read-only service still answers."""
        try:
            if self._writable:
                store.write(records)
        except IsdgError as error:
            self._writable = False
            log.warning(f"warning: embeddings are not kept for later runs: {error}")

    def _role(self, role: str) -> _Role:
        with self._lock:
            if not self._roles:
                model, identity = _load(self.name, self._device), _identity(self.name)
                self._roles = {
                    name: _with_prompt(model, identity, name, prompt)
                    for name, prompt in self._prompts.items()
                }
            return self._roles[role]


shared_embedder = lru_cache(maxsize=2)(Embedder)  # for callers that have no place to keep one


def _with_prompt(model: Any, identity: str, role: str, prompt: str | None) -> _Role:
    """The library adds empty `query` and `document` prompts, which would hide a model's own."""
    if prompt is None:
        names = (*_PROMPT_NAMES[role], model.default_prompt_name)
        prompt = next(filter(None, map(model.prompts.get, names)), "")
    if prompt or any(model.prompts.values()):
        identity += f" {prompt!r}"
    if model.dtype and model.dtype.itemsize == 2:
        identity += f" {model.dtype}"
    return _Role(partial(getattr(model, f"encode_{role}"), prompt=prompt), identity)


def _load(name: str, device: str | None) -> Any:
    """On a CPU the model runs in float32, since half precision is several times slower there."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.util import get_device_name

    device = device or get_device_name()
    on_cpu = device.startswith("cpu")
    try:
        with quiet_transformers():
            options = {"dtype": "float32"} if on_cpu else {}
            model = SentenceTransformer(name, device="cpu", model_kwargs=options)
        if missing := _missing_weights(model):
            raise ValueError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
        return model.float() if on_cpu else model.to(device)
    except Exception as error:  # the Hub, the network and each kind of module raise their own
        reason = printable(str(error).strip().partition("\n")[0][:200])
        raise IsdgError(
            f"cannot load the embedding model {printable(name)} ({reason}). Name a "
            "sentence-transformers model or a folder with a copy of one, or match words alone "
            "with the retriever `bm25` and the ranker `linear`."
        ) from error


def _missing_weights(model: Any) -> list[str]:
    """List the weights that Transformers did not find in a file, and so drew at random.

    sentence-transformers does not pass on Transformers' own report. BERT's pooler is never used.
    """
    modules = (one for one in model.modules() if hasattr(one, "auto_model"))
    return [
        name
        for module in modules
        for name, weight in module.auto_model.named_parameters()
        if not getattr(weight, "_is_hf_initialized", False) and "pooler." not in name
    ]


def folder_fingerprint(model: str) -> str | None:
    """Hash the contents of a model's folder, or return None for a model from the Hub."""
    if not (folder := Path(model).expanduser()).is_dir():
        return None
    files = (path for path in folder.rglob("*") if path.is_file())
    return fingerprint(sorted(path for path in files if ".git" not in path.parts))


def _identity(name: str) -> str:
    """A folder is identified by its contents, and a model from the Hub by its commit."""
    from huggingface_hub import try_to_load_from_cache

    if contents := folder_fingerprint(name):
        return contents
    repositories = [name] if "/" in name else [f"sentence-transformers/{name}", name]
    home = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
    for repository, file in product(repositories, ("modules.json", "config.json")):
        if isinstance(path := try_to_load_from_cache(repository, file, cache_dir=home), str):
            return f"{repository} {Path(path).parent.name}"
    return name
