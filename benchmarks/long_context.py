"""A reader's peak memory for a context of 100,000 and of 1,000,000 characters.

The context repeats FILE's passages. The model is full ISDG on a small random backbone with a real
tokeniser, so that nothing hides behind the network. Each size has a process of its own.
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from harness import arguments, export_untrained, save_random_bert, show

import isdg
from isdg.corpora import read_corpus


def export(folder: Path, tokenizer_name: str) -> None:
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    save_random_bert(folder, tokenizer_name, hidden_size=8, **sizes)
    encoder = {"upos": False, "final_layers": 0}
    export_untrained(folder, folder / "model", encoder=encoder)


def answer(model: Path, file: str, parser: str, characters: int) -> tuple[float, float]:
    """The peak in MiB, and the CPU seconds."""
    examples = read_corpus(file).examples
    text = "\n".join(dict.fromkeys(one.contexts[0] for one in examples))
    context = (text * -(-characters // len(text)))[:characters]
    reader, start = isdg.load(model, parser=parser, device="cpu"), time.process_time()
    reader(examples[0].question, context, lang=examples[0].lang, top_k=3)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, time.process_time() - start


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("file", help="whose name or ids give its language")
    parser.add_argument("--tokenizer", default="google-bert/bert-base-multilingual-cased")
    parser.add_argument("--parser", default="flat")
    args = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as process,
    ):
        process.submit(export, Path(name), args.tokenizer).result()
        short, long = (
            process.submit(answer, Path(name, "model"), args.file, args.parser, size).result()
            for size in (100_000, 1_000_000)
        )
    figures = {"short_mib": short[0], "long_mib": long[0], "more_mib": long[0] - short[0]}
    show({**figures, "time_ratio": long[1] / short[1]}, args.json)


if __name__ == "__main__":
    main()
