"""One parser for every language: a small head on the frozen layers of a multilingual encoder."""

from collections.abc import Sequence
from pathlib import Path

from isdg.core.digests import digest
from isdg.core.files import locate
from isdg.core.fingerprints import fingerprint
from isdg.core.schema import Parse
from isdg.parsing.base import Parser, PipelineCache
from isdg.parsing.pieces import in_pieces
from isdg.parsing.trees import VERSION, joined
from isdg.parsing.universal.folder import SHIPPED, WEIGHTS, HeadConfig


class UniversalParser(PipelineCache, Parser):
    """Parses any language with the shipped head, or with the head in `folder`."""

    needs_language = False
    one_cache = True

    def __init__(self, folder: str | Path | None = None, device: str | None = None) -> None:
        super().__init__(device=device)
        self._spec = f"universal:{folder}" if folder else "universal"
        self._folder = locate(folder).absolute() if folder else SHIPPED

    def identity(self, lang: str) -> str:
        config = HeadConfig.read(self._folder)
        made_of = [config.encoder_identity(), config.layers, fingerprint([self._folder / WEIGHTS])]
        return f"universal/{VERSION}/{digest(made_of)[:32]}/{self._precision()}"

    def _precision(self) -> str:
        """Name the encoder's number type. The two types disagree on a few words in a hundred."""
        import torch

        from isdg.core.int8 import int8_runs_on

        return "int8" if self._on_cpu() and int8_runs_on(torch.device("cpu")) else "float32"

    def uses_gpu(self) -> bool:
        return not self._on_cpu()

    def parse(self, texts: Sequence[str], lang: str) -> list[Parse]:
        identity = self.identity(lang)  # a head that was trained again is loaded again

        def run(pieces: list[str]) -> list[Parse]:
            from isdg.parsing.universal.pipeline import Pipeline

            if identity not in self._pipelines:
                self._pipelines = {identity: Pipeline.load(self._folder, self._device)}
            return self._pipelines[identity](pieces)

        return list(map(joined, in_pieces(texts, run)))
