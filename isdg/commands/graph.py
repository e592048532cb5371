"""Show the graph of a question and its context, as the model gets it in the first window."""

import argparse
import json
import logging
from collections import Counter
from pathlib import Path
from typing import get_args

from isdg.config import EncoderConfig, InputConfig, Tokenization
from isdg.core.display import printable
from isdg.core.languages import language_code
from isdg.core.limits import check_text
from isdg.core.outputs import OVERWRITE_HELP, Outputs
from isdg.core.schema import UPOS, Example, Parse
from isdg.parsing import AUTO, AUTO_HELP, choose_parser, parse_texts
from isdg.parsing.conllu import read_document

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--question", required=True, help="a .conllu file, or plain text")
    add("--context", required=True, help="a .conllu file, or plain text")
    add("--backbone", required=True, help="the name or folder of the model whose tokeniser to use")
    add("--tokenization", choices=get_args(Tokenization), default=InputConfig.tokenization)
    add("--lang", help="the language of plain text")
    add("--question-lang", help="the question's language, if it differs")
    add("--parser", help=AUTO_HELP)
    add("--json", action="store_true", help='print {"tokens", "edges", "paths"}')
    add("--svg", metavar="FILE", type=Path, help="draw the graph")
    add("--overwrite", action="store_true", help=OVERWRITE_HELP)


def run(args: argparse.Namespace) -> None:
    from isdg.features.subword_windows import SubwordFeaturizer
    from isdg.features.windows import Annotations, Parses, list_edges, list_paths
    from isdg.graph.drawing import MARK, draw_graph
    from isdg.graph.edge_types import EdgeTypes
    from isdg.nn.backbone import Backbone

    question, question_parse = _parsed(args.question, args.question_lang or args.lang, args.parser)
    context, context_parse = _parsed(args.context, args.lang, args.parser)
    # Parses are looked up by text and language, and the two texts may be equal with other trees.
    example = Example("graph", question, (context,), lang="context", question_lang="question")
    parses: Parses = {(question, "question"): question_parse, (context, "context"): context_parse}
    tokenizer = Backbone.find(args.backbone).tokenizer
    inputs = InputConfig(tokenization=args.tokenization)
    featurizer = SubwordFeaturizer(tokenizer, inputs, edges=EdgeTypes())
    annotations = Annotations(parses, whole_question=True)
    window = next(featurizer.windows([example], annotations, Counter()))

    tokens = list(tokenizer.convert_ids_to_tokens(window.tokens["id"].tolist()))
    edges, paths = list_edges(window), list_paths(window, EncoderConfig.path_length)
    tags = [(*UPOS, "")[tag] for tag in window.tokens["upos"]]
    if args.svg:
        drawing = draw_graph(tokens, tags, window.tokens["sentence"].tolist(), edges)
        files = [Path(name) for name in (args.question, args.context) if _is_file(name)]
        Outputs(inputs=files, overwrite=args.overwrite, mark=MARK).write_texts({args.svg: drawing})
        log.info("Wrote %s", args.svg)
    if args.json:
        print(json.dumps({"tokens": tokens, "edges": edges, "paths": paths}))
    elif not args.svg:
        for number, (token, tag, path) in enumerate(zip(tokens, tags, paths, strict=True)):
            steps = " ".join(map(str, path[1:]))
            print(f"{number:3}  {printable(token):16} {tag:6} {steps}".rstrip())


def _is_file(argument: str) -> bool:
    return argument.lower().endswith((".conllu", ".conll"))


def _parsed(argument: str, lang: str | None, name: str | None) -> tuple[str, Parse]:
    """Return the text of a CoNLL-U file with its own trees, or plain text with the parser's."""
    if _is_file(argument):
        return read_document(argument)
    check_text("?", argument)
    parser, code = choose_parser(name or AUTO, language_code(lang))
    return argument, parse_texts(parser, [argument], code)[0]
