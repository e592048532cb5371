"""Cut the data of configs/grid/stitched-xquad.yaml: `python scripts/short_passages.py`.

It keeps the questions with the shortest passages of SQuAD, MLQA dev and XQuAD, and writes them to
`data/short/`. XQuAD's are chosen in English, so that every language has the same questions.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from isdg.core.errors import IsdgError
from isdg.core.schema import Example
from isdg.corpora import read_corpus
from isdg.corpora.writing import write_squad

MLQA = ("en", "de", "es", "hi", "zh", "ar")
XQUAD = ("en", "de", "el", "es", "hi", "ru", "ar", "th", "tr", "vi", "zh")


def shortest(examples: Sequence[Example], questions: int) -> list[Example]:
    """Passages of equal length keep the file's order."""
    return sorted(examples, key=lambda one: len(one.contexts[0]))[:questions]


def parts(data: Path) -> Iterator[tuple[str, list[Example]]]:
    """Yield the name of each file, and its questions."""

    def read(name: str, lang: str) -> Sequence[Example]:
        return read_corpus(data / name, lang=lang).examples

    yield "squad.json", shortest(read("squad/train-v1.1.json", "en"), 5000)
    for lang in MLQA:
        name = f"dev-context-{lang}-question-{lang}.json"
        yield name, shortest(read(f"mlqa/dev/{name}", lang), 100)
    chosen = {one.id for one in shortest(read("xquad/xquad.en.json", "en"), 400)}
    for lang in XQUAD:
        name = f"xquad.{lang}.json"
        yield name, [one for one in read(f"xquad/{name}", lang) if one.id in chosen]


def cut(data: Path) -> dict[str, int]:
    """Returns how many questions each file got."""
    if (folder := data / "short").exists():
        raise IsdgError(f"{folder} exists. Move it away to write it again.")
    files = dict(parts(data))
    return {name: write_squad(examples, folder / name) for name, examples in files.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default="data")
    try:
        for written, count in cut(parser.parse_args().data).items():
            print(f"{written}: {count:,} questions")
    except IsdgError as error:
        sys.exit(f"error: {error}")
