"""The language that a file's folder, or its published name, says it is in."""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from isdg.core.display import printable
from isdg.core.errors import QuestionError
from isdg.core.languages import language_code
from isdg.core.words.scripts import base_language
from isdg.corpora.benchmark_files import named_languages

log = logging.getLogger(__name__)

_FOLDER = re.compile(r"[a-z]{2}(?:[-_](?:han[st]|latn|cyrl|arab))?")


def folder_language(path: Path) -> str | None:
    """Return the language if a file's folder has its two-letter code or English name.

    Longer codes do not count: `dev` and `out` are both in ISO 639-3.
    """
    from langcodes import Language, tag_is_valid

    name = path.absolute().parent.name.lower()
    if _FOLDER.fullmatch(name):
        return language_code(name) if tag_is_valid(name[:2]) else None
    with suppress(QuestionError):
        code = language_code(name) or ""
        if len(code) == 2 and name in (Language.get(code).display_name().lower(), "bengali"):
            return code
    return None


def warn_of_other_language(paths: Iterable[Path], lang: str | None) -> None:
    """Warn if an extra file, which takes the command's `lang`, is named for another language."""
    for path in paths if lang else ():
        named = named_languages(path)[0] or folder_language(path)
        if named and base_language(named) != base_language(language_code(lang)):
            log.warning(
                f"warning: the name or folder of {printable(path)} says it is in {named}, but it "
                f"is used as {lang}. Leave it out if it is in another language."
            )
            return
