"""Windows a second in a whole `isdg fit`, with its loaders, optimiser and logging, for each syntax.

The fits read the sample's English questions, over and over, with their real trees. The backbone
is random, so nothing is downloaded. The speed is the median of the logged ones after the first
third of the run. Further options go to `isdg fit`.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import SIZES, arguments, random_bert, show
from treebank import SAMPLE, piece_tokenizer

from isdg.core.files import locate
from isdg.parsing.conllu import read_document

_TRAIN = {"sample": {"path": "sample:train.en.json", "lang": "en", "weight": 100}}


def fit_speed(options: list[str], root: Path) -> float:
    command = [sys.executable, "-m", "isdg", "fit", *options, f"--trainer.default_root_dir={root}"]
    subprocess.run(command, stdout=sys.stderr, check=True)
    [metrics] = root.glob("*/metrics.csv")
    with metrics.open() as file:
        speeds = [row["train/windows_per_second"] for row in csv.DictReader(file)]
    return median(float(speed) for speed in speeds[len(speeds) // 3 :] if speed)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--size", choices=SIZES, default="base", help="mBERT's or XLM-R large's")
    parser.add_argument("--syntax", nargs="+", default=["none", "early", "isdg"])
    parser.add_argument("--steps", type=int, default=120)
    args, further = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as folder:
        tokenizer = piece_tokenizer(read_document(locate(SAMPLE))[1])
        tokenizer.save_pretrained(folder)
        random_bert(args.size, len(tokenizer)).save_pretrained(folder)
        settings = {
            "model.backbone": folder,
            "data.train": json.dumps(_TRAIN),
            "data.parser": "conllu:sample:parses",
            "trainer.max_steps": args.steps,
            "trainer.devices": 1,
            "trainer.enable_checkpointing": "false",
            "trainer.enable_progress_bar": "false",
            "trainer.enable_model_summary": "false",
            "wandb.mode": "disabled",
        }
        options = [*(f"--{name}={value}" for name, value in settings.items()), *further]
        speeds = {
            syntax: fit_speed([*options, f"--model.syntax={syntax}"], Path(folder, syntax))
            for syntax in args.syntax
        }
    show({f"{syntax}_windows_per_second": speed for syntax, speed in speeds.items()}, args.json)


if __name__ == "__main__":
    main()
