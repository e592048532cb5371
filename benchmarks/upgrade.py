"""A question-answering checkpoint on FILE: plain Transformers, then with ISDG gated on, untrained.

The plain evaluation shares no code with isdg but the file reader and the scorer.
"""

import json
import sys
import tempfile
from contextlib import redirect_stdout
from statistics import fmean
from typing import Any

import torch
from harness import arguments, show
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from isdg.commands.lightning import IsdgCLI
from isdg.corpora import read_corpus
from isdg.evaluation.scoring import score_answer


@torch.inference_mode()
def plain_answer(model: Any, tokenizer: Any, question: str, context: str) -> str:
    """The best span of up to 30 subtokens, over windows of 384 that begin every 128."""
    pair = tokenizer(
        question, context, return_offsets_mapping=True, return_tensors="pt", verbose=False
    )
    inside = [i for i, owner in enumerate(pair.sequence_ids()) if owner == 1]
    head, tail = list(range(inside[0])), list(range(inside[-1] + 1, pair["input_ids"].shape[1]))
    room, offsets, spans = 384 - len(head) - len(tail), pair.pop("offset_mapping")[0], []
    for begin in range(0, max(len(inside) - room, 0) + 128, 128):
        part = inside[begin : begin + room]
        output = model(**{name: ids[:, head + part + tail] for name, ids in pair.items()})
        span = slice(len(head), len(head) + len(part))
        scores = output.start_logits[0, span, None] + output.end_logits[0, span]
        scores[~torch.ones_like(scores, dtype=torch.bool).triu().tril(29)] = -torch.inf
        first, last = divmod(int(scores.argmax()), len(part))
        spans.append(
            (float(scores.max()), context[offsets[part[first], 0] : offsets[part[last], 1]])
        )
    return max(spans)[1]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("file", help="in English")
    parser.add_argument("--backbone", default="distilbert/distilbert-base-cased-distilled-squad")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        data = json.dumps({"set": {"path": args.file, "lang": "en"}})
        options = [
            f"--model.backbone={args.backbone}",
            "--model.syntax=isdg",
            "--model.inputs.step=128",
        ]
        options += [
            f"--data.test={data}",
            f"--trainer.default_root_dir={folder}",
            "--data.eval_batch_size=4",
        ]
        module = IsdgCLI(["test", *options, "--trainer.devices=1", "--wandb.mode=disabled"]).model
    ours = [decoded.text(None) for decoded in module.outcomes[0].decoded]

    model = AutoModelForQuestionAnswering.from_pretrained(args.backbone)
    tokenizer, examples = (
        AutoTokenizer.from_pretrained(args.backbone),
        read_corpus(args.file).examples,
    )
    plain = [plain_answer(model, tokenizer, one.question, one.contexts[0]) for one in examples]
    scores = [
        score_answer(text, one, "squad", "en") for text, one in zip(plain, examples, strict=True)
    ]
    figures = {
        "questions": len(examples),
        "same_answers": sum(a == b for a, b in zip(ours, plain, strict=True)),
        "plain_f1": 100 * fmean(f1 for _, f1 in scores),
        "gated_f1": module.scores["set"]["f1"],
    }
    show(figures, args.json)


if __name__ == "__main__":
    main()
