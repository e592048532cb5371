"""`prepare`: parse and featurise every set of a config, without training anything."""

import re

from pytorch_lightning.cli import LightningArgumentParser

from isdg.commands.run_setup import RunSetup
from isdg.core.errors import IsdgError
from isdg.datamodules.preparing import Preparer


class PrepareCLI(RunSetup):
    """Takes the same options as `fit`, but makes no Trainer, so it runs on any machine."""

    def add_default_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument(
            "--shard",
            type=str | None,
            help="I/N, as in 2/8: parse only share I of N into the cache. Count from 0 or from 1.",
        )
        super().add_default_arguments_to_parser(parser)


def run(argv: list[str]) -> None:
    cli = PrepareCLI(["prepare", *argv])
    data, model = cli.datamodule, cli.model.model_inputs()
    data.connect(model)
    shard = cli.config.shard and _shard(cli.config.shard)
    device = "cpu" if cli.config.trainer.accelerator == "cpu" else None
    preparer = Preparer(model.featurizer, workers=data.parse_workers, device=device)
    sets = data.splits(list(data.files)).read_all(data.files, preparer)
    if not any(sets.values()):
        raise IsdgError("there is nothing to prepare. Give the --config that names your data.")
    for split, parts in sets.items():
        for questions in parts:
            if shard:
                count = preparer.parse_shard(questions, shard)
                print(f"{split} {questions.name}: parsed {count} texts")
            else:
                print(preparer.prepare(questions).describe(split, model))


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", text)
    if not match or int(match[1]) > int(match[2]):
        raise IsdgError(f"--shard {text} is not a share. Write I/N, such as 2/8, with I up to N.")
    return int(match[1]) % int(match[2]), int(match[2])
