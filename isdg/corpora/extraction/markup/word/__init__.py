"""A Word file as HTML: its headers, its body, its notes and its footers."""

import re
import zlib
from zipfile import BadZipFile

from lxml.etree import XMLSyntaxError

from isdg.core.errors import IsdgError
from isdg.corpora.extraction.markup.page import page_text
from isdg.corpora.extraction.markup.word.body import Converter
from isdg.corpora.extraction.markup.word.package import (
    Package,
    attribute,
    children,
    is_on,
)

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_PAGE_NUMBER = re.compile(r"\W*\d{,3}\W*")
_DAMAGE = (BadZipFile, XMLSyntaxError, zlib.error, EOFError, KeyError, ValueError, RuntimeError)


def word_html(data: bytes) -> str:
    if data.startswith(_COMPOUND_FILE):
        raise IsdgError(
            "it has a password, or is in Word's old format. Save it as .docx without a password."
        )
    try:
        package = Package(data)
        converter = Converter(package)
        body = converter.blocks(children(package.document)["body"]) + converter.notes()
        headers, footers = (_margins(package, converter, kind) for kind in ("header", "footer"))
    except IsdgError:
        raise
    except _DAMAGE:
        raise IsdgError("it is damaged, or not a Word file. Save it again as .docx.") from None
    return headers + body + footers


def _margins(package: Package, converter: Converter, kind: str) -> str:
    """Each distinct header or footer that some page shows, once. A bare page number is left out."""
    has_even = is_on(children(package.of_kind("settings")), "evenAndOddHeaders")
    links = []
    for reference in package.document.iter(f"{{*}}{kind}Reference"):
        has_first = is_on(children(reference.getparent()), "titlePg")
        if {"first": has_first, "even": has_even}.get(attribute(reference, "type"), True):
            links.append(attribute(reference, "id"))
    margins = dict.fromkeys(converter.blocks(package.linked(link)) for link in dict.fromkeys(links))
    return "".join(html for html in margins if not _PAGE_NUMBER.fullmatch(page_text(html)))
