"""The files of a run's folder, and which checkpoint a folder stands for."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import yaml

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import atomic, check_format, write_json, write_text
from isdg.core.scratch import remove_abandoned
from isdg.evaluation.averages import average, averages
from isdg.evaluation.question_scores import QuestionScores

FORMAT = 2
"""The version of results.json and of the files beside it."""

_UNFINISHED = "UNFINISHED"
_RESULTS = ("results.json", "attention.json")
_FOLDERS_BY_SET = ("answers", "predictions", "scores")


@dataclass(frozen=True, kw_only=True)
class Record:
    """One question with its prediction: a line of `answers/NAME.jsonl`.

    `start` and `end` are offsets in `context`. `gold` has a [text, start] pair for each answer,
    where the start is None if the answer lies elsewhere. An unanswerable question has no `gold`.
    `exact_match` and `f1` run from 0 to 1, and are None for an unlabelled question.

    Where paragraphs were selected, `context` is the one that holds the prediction, and starts at
    `context_start` in the document named `document`.
    """

    id: str
    question: str
    context: str
    gold: list[tuple[str, int | None]]
    text: str
    start: int
    end: int
    score: float
    no_answer: float
    exact_match: float | None
    f1: float | None
    document: str | None = None
    context_start: int = 0


@dataclass(frozen=True)
class Run:
    """The folder of one `fit`, `validate`, `test` or `predict`."""

    folder: Path

    @classmethod
    def new(cls, root: Path, command: str) -> "Run":
        """Name a run so that runs sort by age. The first write makes its folder."""
        return cls(root / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{command}")

    @classmethod
    def with_results(cls, path: Path) -> "Run":
        """Return the run at `path`, or else the newest run below it that has results."""
        found = [*sorted(path.glob("*/results.json")), *path.glob("results.json")]
        if not found:
            raise IsdgError(
                f"no results.json in {printable(path)}. Give a folder that `isdg test` wrote."
            )
        return cls(found[-1].parent)

    @classmethod
    def holding(cls, checkpoint: Path) -> "Run":
        return cls(checkpoint.resolve().parent.parent)

    def begin_fit(self) -> None:
        """Mark the fit as unfinished until `finish_fit`, however the process ends."""
        write_text(self.folder / _UNFINISHED, "This fit was stopped, or is still running.\n")

    def finish_fit(self) -> None:
        (self.folder / _UNFINISHED).unlink(missing_ok=True)

    @property
    def unfinished(self) -> bool:
        return (self.folder / _UNFINISHED).exists()

    def continue_from(self, checkpoint: Path) -> None:
        """Take over the resumed checkpoint, and the earlier run's best one with its results."""
        _link(checkpoint, self.checkpoint("last"))
        earlier = Run.holding(checkpoint)
        remove_abandoned(checkpoint.parent)
        if earlier.checkpoint("best").is_file():
            by_set = (f"{name}/*" for name in _FOLDERS_BY_SET)
            for pattern in (*by_set, *_RESULTS, "attention/*.png", "checkpoints/best.ckpt"):
                for path in earlier.folder.glob(pattern):
                    _link(path, self.folder / path.relative_to(earlier.folder))

    @property
    def config(self) -> Path:
        return self.folder / "config.yaml"

    @property
    def results(self) -> Path:
        return self.folder / "results.json"

    def checkpoint(self, name: str) -> Path:
        return self.folder / "checkpoints" / f"{name}.ckpt"

    def saved_checkpoint(self, prefer: str) -> Path | None:
        return next(filter(Path.is_file, map(self.checkpoint, (prefer, "last", "best"))), None)

    def stored(self) -> list[Path]:
        """List the files and folders that the run itself may have written."""
        others = ("config.yaml", "metrics.csv", "attention", "checkpoints")
        return [self.folder / name for name in (*_RESULTS, *_FOLDERS_BY_SET, *others)]

    def attention(self, step: int | None = None) -> Path:
        """The file of attention distances: of the results, or of a fit's validation at `step`."""
        return self.folder / ("attention.json" if step is None else f"attention/steps/{step}.json")

    def attention_plot(self, name: str, step: int | None = None) -> Path:
        return self.folder / "attention" / ("" if step is None else f"steps/{step}") / f"{name}.png"

    def keep_attention(self, step: int, sets: Iterable[str]) -> None:
        """Make the distances of this step's validation those of the run's results."""
        _link(self.attention(step), self.attention())
        for name in sets:
            _link(self.attention_plot(name, step), self.attention_plot(name))

    def read_config(self) -> dict[str, Any]:
        with _reading(self.config):
            return dict(yaml.safe_load(self.config.read_bytes()))

    def write_results(self, results: dict[str, Any]) -> None:
        """Write results.json, adding its version and the averages of its sets."""
        means = {"average": average(results["sets"]), "averages": averages(results["sets"])}
        write_json(self.results, {"format": FORMAT, **results, **means})

    def read_results(self) -> dict[str, Any]:
        with _reading(self.results):
            results = dict(json.loads(self.results.read_bytes()))
            check_format(self.results, results["format"], FORMAT)
            if any(path.is_absolute() or ".." in path.parts for path in map(Path, results["sets"])):
                raise ValueError("a set's files would lie outside the run")
        return results

    def write_answers(self, name: str, records: list[Record]) -> None:
        with atomic(self.answers(name)) as scratch, scratch.open("w", encoding="utf-8") as file:
            for record in records:
                file.write(json.dumps(asdict(record), ensure_ascii=False) + "\n")
        texts = {record.id: record.text for record in records}
        write_json(self.folder / "predictions" / f"{name}.json", texts)
        if scores := scores_of(records):
            scores.write(self.scores(name))

    def read_answers(self, name: str) -> Iterator[Record]:
        with _reading(self.answers(name)), self.answers(name).open("rb") as file:
            yield from (Record(**json.loads(line)) for line in file)

    def answers(self, name: str) -> Path:
        return self.folder / "answers" / f"{name}.jsonl"

    def read_scores(self, name: str) -> QuestionScores | None:
        """Read the scores from `answers/`, or else `scores/`. Return None if neither was kept."""
        if self.answers(name).is_file():
            with _reading(self.answers(name)):
                return scores_of(self.read_answers(name))
        with _reading(path := self.scores(name)):
            return QuestionScores.read(path) if path.is_file() else None

    def scores(self, name: str) -> Path:
        return self.folder / "scores" / f"{name}.json"


