"""The largest input that is accepted. Each limit lies far above the public data sets."""

from isdg.core.errors import IsdgError, QuestionError

MAX_FILE_BYTES = 512 * 2**20
MAX_LINE_CHARACTERS = 64_000_000
MAX_QUESTIONS = 2_000_000
MAX_TABLE_LINES = 10_000_000
MAX_CELLS = 50_000_000
MAX_QUESTION_CHARACTERS = 10_000
MAX_CONTEXT_CHARACTERS = 1_000_000


def check_text(question: str, context: str) -> None:
    """Raise IsdgError for a question or context that is empty, too long or not valid Unicode."""
    check_question(question)
    _check_length("context", context, MAX_CONTEXT_CHARACTERS, "Split it into several")
    check_unicode("context", context)


def check_question(question: str) -> None:
    _check_length("question", question, MAX_QUESTION_CHARACTERS, "Shorten it")
    check_unicode("question", question)


def check_unicode(name: str, text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise QuestionError(
            "bad-unicode",
            f"the {name} is not valid Unicode: character {error.start} is a lone surrogate "
            f"(U+{ord(text[error.start]):04X}), left by a cut emoji or a wrong encoding. "
            "Remove or replace it.",
        ) from None


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise IsdgError(
            f"its contents exceed the limit of {MAX_FILE_BYTES // 2**20} MiB, uncompressed. "
            "Split it into smaller files."
        )


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise IsdgError(
            f"its rows and columns span {count:,} cells, and the limit is {MAX_CELLS:,}. Delete "
            "stray cells outside the table, or split it."
        )


def _check_length(name: str, text: str, limit: int, remedy: str) -> None:
    if not text or text.isspace():
        raise QuestionError(f"empty-{name}", f"the {name} is empty. Give it some text.")
    if len(text) > limit:
        raise QuestionError(
            f"long-{name}",
            f"the {name} has {len(text):,} characters, and the limit is {limit:,}. {remedy}.",
        )
