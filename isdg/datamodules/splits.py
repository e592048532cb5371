"""Reading the files of each split into sets of questions, and holding some out for validation."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from isdg.core.errors import IsdgError
from isdg.core.languages import language_code
from isdg.datamodules.data_files import DataFile, check_names
from isdg.datamodules.file_patterns import expanded
from isdg.datamodules.overlap import QuestionKey, held_out, seen_in_training
from isdg.datamodules.preparing import Preparer
from isdg.datamodules.selection import Selection
from isdg.datamodules.sets import OpenFile, QuestionSet, some_ids
from isdg.evaluation.scoring import check_scorer
from isdg.features.annotators import AnnotatorConfig
from isdg.parsing import AUTO


@dataclass(kw_only=True)
class Splits:
    """Reads the DataModule's files. `selection` and `annotators` hold a test set's settings."""

    files: Mapping[str, Mapping[str, DataFile]]
    holdout: float
    selection: Selection
    train_paragraphs: int
    annotators: AnnotatorConfig
    hide_question: str
    lang: str | None = None
    _opened: dict[str, dict[str, OpenFile]] = field(default_factory=dict, init=False)

    def read_all(self, splits: Iterable[str], preparer: Preparer) -> dict[str, list[QuestionSet]]:
        """Read several splits. If `auto` means `universal` in training, it does so in them all."""
        sets = {split: self.read(split) for split in splits}
        if self.annotators.parser != AUTO or not preparer.auto_is_universal(sets.get("train", ())):
            return sets
        self.annotators = replace(self.annotators, parser="universal")
        return {
            split: [part.with_default_parser("universal") for part in parts]
            for split, parts in sets.items()
        }

    def read(self, split: str) -> list[QuestionSet]:
        """Read the sets of `train`, `val`, `test` or `predict`."""
        sets = [self._read_file(split, name) for name in self._files(split)]
        if split == "train":
            sets = [part.trainable() for part in sets]
        if split == "val" and self.holdout:
            for name in self._files("train"):
                if (part := self._read_file("train", name, held=True)).examples:
                    sets.append(replace(part, name=f"{name}-holdout", weight=1))
        if split in ("train", "val") and sets and not any(part.weight for part in sets):
            raise IsdgError(f"every set of data.{split} has weight 0. Give one a higher weight.")
        if split in ("val", "test"):
            sets = [one for part in sets for one in part.by_language()]
            for part in sets:
                check_scorer(part.scorer, part.lang)
        check_names([part.name for part in sets])
        return sets

    def overlaps(self, splits: Iterable[str]) -> list[str]:
        """Return a warning for each validation or test set that shares questions with training."""
        splits = [split for split in splits if split in ("val", "test") and self.files[split]]
        if not splits:
            return []
        try:  # a test needs no training file, and a fit no test file
            trained = [name for name, one in self._files("train").items() if one.file.weight]
            wanted = [(split, name) for split in splits if trained for name in self._files(split)]
            training = [self._training_keys(name, held=False) for name in trained]
        except IsdgError as error:
            return [f"warning: overlap with data.train was not counted: {error}"]
        warnings, unread = [], {}
        for split, name in wanted:
            try:
                keys = self._files(split)[name].keys
            except IsdgError as error:
                unread[name] = error
                continue
            if seen := seen_in_training(keys, training):
                warnings.append(
                    f"warning: {split} {name}: {len(seen):,} of {len(keys):,} questions have their "
                    f"passage or their id in data.train, so this set's scores flatter the model "
                    f"({some_ids(seen)})."
                )
        if unread:
            warnings.append(
                f"warning: overlap with data.train was not counted for {some_ids(unread)}: "
                f"{next(iter(unread.values()))}"
            )
        return warnings

    def _files(self, split: str) -> dict[str, OpenFile]:
        if split not in self._opened:
            self._opened[split] = {
                name: OpenFile(file, labelled=split != "predict", lang=language_code(self.lang))
                for name, file in expanded(self.files[split]).items()
            }
        return self._opened[split]

    def _read_file(self, split: str, name: str, *, held: bool = False) -> QuestionSet:
        training = split == "train" and not held
        hidden = self.hide_question in ("both", "training" if training else "testing")
        whole = self.annotators.whole_question and not training
        paragraphs = self.train_paragraphs if training else self.selection.paragraphs
        divided = split == "train" and self.holdout
        return QuestionSet.read(
            name,
            self._files(split)[name],
            annotators=replace(self.annotators, hide_question=hidden, whole_question=whole),
            selection=replace(self.selection, paragraphs=paragraphs),
            ids={key.id for key in self._training_keys(name, held=held)} if divided else None,
        )

    def _training_keys(self, name: str, *, held: bool) -> list[QuestionKey]:
        keys = self._files("train")[name].keys
        return [key for key in keys if (key.passage in self._held_passages) == held]

    @cached_property
    def _held_passages(self) -> set[str]:
        files = self._files("train") if self.holdout else {}
        return held_out({name: file.keys for name, file in files.items()}, self.holdout)