def scores_of(records: Iterable[Record]) -> QuestionScores | None:
    """Return None if no question has a label."""
    # With many documents the context differs by run, so the question identifies the record.
    return QuestionScores.of(
        (one.id, one.context if one.document is None else one.question, one.context, one.f1)
        for one in records
        if one.f1 is not None
    )


def find_checkpoint(path: Path, prefer: str) -> Path | None:
    """Return `path` if it is a file, or else a checkpoint of that run or of the newest below it.

    `prefer` is `best` or `last`. If a run lacks that checkpoint, its other one is taken.
    """
    if path.is_file():
        return path
    runs = [Run(path), *_fits(path)]
    return next(filter(None, (run.saved_checkpoint(prefer) for run in runs)), None)


def require_checkpoint(path: Path, prefer: str, *, resuming: bool = False) -> Path:
    """Find a checkpoint or raise an error.

    Unless `resuming`, a folder of runs whose newest fit is unfinished is refused. Taking the fit
    before that one would be wrong too, since it is another experiment.
    """
    fits = _fits(path)
    if fits and fits[0].unfinished and not (resuming or Run(path).saved_checkpoint(prefer)):
        raise _unfinished(fits, prefer)
    if found := find_checkpoint(path, prefer):
        return found
    raise IsdgError(
        f"no checkpoint at {printable(path)}. Give a .ckpt file, or a folder that `isdg fit` wrote."
    )


def checkpoint_label(path: Path) -> str:
    """Name a checkpoint in results as `RUN/checkpoints/NAME.ckpt`, wherever the run lies."""
    return "/".join(path.resolve().parts[1:][-3:])


def _fits(root: Path) -> list[Run]:
    """List the fits below `root`, newest first."""
    return [Run(folder) for folder in sorted(root.glob("*-fit"), reverse=True)]


def _unfinished(fits: list[Run], prefer: str) -> IsdgError:
    newest = fits[0]
    finished = (fit.saved_checkpoint(prefer) for fit in fits if not fit.unfinished)
    paths = {
        "its weights so far": newest.saved_checkpoint(prefer),
        "the last finished fit": next(filter(None, finished), None),
    }
    choices = " or ".join(f"{printable(path)} ({what})" for what, path in paths.items() if path)
    how = " with --ckpt_path last" if paths["its weights so far"] else ""
    return IsdgError(
        f"the newest fit, {printable(newest.folder)}, was stopped or is still running. Let it "
        f"finish (if it was stopped, repeat its `isdg fit`{how}), or give a checkpoint's own "
        f"path{f': {choices}' if choices else ''}."
    )


def _link(source: Path, path: Path) -> None:
    """Copy a file, by a hard link if possible. That is safe since no run file is ever edited."""
    with atomic(path) as scratch:
        try:
            scratch.hardlink_to(source.resolve())
        except OSError:
            shutil.copyfile(source, scratch)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, ValueError, LookupError, TypeError, yaml.YAMLError) as error:
        raise IsdgError(
            f"{printable(path)} is missing or damaged. Run `isdg test` again to write it anew."
        ) from error
