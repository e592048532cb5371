"""A PDF's text. The file itself holds only glyphs, and where they are printed.

PDFium gives the characters and their order. `pages` groups them into runs, `lines` spells each
line from its runs, and `paragraphs` joins the lines.
"""

from contextlib import closing
from threading import Lock

import pypdfium2 as pdfium

from isdg.core.errors import IsdgError
from isdg.corpora.extraction import Extracted
from isdg.corpora.extraction.pdf.characters import is_garbled
from isdg.corpora.extraction.pdf.lines import Line, page_lines
from isdg.corpora.extraction.pdf.objects import open_page
from isdg.corpora.extraction.pdf.pages import Page
from isdg.corpora.extraction.pdf.paragraphs import joined

_PDFIUM = Lock()  # no two threads may be inside it, even with different files
_DAMAGED = "it is damaged, or not a PDF. Save or fetch it again."
_SCAN = "it is a scan or a drawing, without text. Add a text layer with an OCR program."


def read(data: bytes) -> Extracted:
    lines: list[Line] = []
    scans, garbled = [], []
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as document:
            if document.get_formtype() == pdfium.raw.FORMTYPE_ACRO_FORM:
                document.init_forms()  # PDFium then draws fields that were saved without a drawing
            count = len(document)
            for number in range(count):
                try:
                    with open_page(document, number) as contents:
                        lines += (found := [*page_lines(Page(contents), number)])
                except pdfium.PdfiumError:
                    garbled.append(number + 1)
                    continue
                if contents.has_picture and all(line.in_margin for line in found):
                    scans.append(number + 1)
                if is_garbled(" ".join(line.text for line in found)):
                    garbled.append(number + 1)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise IsdgError("it is encrypted. Save a copy without a password.") from None
        raise IsdgError(_DAMAGED) from None
    if not lines:
        raise IsdgError(_DAMAGED if garbled else _SCAN)
    return Extracted(*joined(lines, count), scans, garbled)
