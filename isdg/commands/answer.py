"""Answer a question, or a table of questions, from a text or from documents."""

import argparse
import json
from typing import Any

from isdg.commands import options
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import locate
from isdg.core.languages import language_code
from isdg.core.limits import check_question, check_text
from isdg.core.outputs import OVERWRITE_HELP, Outputs
from isdg.core.reading import errors_in_file, read_text
from isdg.core.schema import NO_MATCH, Answer, DocumentAnswer
from isdg.corpora.fields import Columns
from isdg.corpora.formats import split_sheet
from isdg.models.finding import BUILT_IN
from isdg.spreadsheets.answering import Question, announce, answer_all, questions
from isdg.spreadsheets.table import read_table
from isdg.spreadsheets.writing import SUFFIXES, writer

# The Reader's own arguments. One that is not given keeps the Reader's default.
_READER_OPTIONS: dict[str, dict[str, Any]] = {
    "device": {"help": "default: a GPU if there is one"},
    "int8": {"action": "store_true", "help": "faster on a CPU, and a few answers change"},
    "batch_size": {"metavar": "N", "type": options.count, "help": "windows read at once"},
    "no_answer_threshold": {
        "metavar": "P",
        "type": float,
        "help": "abstain above this no-answer score; default: the model's own",
    },
    "parser": {"help": "universal, stanza, spacy or flat; default: the model's own"},
    "tagger": {"help": "of entities, for a model that reads them; default: the model's own"},
    "vectors": {"metavar": "FILE", "help": "DocumentQA: the context's word vectors"},
    "retriever": {"help": "hybrid (default), embedding, or bm25, which needs no model"},
    "embedding_model": {"metavar": "NAME", "help": "a sentence-transformers model, or its folder"},
    **options.PROMPTS,
    "ranker": {"help": "of paragraphs; default: the retriever; after bm25, linear"},
    "top_documents": {"metavar": "N", "type": options.count, "help": "documents that are ranked"},
    "paragraphs": {"metavar": "N", "type": options.count, "help": "paragraphs that are read"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        nargs="?",
        default=BUILT_IN,
        help="a Hugging Face question-answering checkpoint or an export, by name or folder; "
        "a .ckpt file; or a run; default: the built-in multilingual reader",
    )
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--question", metavar="TEXT")
    add("--questions", metavar="FILE", type=locate, help="a table with a `question` column")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--context", metavar="TEXT")
    add("--context-file", metavar="FILE", type=locate, help="a text file")
    add(
        "--documents",
        metavar="PATH",
        type=locate,
        nargs="+",
        action="extend",
        help="folders or files to search",
    )
    parser.add_argument("--lang", help="of the context or the documents, such as de")
    parser.add_argument("--question-lang", help="the question's language, if it is another")

    add = parser.add_argument_group("with --question").add_argument
    add("--top-k", metavar="K", type=options.count, help="answers to give; default: 1")
    add(
        "--json",
        action="store_true",
        help='print [{"text", "start", "end", "score"}]; with --documents, also "document", '
        '"page" and "sentence"',
    )
    table = parser.add_argument_group("with --questions")
    table.add_argument(
        "--out",
        metavar="FILE",
        type=locate,
        help="the table with its answers: .xlsx, .csv, .tsv or .jsonl",
    )
    options.add_columns(table)
    table.add_argument("--overwrite", action="store_true", help=OVERWRITE_HELP)

    add = parser.add_argument_group("the model and its search").add_argument
    for name, settings in _READER_OPTIONS.items():
        add(f"--{name.replace('_', '-')}", **settings)


def run(args: argparse.Namespace) -> None:
    """Faulty input is refused before the seconds that the model takes to load."""
    if args.questions and (args.top_k or args.json or not args.out):
        raise IsdgError(
            "--questions writes each row's best answer to a file. Name it with --out, as in "
            "--out answers.xlsx or --out answers.jsonl, and leave out --top-k and --json."
        )
    if not args.questions and (args.out or args.columns):
        raise IsdgError("--out and --columns are for a table. Name it with --questions FILE.")
    for path in args.documents or ():
        with errors_in_file(path):
            split_sheet(path)[0].stat()
    context = read_text(args.context_file) if args.context_file else args.context
    if context is not None:
        check_text("?", context)
    languages = language_code(args.lang), language_code(args.question_lang)
    given = Question(args.question, context, *languages)
    (_answer_table if args.questions else _answer_one)(args, given)


def _answer_one(args: argparse.Namespace, given: Question) -> None:
    check_question(given.text)
    if given.context is None and not args.documents:
        raise IsdgError("give the text to search: --context, --context-file or --documents.")
    answers = _reader(args)(
        given.text,
        given.context,
        documents=args.documents,
        lang=given.lang,
        question_lang=given.question_lang,
        top_k=args.top_k or 1,
    )
    if args.json:
        print(json.dumps([answer.to_dict() for answer in answers]))
    else:
        print(*map(_plain, answers), sep="\n")


def _plain(answer: Answer) -> str:
    if answer == NO_MATCH:
        return "(no answer: nothing in the documents matched the question)"
    span = f"[{answer.start}, {answer.end})  {printable(answer.text) or '(no answer)'}"
    if not isinstance(answer, DocumentAnswer) or not answer.text:
        return f"{answer.score:.3f}  {span}"
    source = printable(answer.document) + (f", page {answer.page}" if answer.page else "")
    sentence = printable(" ".join(answer.sentence.split()))
    return f"{answer.score:.3f}  {source} {span}\n       {sentence}"


def _answer_table(args: argparse.Namespace, given: Question) -> None:
    columns = Columns(dict(args.columns or ()), needed=("question",))
    table = read_table(args.questions, columns)
    with errors_in_file(args.questions):
        asked = questions(table, columns, given, documents=bool(args.documents))
    write = writer(args.out, table)

    inputs = [args.questions, args.context_file, *(args.documents or ())]
    outputs = Outputs(
        inputs=[split_sheet(path)[0] for path in inputs if path],
        overwrite=args.overwrite,
        recorded_as="answer",
        unread=SUFFIXES,
    )
    outputs.check_file(args.out)
    outcomes = answer_all(_reader(args), asked, args.documents)
    with outputs.writing(args.out) as [scratch]:
        write(table, outcomes, scratch)
    announce(asked, outcomes, table.first)
    answered = sum(isinstance(one, Answer) and one.text != "" for one in outcomes)
    total = len(outcomes) - outcomes.count(None)
    print(f"{printable(args.out)}: answered {answered:,} of {total:,} questions")


def _reader(args: argparse.Namespace) -> Any:
    from isdg.models.reader import Reader

    given = {name: getattr(args, name) for name in _READER_OPTIONS}
    return Reader(args.model, **{name: one for name, one in given.items() if one is not None})
