"""A Hugging Face sequence-to-sequence model, set up for one direction."""

import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers

from isdg.core.devices import usable_device
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.fingerprints import fingerprint
from isdg.core.quiet import quiet_transformers
from isdg.translation.directions import MANY_LANGUAGES, find_direction

_LONGEST_INPUT = 160  # subtokens: these models were trained on sentences, and skip parts of more
_OTHERS = (
    f"`--model {MANY_LANGUAGES}` has 100 languages, and `--model facebook/nllb-200-distilled-600M` "
    "has 200, for non-commercial use."
)


class Seq2Seq:
    """A model whose weights load on first use, so that cached work never loads them."""

    def __init__(
        self, name: str, source: str, target: str, *, device: str | None, beams: int | None
    ) -> None:
        self._name = str(Path(name).expanduser()) if name.startswith("~") else name
        self._purpose = f"cannot translate {source} to {target} with {printable(name)}"
        self._device = usable_device(device)
        with self._loading():
            self._config = transformers.AutoConfig.from_pretrained(
                self._name, trust_remote_code=False
            )
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                self._name, trust_remote_code=False
            )
            direction = find_direction(name, self._config, self._tokenizer, source, target)
        if direction.source_token:
            self._tokenizer.src_lang = direction.source_token
        self._prefix = direction.prefix
        self._generation = direction.generation | ({"num_beams": beams} if beams else {})
        self._positions: int = getattr(self._config, "max_position_embeddings", 512)
        self.longest_input = min(_LONGEST_INPUT, self._positions // 3)
        self.identity, self.format_1_identity = (
            json.dumps([version, source, target, asdict(direction), beams])
            for version in self._versions()
        )

    def lengths(self, texts: Sequence[str]) -> list[int]:
        """Count each text's subtokens, without the prefix."""
        encoded = self._tokenizer(list(texts), add_special_tokens=False, verbose=False)
        return [len(ids) for ids in encoded["input_ids"]]

    def generate(self, texts: Sequence[str]) -> list[tuple[str, bool]]:
        """Return each translation, and whether it ended before the length limit."""
        inputs = self._tokenizer(
            [self._prefix + text for text in texts],
            padding=True,
            return_tensors="pt",
            return_token_type_ids=False,
        ).to(self._device)
        limit = min(3 * inputs["input_ids"].shape[1] + 16, self._positions)
        try:
            with torch.inference_mode(), _quiet():
                ids = self._network.generate(
                    **inputs, **self._generation, max_length=limit, max_new_tokens=None
                )
        except torch.OutOfMemoryError as error:
            raise IsdgError(
                f"{self._purpose}: the device is out of memory. Lower the batch size and run "
                "again; finished work is kept."
            ) from error
        # Marian forces an end token at the limit, so only an earlier one shows a natural end.
        ended = (ids[:, 1 : limit - 1] == self._tokenizer.eos_token_id).any(dim=1).tolist()
        decoded = self._tokenizer.batch_decode(ids, skip_special_tokens=True)
        return [(text.strip(), end) for text, end in zip(decoded, ended, strict=True)]

    @cached_property
    def _network(self) -> Any:
        with self._loading():
            network, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
                self._name, config=self._config, dtype=torch.float32, output_loading_info=True
            )
            if missing := [key for key in report["missing_keys"] if "embed_positions" not in key]:
                raise IsdgError(f"it has no weights for {min(missing)}. Choose a whole model.")
        network.generation_config.update(do_sample=False, num_return_sequences=1)
        return network.to(self._device).eval()

    def _versions(self) -> tuple[object, object]:
        """Return the model's version for today's cache, and for format 1 of the cache."""
        folder = Path(self._name)
        if not folder.is_dir():
            config = transformers.utils.cached_file(self._name, "config.json")
            commit = [self._name, Path(str(config)).parent.name]
            return commit, commit
        files = sorted(file for file in folder.iterdir() if file.is_file())
        dates = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return fingerprint(files), [str(folder.resolve()), dates]

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            with _quiet():
                yield
        except IsdgError as error:
            raise IsdgError(f"{self._purpose}: {error}") from None
        except Exception as error:  # Transformers, safetensors and SentencePiece raise all kinds
            reason = printable(str(error).strip().partition("\n")[0])
            raise IsdgError(
                f"{self._purpose}: {reason} Give the name of a translation model on the Hugging "
                f"Face Hub, or a folder that holds one. Opus-MT lacks many directions; {_OTHERS}"
            ) from error


@contextmanager
def _quiet() -> Iterator[None]:
    with quiet_transformers(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*sacremoses")  # Marian's tokeniser never calls it
        yield
