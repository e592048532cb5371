"""Training on a sample of FILE: `isdg fit` with LoRA against the Transformers `Trainer`.

Every contender runs in a process of its own, with the same backbone, windows, batch size, AdamW,
clipping and precision. The `Trainer` pads dynamically and groups by length. The clock covers the
second of two epochs, in CPU seconds on a processor, and peak memory is the whole process's.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from harness import arguments, show
from pytorch_lightning import Callback
from transformers.trainer_pt_utils import get_length_grouped_indices

from isdg.config import InputConfig
from isdg.core.allocator import restart_without_small_caches
from isdg.core.devices import native_precision
from isdg.core.schema import Example
from isdg.corpora import read_corpus
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.features.windows import Annotations, Window

RANK = 16
FROZEN = ["--model.optimizer.freeze_layers=6"]
CACHED = [*FROZEN, "--model.cache_frozen_layers=true"]
OURS = {  # each with its peer
    "lora": ("trainer_lora", ["--model.syntax=none"]),
    "frozen": ("trainer_full", ["--model.syntax=none", *FROZEN]),
    "cached": ("trainer_full", ["--model.syntax=none", *CACHED]),
    "isdg_lora": ("trainer_lora", []),
    "isdg_frozen": ("trainer_full", FROZEN),
    "isdg_cached": ("trainer_full", CACHED),
}


class Clock(Callback, transformers.TrainerCallback):
    """Times the last epoch of either library."""

    now = staticmethod(time.perf_counter if torch.cuda.is_available() else time.process_time)

    def on_train_epoch_start(self, *_: Any, **__: Any) -> None:
        self.began = self.now()

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self.seconds = self.now() - self.began

    def on_train_end(self, *_: Any, **__: Any) -> None:
        """Both libraries have this hook, with other arguments."""

    on_epoch_begin, on_step_end = on_train_epoch_start, on_train_batch_end


class GroupingTrainer(transformers.Trainer):
    """Groups by length within 50 batches, as on a whole data set, however small the sample."""

    def _get_train_sampler(self, *_: Any) -> list[int]:
        lengths = [len(row["input_ids"]) for row in self.train_dataset]
        return get_length_grouped_indices(lengths, self.args.train_batch_size, mega_batch_mult=50)


def ours(sample: Path, args: Any) -> dict[str, float]:
    from isdg.commands.lightning import IsdgCLI

    settings = {
        "model.backbone": args.backbone,
        "model.backbone_config": json.dumps(args.backbone_config),
        "model.lora.rank": RANK,
        "data.train": sample,
        "data.parser": "universal",
        "data.batch_size": args.batch_size,
        "trainer.default_root_dir": sample.parent,
        "trainer.precision": args.precision,
        "trainer.max_epochs": 2,
        "trainer.devices": 1,
        "trainer.callbacks": f"{__name__}.Clock",
        "wandb.mode": "disabled",
    }
    options = [f"--{name}={value}" for name, value in settings.items()]
    cli = IsdgCLI(["fit", *options, *OURS[args.contender][1]])
    seconds = next(one.seconds for one in cli.trainer.callbacks if isinstance(one, Clock))
    return {"seconds": seconds, "checkpoint_mb": cli.run.checkpoint("last").stat().st_size / 1e6}


def theirs(sample: Path, args: Any) -> dict[str, float]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(args.backbone)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(
        args.backbone, **args.backbone_config
    )
    if args.contender == "trainer_lora":
        import peft

        inner = model.base_model.named_modules()
        linear = {name.rpartition(".")[2] for name, one in inner if type(one) is torch.nn.Linear}
        targets = {"target_modules": sorted(linear), "task_type": "QUESTION_ANS"}
        model = peft.get_peft_model(model, peft.LoraConfig(r=RANK, lora_alpha=2 * RANK, **targets))
    rows = [
        {"input_ids": w.tokens["id"].tolist(), "start_positions": w.first, "end_positions": w.last}
        for w in windows_of(read_corpus(sample).examples, tokenizer)
    ]
    options = transformers.TrainingArguments(
        str(sample.parent),
        per_device_train_batch_size=args.batch_size,
        num_train_epochs=2,
        bf16="bf16" in args.precision,
        use_cpu=not torch.cuda.is_available(),
        save_strategy="no",
        report_to="none",
        dataloader_pin_memory=torch.cuda.is_available(),
    )
    collate, clock = transformers.DataCollatorWithPadding(tokenizer), Clock()
    GroupingTrainer(model, options, collate, rows, callbacks=[clock]).train()
    return {"seconds": clock.seconds}


def windows_of(examples: list[Example], tokenizer: Any) -> list[Window]:
    featurizer = SubwordFeaturizer(tokenizer, InputConfig(), edges=None)
    return list(featurizer.windows(examples, Annotations(), Counter()))


def padding_share(examples: list[Example], args: Any) -> float:
    """The most that unpadded batches could save of a long run."""
    from isdg.datamodules.batching import TrainingBatches

    tokenizer = transformers.AutoTokenizer.from_pretrained(args.backbone)
    lengths = np.array([len(window.tokens) for window in windows_of(examples, tokenizer)])
    steps = TrainingBatches(lengths, args.batch_size, seed=0)
    return 1 - lengths.sum() / sum(len(step) * lengths[step].max() for step in steps)


def write_sample(path: Path, examples: list[Example]) -> None:
    rows = [
        {
            "question": one.question,
            "context": one.contexts[0],
            "answer": gold.text,
            "answer_start": gold.start,
        }
        for one in examples
        for gold in one.answers[:1]
    ]
    path.write_text("\n".join(map(json.dumps, rows)))


def contend(args: Any) -> None:
    restart_without_small_caches()  # as `isdg fit` does; the peer gains from it too
    with redirect_stdout(sys.stderr):
        figures = (ours if args.contender in OURS else theirs)(Path(args.sample), args)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps(figures | {"peak": torch.cuda.max_memory_allocated() or peak}))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("file")
    parser.add_argument("--backbone", default="FacebookAI/xlm-roberta-base")
    parser.add_argument(
        "--backbone-config",
        type=json.loads,
        default={"attention_probs_dropout_prob": 0.0},
        help="JSON, for all contenders; by default without the dropout that slows attention",
    )
    parser.add_argument("--precision", default=native_precision())
    parser.add_argument("--questions", type=int, default=64)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--only", nargs="+", choices=OURS, default=list(OURS))
    parser.add_argument("--contender", help="run one, in this process")
    parser.add_argument("--sample", help="its questions")
    args = parser.parse_args()
    if args.contender:
        return contend(args)

    examples = read_corpus(args.file).examples
    examples = random.Random(0).sample(examples, min(4000, len(examples)))
    runs = {}
    with tempfile.TemporaryDirectory() as folder:
        write_sample(sample := Path(folder, "sample.jsonl"), examples[: args.questions])
        for name in dict.fromkeys(one for own in args.only for one in (OURS[own][0], own)):
            command = [sys.executable, *sys.argv, f"--contender={name}", f"--sample={sample}"]
            output = subprocess.check_output(command, env=os.environ | {"ISDG_CACHE": folder})
            runs[name] = json.loads(output.splitlines()[-1])  # libraries may print before it
    figures: dict[str, object] = {"precision": args.precision, "threads": torch.get_num_threads()}
    for name, run in runs.items():
        figures[f"{name}_seconds_each"] = run["seconds"] / args.questions
        if name in OURS:
            peer = runs[OURS[name][0]]
            figures[f"{name}_time"] = run["seconds"] / peer["seconds"]
            figures[f"{name}_memory"] = run["peak"] / runs.get("trainer_full", peer)["peak"]
            figures[f"{name}_checkpoint_mb"] = run["checkpoint_mb"]
        else:
            figures[f"{name}_peak_gb"] = run["peak"] / 1e9
    show(figures | {"padding_share": padding_share(examples, args)}, args.json)


if __name__ == "__main__":
    main()
