"""FILE against ten times FILE: the time to prepare it, and resident memory while training.

Every copy of a text is made distinct, the cache starts empty, and the parser is `flat`. Training
takes 50 steps of full ISDG on a small random backbone, each size in a process of its own, so that
what the data adds is not hidden behind a large model. Memory is read from /proc, on Linux.
"""

import json
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from harness import arguments, save_random_bert, seconds, show
from pytorch_lightning import Callback
from transformers import AutoTokenizer

from isdg.cli import main as isdg
from isdg.config import InputConfig
from isdg.corpora import read_corpus
from isdg.datamodules.preparing import Preparer
from isdg.datamodules.sets import DataFile, QuestionSet
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.graph.edge_types import EdgeTypes

RESIDENT: list[int] = []


class Memory(Callback):
    def on_train_batch_end(self, *_: Any) -> None:
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        RESIDENT.append(pages * os.sysconf("SC_PAGE_SIZE"))


def train(options: list[str]) -> float:
    trainer = [
        "max_steps=50",
        "devices=1",
        "enable_checkpointing=false",
        f"callbacks={__name__}.Memory",
    ]
    with redirect_stdout(sys.stderr):
        isdg(["fit", *options, *(f"--trainer.{option}" for option in trainer)])
    return sum(RESIDENT) / len(RESIDENT) / 2**20


def prepare(featurizer: SubwordFeaturizer, path: Path) -> None:
    file = DataFile(str(path), "en")
    Preparer(featurizer).prepare(QuestionSet.read("copies", file, parser="flat", labelled=True))


def write_copies(source: str, copies: int, path: Path) -> int:
    examples = read_corpus(source).examples
    with path.open("w") as file:
        for copy in range(copies):
            for one in examples:
                mark, gold = f" ({copies}{copy})", one.answers[0]
                row = {"question": one.question + mark, "context": one.contexts[0] + mark}
                print(
                    json.dumps(row | {"answer": gold.text, "answer_start": gold.start}), file=file
                )
    return copies * len(examples)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("file")
    parser.add_argument("--tokenizer", default="google-bert/bert-base-multilingual-cased")
    args = parser.parse_args()

    measured = {}
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        os.environ["ISDG_CACHE"] = folder
        sizes = {"num_hidden_layers": 1, "num_attention_heads": 4, "intermediate_size": 32}
        save_random_bert(folder, args.tokenizer, hidden_size=16, **sizes)
        featurizer = SubwordFeaturizer(
            AutoTokenizer.from_pretrained(folder), InputConfig(), edges=EdgeTypes()
        )
        featurizer.identity  # noqa: B018  hashed before the clock starts
        for copies in (1, 10):
            questions = write_copies(args.file, copies, path := Path(folder, f"{copies}.jsonl"))
            data = json.dumps({"copies": {"path": str(path), "lang": "en"}})
            options = [f"--model.backbone={folder}", f"--data.train={data}", "--data.parser=flat"]
            options += [
                "--data.batch_size=4",
                f"--trainer.default_root_dir={folder}",
                "--wandb.mode=disabled",
            ]
            took = seconds(partial(prepare, featurizer, path))
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                resident = process.submit(train, options).result()
            measured[copies] = {
                "questions": questions,
                "prepare_seconds": took,
                "training_mib": resident,
            }
    figures: dict[str, object] = {}
    for name, once in measured[1].items():
        figures |= {f"{name}_1x": once, f"{name}_10x": measured[10][name]}
        figures[f"{name}_ratio"] = measured[10][name] / once
    show(figures, args.json)


if __name__ == "__main__":
    main()
