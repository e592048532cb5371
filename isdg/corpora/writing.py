"""Write questions as XQA, SQuAD JSON or JSON Lines: one at a time, and in full or not at all."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from isdg.core import limits
from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.files import atomic
from isdg.core.schema import Example, Gold
from isdg.corpora import xqa
from isdg.corpora.offsets import look_up

Add = Callable[[Example], None]


def write_squad(examples: Iterable[Example], path: Path) -> int:
    """Write SQuAD JSON, and return the number of questions."""
    written = 0
    with squad_writer(path) as add:
        for example in examples:
            add(example)
            written += 1
    return written


def check_split(split: str) -> None:
    if not re.fullmatch(r"\w[\w.+-]{0,99}", split):
        raise IsdgError(
            f"{quoted(split)} cannot name a split. Use letters, digits, '.', '-' and '_'."
        )


@contextmanager
def xqa_writer(folder: Path, split: str) -> Iterator[Add]:
    numbers = count()

    def add(example: Example) -> None:
        questions.write(_line(example, _xqa_question(example, f"{split}_{next(numbers)}")))
        documents.write(_line(example, _xqa_documents(example)))

    with (
        _created(folder / f"{split}{xqa.QUESTIONS}") as questions,
        _created(folder / f"{split}{xqa.DOCUMENTS}") as documents,
    ):
        yield add


@contextmanager
def jsonl_writer(path: Path) -> Iterator[Add]:
    """Write rows in the shape of Hugging Face's SQuAD."""

    def add(example: Example) -> None:
        golds = _placed(example)
        answers = {"text": [g.text for g in golds], "answer_start": [g.start for g in golds]}
        passage = {"title": _title(example), "context": example.contexts[0]}
        file.write(_line(example, _squad_question(example, answers) | passage))

    with _created(path) as file:
        yield add


@contextmanager
def squad_writer(path: Path) -> Iterator[Add]:
    """Neighbouring questions share a paragraph by their context, and an entry by their title."""
    previous: Example | None = None
    version = "1.1"

    def add(example: Example) -> None:
        nonlocal previous, version
        answers = [{"text": gold.text, "answer_start": gold.start} for gold in _placed(example)]
        file.write(_squad_joint(previous, example) + _json(_squad_question(example, answers)))
        previous, version = example, "v2.0" if example.unanswerable else version

    with _created(path) as file:
        file.write('{"data": [')
        yield add
        file.write(("]}]}" if previous else "") + f'], "version": "{version}"}}\n')


@contextmanager
def _created(path: Path) -> Iterator[TextIO]:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        yield file


def _json(value: object) -> str:
    """Write JSON, and escape three more characters at which other programs split lines."""
    text = json.dumps(value, ensure_ascii=False)
    for char in "\x85\u2028\u2029":
        text = text.replace(char, f"\\u{ord(char):04x}")
    return text


def _line(example: Example, value: object) -> str:
    line = _json(value) + "\n"
    if len(line) > limits.MAX_LINE_CHARACTERS:
        raise IsdgError(
            f"question {quoted(example.id)}: its line would be longer than the limit of "
            f"{limits.MAX_LINE_CHARACTERS:,} characters. Give it fewer or shorter documents."
        )
    return line


def _languages(example: Example) -> dict[str, str]:
    other = None if example.question_lang == example.lang else example.question_lang
    return {key: lang for key, lang in (("lang", example.lang), ("question_lang", other)) if lang}


def _xqa_question(example: Example, default_id: str) -> dict[str, Any]:
    texts = [gold.text for gold in example.answers]
    row: dict[str, Any] = {
        "question": example.question,
        "answers": [xqa.NO_ANSWER] if example.unanswerable else texts,
    }
    if example.id != default_id:
        row["id"] = example.id
    if xqa.NO_ANSWER in texts:
        row["is_impossible"] = False
    return row | _languages(example)


def _xqa_documents(example: Example) -> list[dict[str, str]]:
    names = example.sources or [
        hashlib.sha256(text.encode()).hexdigest()[:16] for text in example.contexts
    ]
    return [
        {"document": text, "document_id": name, "question": example.question}
        for text, name in zip(example.contexts, names, strict=True)
    ]


def _title(example: Example) -> str:
    return example.sources[0] if example.sources else ""


def _squad_question(example: Example, answers: object) -> dict[str, Any]:
    row = {"id": example.id, "question": example.question, "answers": answers}
    return row | {"is_impossible": example.unanswerable} | _languages(example)


def _squad_joint(previous: Example | None, example: Example) -> str:
    """Return the JSON between two questions, which closes and opens paragraphs and entries."""
    title = _title(example)
    paragraph = f'{{"context": {_json(example.contexts[0])}, "qas": ['
    if previous and (_title(previous), previous.lang) == (title, example.lang):
        if previous.contexts == example.contexts:
            return ", "
        if title:
            return "]}, " + paragraph
    return ("]}]}, " if previous else "") + f'{{"title": {_json(title)}, "paragraphs": [{paragraph}'


def _placed(example: Example) -> list[Gold]:
    """Give each answer an offset. An answer without a place must have none when read again."""
    if (documents := len(example.contexts)) != 1 or not example.contexts[0].strip():
        fault = "no text to read" if documents < 2 else f"{documents} documents"
        raise IsdgError(
            f"question {quoted(example.id)} has {fault}, and this format needs one context. "
            "Write XQA's format instead (--to xqa)."
        )
    context = example.contexts[0]
    # At -1 the reader would take the first occurrence; past the end, it takes only a sole one.
    return [
        Gold(gold.text, len(context) if look_up(gold.text, context) else -1)
        if gold.start is None
        else gold
        for gold in example.answers
    ]
