"""A run's folder: its name, its files, and finding a checkpoint in it."""

import json
import shutil
from collections.abc import Iterable, Iterator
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
"""Of results.json and the files beside it."""

_UNFINISHED = "UNFINISHED"
_STORED = (
    "config.yaml",
    "results.json",
    "metrics.csv",
    "attention.json",
    "attention",
    "answers",
    "predictions",
    "scores",
    "checkpoints",
)
_OF_THE_BEST = (
    "answers/*",
    "predictions/*",
    "scores/*",
    "results.json",
    "attention.json",
    "attention/*.png",
    "checkpoints/best.ckpt",
)


@dataclass(frozen=True, kw_only=True)
class Record:
    """One question with its prediction: a line of `answers/NAME.jsonl`.

    `start` and `end` are offsets in `context`, as are the [text, start] pairs of `gold`; the
    start of a gold answer that lies elsewhere is None. An unanswerable question has no `gold`,
    and an unlabelled one has no `exact_match` or `f1` either. Those two run from 0 to 1.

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
        """Named so that runs sort by age. The folder is made when it is first written to."""
        return cls(root / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{command}")

    @classmethod
    def with_results(cls, path: Path) -> "Run":
        """The run at `path`, or else the newest below it that has results."""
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
        """Until `finish_fit`, however the process ends, this fit counts as unfinished."""
        write_text(self.folder / _UNFINISHED, "This fit was stopped, or is still running.\n")

    def finish_fit(self) -> None:
        (self.folder / _UNFINISHED).unlink(missing_ok=True)

    @property
    def unfinished(self) -> bool:
        return (self.folder / _UNFINISHED).exists()

    def continue_from(self, checkpoint: Path) -> None:
        """Take over the checkpoint that this run resumes, and its run's best one with results."""
        _link(checkpoint, self.checkpoint("last"))
        earlier = Run.holding(checkpoint)
        remove_abandoned(checkpoint.parent)
        if earlier.checkpoint("best").is_file():
            for pattern in _OF_THE_BEST:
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
        """The files and folders that the run itself may have written."""
        return [self.folder / name for name in _STORED]

    def attention(self, step: int | None = None) -> Path:
        """The attention distances that go with the results, or those of a fit's step."""
        return self.folder / ("attention.json" if step is None else f"attention/steps/{step}.json")

    def attention_plot(self, name: str, step: int | None = None) -> Path:
        return self.folder / "attention" / ("" if step is None else f"steps/{step}") / f"{name}.png"

    def keep_attention(self, step: int, sets: Iterable[str]) -> None:
        """Let the distances of this step's validation stand beside the results."""
        _link(self.attention(step), self.attention())
        for name in sets:
            _link(self.attention_plot(name, step), self.attention_plot(name))

    def read_config(self) -> dict[str, Any]:
        try:
            return dict(yaml.safe_load(self.config.read_bytes()))
        except (yaml.YAMLError, ValueError, TypeError, FileNotFoundError) as error:
            raise _damaged(self.config) from error

    def write_results(self, results: dict[str, Any]) -> None:
        """Adds the averages of `results["sets"]`."""
        means = {"average": average(results["sets"]), "averages": averages(results["sets"])}
        write_json(self.results, {"format": FORMAT, **results, **means})

    def read_results(self) -> dict[str, Any]:
        path = self.results
        try:
            results = dict(json.loads(path.read_bytes()))
            check_format(path, results["format"], FORMAT)
            if any(
                Path(name).is_absolute() or ".." in Path(name).parts for name in results["sets"]
            ):
                raise ValueError("a set's files would lie outside the run")
        except (ValueError, LookupError, TypeError) as error:
            raise _damaged(path) from error
        return results

    def write_answers(self, name: str, records: Iterable[Record]) -> None:
        records = list(records)
        with atomic(self.answers(name)) as scratch, scratch.open("w", encoding="utf-8") as file:
            for record in records:
                file.write(json.dumps(asdict(record), ensure_ascii=False) + "\n")
        texts = {record.id: record.text for record in records}
        write_json(self.folder / "predictions" / f"{name}.json", texts)
        if scores := scores_of(records):
            scores.write(self.scores(name))

    def read_answers(self, name: str) -> Iterator[Record]:
        try:
            with self.answers(name).open("rb") as file:
                yield from (Record(**json.loads(line)) for line in file)
        except (ValueError, TypeError, FileNotFoundError) as error:
            raise _damaged(self.answers(name)) from error

    def answers(self, name: str) -> Path:
        return self.folder / "answers" / f"{name}.jsonl"

    def read_scores(self, name: str) -> QuestionScores | None:
        """From the answers, else from the file without text. None if neither was kept."""
        path = self.answers(name)
        try:
            if path.is_file():
                return scores_of(self.read_answers(name))
            path = self.scores(name)
            return QuestionScores.read(path) if path.is_file() else None
        except (ValueError, LookupError, TypeError) as error:
            raise _damaged(path) from error

    def scores(self, name: str) -> Path:
        return self.folder / "scores" / f"{name}.json"


def scores_of(records: Iterable[Record]) -> QuestionScores | None:
    """None for questions without labels. Among many documents the context differs by run."""
    return QuestionScores.of(
        (one.id, one.context if one.document is None else one.question, one.context, one.f1)
        for one in records
        if one.f1 is not None
    )


def find_checkpoint(path: Path, prefer: str) -> Path | None:
    """The file itself, or a checkpoint of the run at `path` or of the newest run below it.

    prefer: `best` or `last`; the other serves where a run has only that
    """
    if path.is_file():
        return path
    runs = [Run(path), *_fits(path)]
    return next(filter(None, (run.saved_checkpoint(prefer) for run in runs)), None)


def require_checkpoint(path: Path, prefer: str, *, resuming: bool = False) -> Path:
    """As `find_checkpoint`, but a folder of runs never stands for a fit that did not finish.

    Nor for the one before it, which is another experiment. Only `resuming` may take either.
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
    """How results name their checkpoint: `RUN/checkpoints/NAME.ckpt`, wherever the run lies."""
    return "/".join(path.resolve().parts[1:][-3:])


def _fits(root: Path) -> list[Run]:
    """The newest first."""
    return [Run(folder) for folder in sorted(root.glob("*-fit"), reverse=True)]


def _unfinished(fits: list[Run], prefer: str) -> IsdgError:
    newest = fits[0]
    paths = {
        "its weights so far": newest.saved_checkpoint(prefer),
        "the last finished fit": next(
            filter(None, (fit.saved_checkpoint(prefer) for fit in fits if not fit.unfinished)), None
        ),
    }
    choices = " or ".join(f"{printable(path)} ({what})" for what, path in paths.items() if path)
    how = " with --ckpt_path last" if paths["its weights so far"] else ""
    return IsdgError(
        f"the newest fit, {printable(newest.folder)}, was stopped or is still running. Let it "
        f"finish (if it was stopped, repeat its `isdg fit`{how}), or give a checkpoint's own "
        f"path{f': {choices}' if choices else ''}."
    )


def _link(source: Path, path: Path) -> None:
    """A copy that takes no room where links work. Run files are replaced, never changed."""
    with atomic(path) as scratch:
        try:
            scratch.hardlink_to(source.resolve())
        except OSError:
            shutil.copyfile(source, scratch)


def _damaged(path: Path) -> IsdgError:
    return IsdgError(
        f"{printable(path)} is missing or damaged. Run `isdg test` again to write it anew."
    )
