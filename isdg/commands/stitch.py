"""Make an English reader answer in other languages, in minutes and without labels."""

import argparse

from isdg.commands import options
from isdg.core.display import printable
from isdg.core.files import locate

_OPTIONS = ("encoder", "questions", "encoder_layers", "reader_layers", "device")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reader", metavar="ENGLISH_READER", help="any model that `isdg answer` takes")
    add("out", metavar="OUT", help="a new or empty folder")
    add(
        "--data",
        metavar="FILE",
        type=locate,
        required=True,
        help="English questions with their contexts; answers are not needed",
    )
    add("--encoder", metavar="NAME", help="the lower half; default: FacebookAI/xlm-roberta-base")
    for flag, text in {
        "--questions": "how many questions to fit on; default: 500",
        "--encoder-layers": "how many of its lowest layers to keep; default: two thirds",
        "--reader-layers": "how many of its top layers to keep; default: two thirds",
    }.items():
        add(flag, metavar="N", type=options.count, help=text)
    add("--device", help="default: a GPU if there is one")


def run(args: argparse.Namespace) -> None:
    from isdg.models.cards import abstention
    from isdg.models.stitching import stitch

    given = {name: value for name in _OPTIONS if (value := getattr(args, name)) is not None}
    result = stitch(args.reader, args.out, args.data, **given)
    print(
        f"Wrote {printable(args.out)}. {abstention(result.no_answer_threshold)}\n"
        f"On {result.questions} held-out English questions it gives the English reader's answer "
        f"{result.same:.0f}% of the time (F1 {result.f1:.1f})."
    )
