"""Paragraph selection at XQA's size, beside a direct scikit-learn version, in CPU time.

Every question has ten documents of about 750 words, made of FILE's contexts drawn at random. No two
documents are the same, so the cache of split documents never hits. Times include splitting. Memory
is the peak of a process of its own, which streams the questions once and then ten times as many.
"""

import random
import resource
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from multiprocessing import get_context

from harness import arguments, show

from isdg.core.schema import Example
from isdg.core.words.splitting import split_words
from isdg.core.words.vocabulary import stop_words
from isdg.corpora import read_corpus
from isdg.retrieval import select
from isdg.retrieval.paragraphs import split_document
from isdg.retrieval.rankers import LEXICAL_RANKERS

DOCUMENTS, DOCUMENT_WORDS, PARAGRAPH_WORDS, KEEP = 10, 750, 400, 16


def questions(file: str, lang: str) -> Iterator[Example]:
    examples = read_corpus(file, lang=lang).examples
    texts = list(dict.fromkeys(example.contexts[0] for example in examples))
    lengths = {text: len(split_words(text, lang)) for text in texts}
    rng = random.Random(0)

    def document() -> str:
        lines, words = [str(rng.getrandbits(48))], 1
        while words + lengths[line := rng.choice(texts)] / 2 < DOCUMENT_WORDS or words == 1:
            lines.append(line)
            words += lengths[line]
        return "\n".join(lines)

    while True:
        documents = tuple(document() for _ in range(DOCUMENTS))
        yield Example("", rng.choice(examples).question, documents, lang=lang)


def with_scikit_learn(example: Example) -> list[str]:
    """The obvious tf-idf ranker. Its words are wrong for scripts without spaces or with marks."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_distances

    paragraphs = []
    for document in example.contexts:
        room = 0
        for line in document.splitlines():
            words = len(line.split())
            if words > room:
                paragraphs.append("")
                room = PARAGRAPH_WORDS
            paragraphs[-1] += line + "\n"
            room -= words
    vectorizer = TfidfVectorizer(strip_accents="unicode", stop_words=list(stop_words(example.lang)))
    matrix = vectorizer.fit_transform(paragraphs)
    distances = cosine_distances(vectorizer.transform([example.question]), matrix)[0]
    return [paragraphs[index] for index in distances.argsort(kind="stable")[:KEEP]]


def rates(ways: dict[str, Callable[[Example], object]], batch: list[Example]) -> dict[str, float]:
    """Questions a second. The ways take turns, so that a busy machine slows them alike."""
    seconds = dict.fromkeys(ways, 0.0)
    for number, example in enumerate(batch):
        for name, way in ways.items():
            split_document.cache_clear()
            start = time.process_time()
            way(example)
            if number:  # the first question pays for imports
                seconds[name] += time.process_time() - start
    return {name: (len(batch) - 1) / total for name, total in seconds.items()}


def peaks(file: str, lang: str, count: int) -> list[float]:
    """Peak resident MiB after `count` questions, and after ten times as many."""
    stream, found = questions(file, lang), []
    unit = 2**20 if sys.platform == "darwin" else 2**10
    for more in (count, 9 * count):
        for example in islice(stream, more):
            select(example, "linear", keep=KEEP)
        found.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit)
    return found


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("file", metavar="FILE", nargs="?", default="sample:train.en.json")
    parser.add_argument("--lang", default="en")
    parser.add_argument("--questions", type=int, default=80)
    parser.add_argument("--no-memory", action="store_true", help="measure speed only")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "Your stop_words")  # scikit-learn splits "won't" in two
    memory = {}
    if not args.no_memory:  # first, since a child starts with its parent's peak
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            once, tenfold = pool.submit(peaks, args.file, args.lang, args.questions).result()
        memory = {"peak_mib": once, "peak_mib_at_10x": tenfold, "memory_ratio": tenfold / once}
    batch = list(islice(questions(args.file, args.lang), args.questions + 1))
    words = sum(len(split_words(text, args.lang)) for one in batch for text in one.contexts)
    ours = {name: partial(select, ranker=name, keep=KEEP) for name in LEXICAL_RANKERS}
    speeds = rates({**ours, "scikit_learn": with_scikit_learn}, batch)
    figures = {
        "document_words": words / (DOCUMENTS * len(batch)),
        **{f"{name}_per_s": speed for name, speed in speeds.items()},
        "tfidf_over_scikit_learn": speeds["tfidf"] / speeds["scikit_learn"],
    }
    show({**figures, **memory}, args.json)


if __name__ == "__main__":
    main()
