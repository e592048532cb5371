"""Resident memory through `isdg fit` on FILE: the bare backbone, and each of `--configs`.

Each fit has the same batches, the `flat` parser, and a random backbone with frozen word embeddings.
Memory is read from /proc, on Linux: the highest of each tenth of the steps. Further options go to
`isdg fit`.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from harness import arguments, save_random_bert, show
from pytorch_lightning import Callback, Trainer


class Peaks(Callback):
    """Writes down the kernel's high-water mark of each step, in MiB, and its CPU seconds."""

    def on_train_start(self, *_: Any) -> None:
        self.steps: list[tuple[float, float]] = []

    def on_train_batch_start(self, *_: Any) -> None:
        Path("/proc/self/clear_refs").write_text("5")
        self.began = time.process_time()

    def on_train_batch_end(self, *_: Any) -> None:
        [kib] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        self.steps.append((int(kib) / 1024, time.process_time() - self.began))

    def on_train_end(self, trainer: Trainer, _: Any) -> None:
        Path(trainer.default_root_dir, "steps.json").write_text(json.dumps(self.steps))


def fit(options: list[str], folder: str, *, from_python: bool) -> np.ndarray:
    """returns: (2, steps) MiB and seconds"""
    program = ["-c", "import sys, isdg.cli; isdg.cli.main(sys.argv[1:])"]
    command = [sys.executable, *(program if from_python else ["-m", "isdg"]), "fit", *options]
    command.append(f"--trainer.default_root_dir={folder}")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parent)}
    subprocess.run(command, env=environment, stdout=sys.stderr, check=True)
    return np.transpose(json.loads(Path(folder, "steps.json").read_text()))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("file")
    parser.add_argument("--configs", nargs="+", default=["hard"], help="of configs/ablation")
    parser.add_argument("--tokenizer", default="google-bert/bert-base-multilingual-cased")
    parser.add_argument("--width", type=int, default=192)
    parser.add_argument("--layers", type=int, default=6)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--from-python", action="store_true", help="with glibc's own settings")
    args, further = parser.parse_known_args()

    figures: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as folder:
        save_random_bert(
            folder,
            args.tokenizer,
            hidden_size=args.width,
            num_hidden_layers=args.layers,
            num_attention_heads=args.width // 64,
            intermediate_size=4 * args.width,
            attention_probs_dropout_prob=0.0,
        )
        settings = {
            "model.backbone": folder,
            "model.optimizer.freeze_embeddings": "true",
            "data.train": args.file,
            "data.parser": "flat",
            "trainer.max_steps": args.steps,
            "trainer.devices": 1,
            "trainer.enable_checkpointing": "false",
            "trainer.callbacks": "resident_memory.Peaks",
            "wandb.mode": "disabled",
        }
        options = [*(f"--{name}={value}" for name, value in settings.items()), *further]
        highest = {}
        for name in ("baseline", *args.configs):
            config = f"--config=configs/ablation/{name}.yaml"
            peaks, seconds = fit([config, *options], folder, from_python=args.from_python)
            tenths = [round(part.max()) for part in np.array_split(peaks, 10)]
            highest[name] = max(tenths)
            figures |= {
                f"{name}_mib": tenths,
                f"{name}_over_baseline": highest[name] / highest["baseline"],
                f"{name}_step_seconds": seconds.mean(),
            }
    show(figures, args.json)


if __name__ == "__main__":
    main()
