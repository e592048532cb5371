"""Parse text into Universal Dependencies trees. A parser imports its library only when it runs."""

import logging

from isdg.core.display import printable, quoted
from isdg.core.errors import IsdgError
from isdg.core.schema import Parse
from isdg.parsing.base import Parser
from isdg.parsing.cache import fill_cache, parse_texts
from isdg.parsing.conllu import ConlluParser
from isdg.parsing.custom import parse_from_words
from isdg.parsing.flat import FlatParser
from isdg.parsing.spacy import SpacyParser
from isdg.parsing.stanza import StanzaParser
from isdg.parsing.stanza_models import NotListedError, find_models
from isdg.parsing.universal import UniversalParser

__all__ = ["Parse", "Parser", "fill_cache", "make_parser", "parse_from_words", "parse_texts"]

log = logging.getLogger(__name__)

AUTO = "auto"
AUTO_HELP = "default: auto, which is stanza if Stanza parses --lang, and otherwise universal"


def make_parser(spec: str | Parser, device: str | None = None) -> Parser:
    """Make `universal[:FOLDER]`, `stanza[:PACKAGE]`, `spacy[:PIPELINE]`, `conllu:PATH` or `flat`.

    A `Parser` is returned as it is. Stanza and the universal parser run on `device`, which by
    default is a GPU if there is one.
    """
    if isinstance(spec, Parser):
        return spec
    if not isinstance(spec, str):
        raise IsdgError(
            f"{printable(spec)} is not a parser. Give a name such as `stanza`, or an instance of "
            "a subclass of `isdg.parsing.Parser`."
        )
    name, _, argument = spec.partition(":")
    if name == "universal":
        return UniversalParser(argument or None, device)
    if name == "stanza":
        return StanzaParser(argument or "default", device)
    if name == "spacy":
        return SpacyParser(argument or None)
    if name == "conllu" and argument:
        return ConlluParser(argument)
    if spec == "flat":
        return FlatParser()
    raise IsdgError(
        f"unknown parser {quoted(spec)}. Choose universal, universal:FOLDER, stanza, "
        "stanza:PACKAGE, spacy, spacy:PIPELINE, conllu:PATH or flat."
    )


def default_parser(lang: str | None) -> str:
    """`auto` means `stanza` if a language is named and Stanza parses it, and else `universal`."""
    if lang is None:
        log.info("No language is named, so the parser is `universal`.")
        return "universal"
    try:
        find_models(lang, "default")
    except NotListedError as error:
        log.info('The parser for "%s" is `universal`, since %s.', lang, error.reason)
        return "universal"
    return "stanza"


def choose_parser(name: str, lang: str | None, device: str | None = None) -> tuple[Parser, str]:
    """Make the parser of a name that may be `auto`, and return it with its language code."""
    parser = make_parser(default_parser(lang) if name == AUTO else name, device)
    return parser, language_for(parser, lang)


def language_for(parser: Parser, lang: str | None) -> str:
    """An unknown language becomes `und`, unless the parser needs to know it."""
    if lang is None and parser.needs_language:
        raise IsdgError(
            f"the parser {parser.spec or type(parser).__name__} needs to know the language. Give "
            "`lang` on the set, --data.lang or --lang, or choose the parser `universal`."
        )
    return lang or "und"
