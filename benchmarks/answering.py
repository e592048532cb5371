"""A reader's speed on FILE against plain Transformers with the same checkpoint.

In CPU seconds on one thread. The contenders take turns, so that a drift in speed meets them all.
The plain evaluation shares no code with isdg but the file reader and the scorer.
"""

import inspect
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

import torch
from harness import arguments, export_untrained, show
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

import isdg
from isdg.core.schema import Example
from isdg.corpora import read_corpus
from isdg.evaluation.scoring import score_answer

Contender = Callable[[Sequence[str], Sequence[str]], list[str]]
_TURN = 64


def plain(name: str) -> "Contender":
    """As in Transformers' examples, but each batch of 16 is padded only to its longest window."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForQuestionAnswering.from_pretrained(name)

    @torch.inference_mode()
    def answer(questions: "Sequence[str]", contexts: "Sequence[str]") -> list[str]:
        windows = tokenizer(
            list(questions),
            list(contexts),
            truncation="only_second",
            max_length=384,
            stride=128,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        owners, offsets = windows.pop("overflow_to_sample_mapping"), windows.pop("offset_mapping")
        best = [(-torch.inf, "")] * len(questions)
        for at in range(0, len(owners), 16):
            rows = {key: values[at : at + 16] for key, values in windows.items()}
            output = model(**tokenizer.pad(rows, return_tensors="pt"))
            for i, (starts, ends) in enumerate(zip(*output[:2], strict=True), at):
                own = [j for j, text in enumerate(windows.sequence_ids(i)) if text == 1]
                scores = starts[own, None] + ends[own]
                scores[~torch.ones_like(scores, dtype=torch.bool).triu().tril(29)] = -torch.inf
                first, last = divmod(int(scores.argmax()), len(own))
                text = contexts[owners[i]][offsets[i][own[first]][0] : offsets[i][own[last]][1]]
                best[owners[i]] = max(best[owners[i]], (float(scores.max()), text))
        return [text for _, text in best]

    return answer


def ours(name: str | Path, **options: Any) -> Contender:
    reader = isdg.load(name, device="cpu", **options)
    return lambda *texts: [best.text for [best] in reader(*texts, lang="en")]


def first_answers(name: str, example: Example, repeats: int) -> dict[str, object]:
    """Each in a process of its own, from its start to its exit."""
    question, context = example.question, example.contexts[0]
    script = (
        "import sys, torch\nfrom transformers import AutoModelForQuestionAnswering, AutoTokenizer\n"
        f"{inspect.getsource(plain)}print(plain(sys.argv[1])(sys.argv[2:3], sys.argv[3:]))"
    )
    asked = [f"--question={question}", f"--context={context}", "--device=cpu"]
    commands = {
        "plain": ["-c", script, name, question, context],
        "isdg": ["-m", "isdg", "answer", name, *asked],
    }

    def cost(command: list[str]) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        alone = os.environ | {"OMP_NUM_THREADS": "1"}
        subprocess.run([sys.executable, *command], env=alone, check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    costs = [[*map(cost, commands.values())] for _ in range(repeats)]
    theirs, own = map(median, zip(*costs, strict=True))
    return {"first_plain_seconds": theirs, "first_seconds": own, "first_ratio": own / theirs}


def throughput(contenders: dict[str, Contender], examples: Sequence[Example]) -> dict[str, object]:
    costs = dict.fromkeys(contenders, 0.0)
    answers: dict[str, list[str]] = {name: [] for name in contenders}
    for at in range(0, len(examples), _TURN):
        texts = [
            *zip(*((x.question, x.contexts[0]) for x in examples[at : at + _TURN]), strict=True)
        ]
        for name, contender in contenders.items():
            if name == "isdg_int8":  # fills its cache of parses
                contender(*texts)
            start = time.process_time()
            answers[name] += contender(*texts)
            costs[name] += time.process_time() - start
    figures: dict[str, object] = {"questions": len(examples)}
    for name, own in answers.items():
        figures[f"{name}_per_second"] = len(examples) / costs[name]
        scores = (score_answer(*pair, "squad", "en") for pair in zip(own, examples, strict=True))
        figures[f"{name}_f1"] = 100 * fmean(f1 for _, f1 in scores)
        figures[f"{name}_abstentions"] = own.count("")
        if name != "plain" and "plain" in answers:
            figures[f"{name}_ratio"] = costs["plain"] / costs[name]
            figures[f"{name}_other_answers"] = sum(map(str.__ne__, own, answers["plain"]))
    return figures


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("file", help="in English")
    parser.add_argument("--model", default="distilbert/distilbert-base-cased-distilled-squad")
    parser.add_argument(
        "--questions", type=int, help="so many, from all over the file; default: all"
    )
    parser.add_argument("--starts", type=int, default=5, help="processes timed to a first answer")
    parser.add_argument("--parser", default="stanza", help="for the ISDG model")
    everyone = ["plain", "float32", "int8", "isdg_int8"]
    parser.add_argument("--only", nargs="*", choices=everyone, default=everyone)
    args = parser.parse_args()

    torch.set_num_threads(1)
    examples = read_corpus(args.file).examples
    if args.questions:  # in whole batches, which keep their padding
        starts = range(0, len(examples), 16 * max(len(examples) // args.questions, 1))
        examples = [one for at in starts for one in examples[at : at + 16]][: args.questions]
    figures = first_answers(args.model, examples[0], args.starts) if args.starts else {}
    with tempfile.TemporaryDirectory() as folder:
        makers = {
            "plain": lambda: plain(args.model),
            "float32": lambda: ours(args.model),
            "int8": lambda: ours(args.model, int8=True),
            "isdg_int8": lambda: ours(
                export_untrained(args.model, Path(folder, "model")), int8=True, parser=args.parser
            ),
        }
        figures |= throughput({name: makers[name]() for name in args.only}, examples)
    show(figures, args.json)


if __name__ == "__main__":
    main()
