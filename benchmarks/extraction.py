"""The CPU time to extract the text of PDF, Word, HTML and Markdown files, without the cache.

    python benchmarks/extraction.py SQUAD [FILE ...] [--against CHECKOUT] [--json]

The contexts of SQUAD are written in each format, once and ten times over: linear growth is 10.
Each FILE is timed too. With CHECKOUT, the root of another version of this project, every time is
also given as a ratio to that version's. A time is the least of five.
"""

import io
import json
import sys
import textwrap
import time
from collections.abc import Callable
from html import escape
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from types import ModuleType
from typing import NamedTuple

import docx
from harness import arguments, show
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from isdg.core.files import locate

LINES_A_PAGE = 55


class Version(NamedTuple):
    """A version's readers, and the modules that they may import when they run."""

    readers: dict[str, Callable[[bytes], object]]
    modules: dict[str, ModuleType]


def as_pdf(paragraphs: list[str]) -> bytes:
    lines = [line for one in paragraphs for line in (*textwrap.wrap(one, 100), "")]
    style = {"pdf.use14corefonts": True, "font.weight": "medium", "text.parse_math": False}
    with rc_context(style), PdfPages(data := io.BytesIO()) as pdf:
        for start in range(0, len(lines), LINES_A_PAGE):
            figure = Figure((8, 11))
            for row, line in enumerate(lines[start : start + LINES_A_PAGE]):
                figure.text(
                    0.1, 0.88 - 0.014 * row, line.encode("ascii", "ignore").decode(), size=9
                )
            pdf.savefig(figure)
    return data.getvalue()


def as_word(paragraphs: list[str]) -> bytes:
    document = docx.Document()
    for one in paragraphs:
        document.add_paragraph(one)
    document.save(data := io.BytesIO())
    return data.getvalue()


WRITERS: dict[str, Callable[[list[str]], bytes]] = {
    ".pdf": as_pdf,
    ".docx": as_word,
    ".html": lambda paragraphs: "".join(f"<p>{escape(one)}</p>" for one in paragraphs).encode(),
    ".md": lambda paragraphs: "\n\n".join(paragraphs).encode(),
}


def version_in(checkout: Path) -> Version:
    """Import all the readers of a checkout, apart from those of any other."""

    def unload() -> dict[str, ModuleType]:
        names = [name for name in sys.modules if name.split(".")[0] == "isdg"]
        return {name: sys.modules.pop(name) for name in names}

    unload()
    sys.path.insert(0, str(checkout))
    package = import_module("isdg.corpora.extraction")
    if not Path(package.__file__).resolve().is_relative_to(checkout.resolve()):
        sys.exit(f"{checkout} holds no isdg package.")
    for found in walk_packages(package.__path__, f"{package.__name__}."):
        import_module(found.name)
    sys.path.pop(0)
    return Version(package.EXTRACTORS, unload())


def least_seconds(versions: list[Version], suffix: str, data: bytes) -> list[float]:
    """Each version's time. They take turns, so that a busy machine slows all alike."""

    def once(version: Version) -> float:
        sys.modules.update(version.modules)
        start = time.process_time()
        version.readers[suffix](data)
        return time.process_time() - start

    return [*map(min, zip(*([*map(once, versions)] for _ in range(5)), strict=True))]


def main() -> None:
    options = arguments(__doc__)
    options.add_argument("squad")
    options.add_argument("files", nargs="*", type=Path)
    options.add_argument("--against", type=Path)
    args = options.parse_args()
    articles = json.loads(locate(args.squad).read_bytes())["data"]
    contexts = [one["context"] for article in articles for one in article["paragraphs"]]
    versions = [version_in(root) for root in (Path(__file__).parents[1], args.against) if root]
    figures: dict[str, object] = {}

    def measure(name: str, suffix: str, data: bytes) -> float:
        ours, *theirs = least_seconds(versions, suffix, data)
        figures[f"{name}_seconds"] = ours
        figures.update({f"{name}_against": ours / other for other in theirs})
        return ours

    for suffix, write in WRITERS.items():
        usual = measure(name := suffix[1:], suffix, write(contexts))
        figures[f"{name}_growth"] = measure(f"{name}_x10", suffix, write(contexts * 10)) / usual
    for file in args.files:
        measure(file.stem, file.suffix.lower(), file.read_bytes())
    show(figures, args.json)


if __name__ == "__main__":
    main()
