"""The `Parser` interface, and the helpers that parsers and taggers share."""

import random
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar, NamedTuple

import numpy as np

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.schema import Parse

OTHER_PARSERS = (
    "The parser `universal` takes any language, and `flat` goes without syntax. Name one as in "
    "--data.parser universal, `parser: universal` on one set, or --parser universal."
)

_LIBRARY_LOCK = threading.RLock()


class Parser(ABC):
    """A parser turns texts into trees. It must be picklable to run in worker processes."""

    cached: ClassVar[bool] = True
    """Whether parses are kept in the parse cache."""
    needs_language: ClassVar[bool] = True
    """Whether the language must be named. If not, an unknown language is passed as `und`."""
    one_cache: ClassVar[bool] = False
    """Whether all languages share the cached parses."""

    _spec: str

    @property
    def spec(self) -> str | None:
        """The name that `make_parser` takes for a built-in parser, or None for a user's class."""
        return self._spec if type(self).__module__.startswith("isdg.parsing.") else None

    @abstractmethod
    def identity(self, lang: str) -> str:
        """Return a string that changes whenever the parses would, and is the same on every machine.

        Raises `IsdgError` if the language cannot be parsed.
        """

    @abstractmethod
    def parse(self, texts: Sequence[str], lang: str) -> list[Parse]:
        """Return one parse per text, in order, without using the cache."""

    def uses_gpu(self) -> bool:
        """A parser on a GPU gets no workers, since each would load its own copy of the models."""
        return False


class PipelineCache:
    """Keeps a library's pipelines once they are loaded, and leaves them behind when pickled."""

    def __init__(self, name: str | None = None, device: str | None = None) -> None:
        self._name = name
        self._device = None if device is None else str(device)
        self._identities: dict[str, str] = {}
        self._pipelines: dict[Hashable, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_pipelines": {}}

    def _on_cpu(self) -> bool:
        """This avoids `usable_device`, which starts CUDA: a process cannot fork after that."""
        if self._device:
            return self._device.startswith("cpu")
        import torch

        return not torch.cuda.is_available()


@contextmanager
def library_call() -> Iterator[None]:
    """Let one thread at a time load or run a pipeline, and restore the random generators after it.

    Stanza and spaCy draw random numbers, and a seeded run must not depend on whether the cache
    was warm. The generators belong to the whole process, and so does the lock.
    """
    with _LIBRARY_LOCK, ExitStack() as afterwards:
        afterwards.callback(random.setstate, random.getstate())
        afterwards.callback(np.random.set_state, np.random.get_state())
        if "torch" in sys.modules:  # otherwise nobody has seeded it
            import torch

            afterwards.callback(torch.set_rng_state, torch.get_rng_state())
        yield


class Job(NamedTuple):
    """How errors name a missing model, such as "parser", and the remedy that they suggest."""

    name: str
    remedy: str

    def impossible(self, lang: str, reason: str) -> IsdgError:
        cause = printable(f'no {self.name} for the language "{lang}": {reason}')
        return IsdgError(f"{cause}. {self.remedy}")


PARSING = Job("parser", OTHER_PARSERS)
