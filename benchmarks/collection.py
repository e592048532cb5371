"""A first and a repeated question over many short files, in CPU seconds.

No answer is read, and loading the embedding model is left out. Every file has a sentence of its
own and three of the sample's. The cache starts empty.
"""

import os
import random
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from harness import arguments, show

from isdg.core.schema import Example
from isdg.corpora import read_corpus
from isdg.models.search import DocumentSearch
from isdg.retrieval.embedding import DEFAULT_MODEL, Embedder, sentences_to_embed


def write_files(folder: Path, count: int) -> None:
    examples = read_corpus("sample:train.en.json").examples
    pool = sorted({text for one in examples for text in sentences_to_embed(one.contexts[0])})
    rng = random.Random(0)
    for number in range(count):
        (path := folder / f"{number // 100}" / f"{number}.txt").parent.mkdir(exist_ok=True)
        path.write_text(" ".join([f"Pump {number} leaks.", *rng.sample(pool, 3)]))
    time.sleep(2.5)  # files that were only just written are read at every call


def ask(folder: Path, model: str, steps: list[str]) -> dict[str, float]:
    from sentence_transformers import SentenceTransformer

    search = DocumentSearch(
        retriever="hybrid",
        ranker=None,
        embedder=Embedder(model, "cpu"),
        top_documents=10,
        paragraphs=5,
        paragraph_words=400,
    )
    search.answer([Example("", "Yes?", ())], ["Yes."] * 9, lambda some: [[]] * len(some))
    question, figures = Example("", "Does pump 77 leak?", ()), {}
    encode = SentenceTransformer.encode

    def timed(*given: object, **options: object) -> object:
        start = time.process_time()
        vectors = encode(*given, **options)
        figures[f"{step}_embedding"] += time.process_time() - start
        return vectors

    with patch.object(SentenceTransformer, "encode", timed):
        for step in steps:
            if step == "one_changed":
                (folder / "0" / "0.txt").write_text("Pump 0 was mended.")
            figures[f"{step}_embedding"], start = 0.0, time.process_time()
            search.answer([question], folder, lambda _: [[]])
            figures[step] = time.process_time() - start - figures[f"{step}_embedding"]
    return figures


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--embedding-model", default=DEFAULT_MODEL)
    args = parser.parse_args()
    figures: dict[str, float] = {}
    with TemporaryDirectory() as folder, TemporaryDirectory() as os.environ["ISDG_CACHE"]:
        write_files(Path(folder), args.files)
        for steps in (["first", "repeated"], ["new_process", "one_changed"]):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                figures |= pool.submit(ask, Path(folder), args.embedding_model, steps).result()
    for step in ("repeated", "new_process"):
        with_model = [figures[name] + figures[f"{name}_embedding"] for name in (step, "first")]
        figures[f"{step}_ratio"] = figures[step] / figures["first"]
        figures[f"{step}_ratio_in_all"] = with_model[0] / with_model[1]
    show(dict(figures), args.json)


if __name__ == "__main__":
    main()
