"""Write a model as a folder that loads with no network and no pickle."""

import argparse
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from isdg.config import DecodingConfig
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.evaluation.runs import Run, checkpoint_label
from isdg.models.finding import check_new_folder, find_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="a .ckpt file, a run, a folder of runs (its newest fit), an export, or a Hugging Face "
        "question-answering checkpoint",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")
    parser.add_argument(
        "--without-base",
        action="store_true",
        help="leave out the unchanged weights of a base on the Hub, which loading then downloads",
    )
    parser.add_argument(
        "--float16", action="store_true", help="round the weights, so that they take half the space"
    )
    parser.add_argument(
        "--base", metavar="FOLDER", help="where the base of a checkpoint is now, if it has moved"
    )
    parser.add_argument(
        "--no-answer-threshold",
        metavar="P",
        type=float,
        help="store this threshold in place of the model's own",
    )
    parser.add_argument(
        "--vectors",
        metavar="LANG=FILE",
        nargs="+",
        action="extend",
        help="DocumentQA: the word vectors to store with it; default: those of its run's config",
    )


def run(args: argparse.Namespace) -> None:
    check_new_folder(args.folder)
    DecodingConfig(no_answer_threshold=args.no_answer_threshold)  # which checks its range
    path = find_model(args.model)
    from isdg.models.exports import write_export
    from isdg.models.loading import read_model

    model = read_model(args.model, path, base=args.base)
    tested = _test_scores(path) if path.is_file() else {}
    if (threshold := args.no_answer_threshold) is not None:  # its scores were at another
        model, tested = replace(model, no_answer_threshold=threshold, scores={}), {}
    write_export(
        model,
        args.folder.resolve(),
        whole=not args.without_base,
        float16=args.float16,
        test_scores=tested,
        vectors=_vectors(model, path, args.vectors),
    )
    print(printable(f"Exported {path if path.is_file() else args.model} to {args.folder}"))


def _vectors(model: Any, checkpoint: Path, given: list[str] | None) -> dict[str, Any]:
    from isdg.features.annotators import AnnotatorConfig, vector_files
    from isdg.features.preprocessing import Preprocessor
    from isdg.models.architectures import architecture_of

    if model.settings["reader"] != "documentqa":
        if given:
            raise IsdgError("only DocumentQA reads word vectors. Leave out --vectors.")
        return {}
    remedy = "Name the word vectors to store, as --vectors en=FILE de=FILE."
    if given and not all(all(pair.partition("=")) for pair in given):
        raise IsdgError(f"--vectors takes a language and a file. {remedy}")
    files = vector_files(dict(pair.split("=", 1) for pair in given) if given else model.vectors)
    if not files:
        raise IsdgError(f"no config with data.vectors lies beside {checkpoint}. {remedy}")
    try:
        featurizer = architecture_of(model.settings, None).featurizer()
        annotators = AnnotatorConfig(vectors=files, vocabulary=model.vocabulary)
        return {
            str(lang): table
            for lang, table in Preprocessor(featurizer).vectors(files, annotators).items()
        }
    except IsdgError as error:
        raise IsdgError(f"{error} {remedy}") from error


def _test_scores(checkpoint: Path) -> dict[str, Any]:
    """What the runs beside the checkpoint's own measured with it; the newest for each set."""
    scores: dict[str, Any] = {}
    for folder in sorted(Run.holding(checkpoint).folder.parent.glob("*-test")):
        with suppress(IsdgError, OSError):  # a run that did not finish
            results = Run(folder).read_results()
            if results["checkpoint"] == checkpoint_label(checkpoint):
                scores |= results["sets"]
    return scores
