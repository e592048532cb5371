"""List what a data file holds, with every repair and problem. Only problems are an error."""

import argparse
import json
from collections import Counter
from dataclasses import asdict
from typing import Any

from isdg.corpora import Note
from isdg.corpora.notes import printable
from isdg.corpora.survey import Survey, survey
from isdg.errors import IsdgError
from isdg.files import locate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="SQuAD JSON, JSON Lines, Parquet, CSV or TSV")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    path = locate(args.file)
    found = survey(path)
    counts = _counts(found)
    if args.json:
        repairs, problems = (list(map(asdict, notes)) for notes in (found.repairs, found.problems))
        print(json.dumps(counts | {"repairs": repairs, "problems": problems}, indent=2))
    else:
        for name, count in counts.items():
            print(f"{name}: {_tally(count) if isinstance(count, Counter) else count}")
        _print_notes("repairs", found.repairs)
        _print_notes("problems", found.problems)
    if found.problems:
        raise IsdgError(
            f"{printable(path)}: {len(found.problems):,} of {counts['questions']:,} questions "
            f"cannot be repaired, first {found.problems[0]}"
        )


def _counts(found: Survey) -> dict[str, Any]:
    examples = found.examples
    return {
        "questions": len(examples) + len(found.problems),
        "answered": sum(bool(example.answers) for example in examples),
        "unanswerable": sum(example.unanswerable for example in examples),
        "unlabelled": sum(not example.labelled for example in examples),
        "contexts": len({context for example in examples for context in example.contexts}),
        "languages": Counter(example.lang or "unknown" for example in examples),
    }


def _print_notes(title: str, notes: list[Note]) -> None:
    print(f"{title}: {_tally(Counter(note.kind for note in notes))}")
    for note in notes:
        print(f"  {note}")


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common()) or "none"
