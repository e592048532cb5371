"""List what a data file holds, with every repair and problem. Only problems are an error."""

import argparse
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from isdg.commands import options
from isdg.core.display import printable, quoted
from isdg.core.errors import IsdgError
from isdg.core.files import locate
from isdg.core.schema import Example
from isdg.corpora.corpus import find_source
from isdg.corpora.fields import Columns
from isdg.corpora.validation import Note, Notes, ParallelIds, usable_examples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a data file in any supported format")
    options.add_columns(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    path = locate(args.file)
    source = find_source(path, Columns(dict(args.columns or ())))
    try:
        counts, unlabelled = _counts(usable_examples(source, report := Notes()))
    except ParallelIds:  # no fault of the file: other commands select one of its languages
        counts, unlabelled = _counts(usable_examples(source, report := Notes(), any_ids=True))
    counts["questions"] += len(report.left_out)
    counts["scorer"] = source.scorer
    problems = report.unplaced + report.left_out
    if args.json:
        notes = {"repairs": report.repairs, "problems": problems}
        print(json.dumps(counts | notes, indent=2, default=asdict))
    else:
        if counts["answered"] and unlabelled:
            counts["unlabelled"] = f"{len(unlabelled)} ({', '.join(map(quoted, unlabelled))})"
        for name, count in counts.items():
            print(f"{name}: {_tally(count) if isinstance(count, Counter) else count}")
        _print_notes("repairs", report.repairs)
        _print_notes("problems", problems)
    if problems:
        faulty = len({note.id for note in report.unplaced}) + len(report.left_out)
        raise IsdgError(
            f"{printable(path)}: {faulty:,} of {counts['questions']:,} questions "
            f"cannot be repaired, first {problems[0]}"
        )


def _counts(examples: Iterable[Example]) -> tuple[dict[str, Any], list[str]]:
    """Return the counts, and the ids of the unlabelled questions."""
    counts = dict.fromkeys(("questions", "answered", "unanswerable"), 0)
    unlabelled = []
    contexts: set[int] = set()  # hashes, since a streamed file's texts may not fit in memory
    languages: Counter[str] = Counter()
    for example in examples:
        counts["questions"] += 1
        counts["answered"] += bool(example.answers)
        counts["unanswerable"] += example.unanswerable
        if not example.labelled:
            unlabelled.append(example.id)
        contexts.update(map(hash, example.contexts))
        languages[example.lang or "unknown"] += 1
    counts |= {"unlabelled": len(unlabelled), "contexts": len(contexts)}
    return {**counts, "languages": languages}, unlabelled


def _print_notes(title: str, notes: list[Note]) -> None:
    print(f"{title}: {_tally(Counter(note.kind for note in notes))}")
    for note in notes:
        print(f"  {note}")


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common()) or "none"
