"""HTML as the text that a browser shows. Markdown and Word files become HTML first.

A blank line stands between blocks and between a table's rows, and a tab between cells. A format's
libraries are imported only when a file needs them.
"""

from isdg.core.reading import decode
from isdg.corpora.extraction.markup.charsets import decode_page
from isdg.corpora.extraction.markup.page import page_text


def html_text(data: bytes) -> str:
    return page_text(decode_page(data))


def markdown_text(data: bytes) -> str:
    from isdg.corpora.extraction.markup.markdown import markdown_html

    return page_text(markdown_html(decode(data)))


def docx_text(data: bytes) -> str:
    from isdg.corpora.extraction.markup.word import word_html

    return page_text(word_html(data))
