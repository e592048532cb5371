"""Choose the parser, tagger and word vectors that a set of questions is read with."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from isdg.core.languages import language_code
from isdg.parsing import AUTO, Parser

ANY_LANGUAGE = "*"


@dataclass(frozen=True)
class AnnotatorConfig:
    """The settings that a set's windows depend on, besides the model's.

    vectors:        a file for each language, or one for ANY_LANGUAGE
    whole_question: read more of a question than `inputs.question_length`, where there is room
    """

    parser: str | Parser = AUTO
    tagger: str = "spacy"
    vectors: Mapping[str, str] = field(default_factory=dict)
    vocabulary: int | None = None
    hide_question: bool = False
    whole_question: bool = False


def vector_files(given: object) -> dict[str, str]:
    """Normalise the option `vectors`, which is one file, a file for each language, or None."""
    if not isinstance(given, Mapping):
        return {} if given is None else {ANY_LANGUAGE: str(given)}
    return {
        lang if lang == ANY_LANGUAGE else str(language_code(lang)): str(path)
        for lang, path in given.items()
    }
