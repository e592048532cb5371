"""Forward plus backward: the paper's full ISDG over the bare backbone, in time and memory.

Both get the same terms: full 384-subtoken windows with real trees, fused attention, no dropout,
frozen word embeddings, no checkpointing. The backbone is random, so nothing is downloaded. The two
alternate, and the time is the median of their ratios. On CUDA both run in bf16.
"""

import time
from dataclasses import replace
from functools import partial
from statistics import median

import torch
from harness import SIZES, arguments, random_bert, saved_bytes, seconds, show
from torch import Tensor, nn
from treebank import SAMPLE, full_windows

from isdg.config import NO_LAYERS, EncoderConfig
from isdg.features.batching import Collator
from isdg.nn.batch import Batch
from isdg.nn.loss import span_loss
from isdg.nn.model import SpanModel

ISDG = EncoderConfig(mask="soft", dropout=0)


def loss_of(model: nn.Module, batch: Batch) -> Tensor:
    model.zero_grad()
    with torch.autocast(batch.ids.device.type, torch.bfloat16, enabled=batch.ids.is_cuda):
        return span_loss(model(batch), batch.answers)


def step(model: nn.Module, batch: Batch) -> None:
    loss_of(model, batch).backward()
    if batch.ids.is_cuda:
        torch.cuda.synchronize()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--size", choices=SIZES, default="base", help="mBERT's or XLM-R large's")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--windows", type=int, default=2, help="in a batch")
    parser.add_argument("--conllu", default=SAMPLE, help="where the trees come from")
    parser.add_argument("--seconds", type=float, default=24, help="start no new round after this")
    parser.add_argument("--compile", action="store_true", help="torch.compile the added layers")
    parser.add_argument("--profile", action="store_true", help="also list the costliest operators")
    parser.add_argument("--row", action="store_true", help="print a row of a Markdown table")
    parser.add_argument("--early", action="store_true", help="early syntax in place of ISDG")
    args = parser.parse_args()

    torch.manual_seed(0)
    windows = full_windows(args.conllu, args.windows, 384)
    batch = Collator(replace(ISDG, early_layer=0), 0)(windows).to(args.device)
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    backbone = random_bert(args.size, int(batch.ids.max()) + 1, **no_dropout)
    backbone.get_input_embeddings().requires_grad_(False)
    added = replace(NO_LAYERS, early_layer="middle") if args.early else ISDG
    bare, isdg = (SpanModel(backbone, config).to(args.device) for config in (NO_LAYERS, added))
    layers, given = (isdg.early, batch.syntax_features) if args.early else (isdg.encoder, batch)
    if args.compile:
        layers.compile()
    memory = [saved_bytes(partial(loss_of, one, batch), one.parameters()) for one in (bare, isdg)]

    step_of = {"bare": partial(step, bare, batch), "isdg": partial(step, isdg, batch)}
    rounds, deadline = [], time.perf_counter() + args.seconds
    while time.perf_counter() < deadline:
        order = sorted(step_of, reverse=len(rounds) % 2 == 1)
        rounds.append({name: seconds(step_of[name]) for name in order})
    figures = {
        "device": torch.cuda.get_device_name() if batch.ids.is_cuda else "cpu",
        "threads": torch.get_num_threads(),
        "size": args.size,
        "edges_per_node": len(batch.edges.sources) / batch.ids.numel(),
        "rounds": len(rounds),
        **{f"{name}_seconds": median(one[name] for one in rounds) for name in step_of},
        "bare_mib": memory[0] / 2**20,
        "isdg_mib": memory[1] / 2**20,
        "time_ratio": median(one["isdg"] / one["bare"] for one in rounds),
        "memory_ratio": memory[1] / memory[0],
    }
    if args.row:
        times = [f"{1000 * figures[f'{name}_seconds']:.1f}" for name in step_of]
        ratios = [f"{figures[f'{name}_ratio']:.2f}" for name in ("time", "memory")]
        setting = ["Early syntax" if args.early else "ISDG encoder", args.size, str(args.windows)]
        print("|", " | ".join([figures["device"], *setting, *times, *ratios]), "|")
    else:
        show(figures, args.json)
    if args.profile:
        hidden = torch.randn(*batch.ids.shape, SIZES[args.size][0], device=args.device)
        with torch.profiler.profile() as profile:
            layers(hidden.requires_grad_(), given).sum().backward()
        order = "self_cuda_time_total" if batch.ids.is_cuda else "self_cpu_time_total"
        print(profile.key_averages().table(sort_by=order, row_limit=15))


if __name__ == "__main__":
    main()
