"""The text of HTML and Markdown files."""

import pytest

from isdg.core.errors import IsdgError
from isdg.corpora.documents import read_documents
from isdg.corpora.extraction import EXTRACTORS
from isdg.corpora.extraction.html import MAX_DEPTH


def html_text(data):
    return EXTRACTORS[".html"](data).text


def markdown_text(data):
    return EXTRACTORS[".md"](data).text


def text_of(path, data):
    path.write_bytes(data)
    [document] = read_documents([path])
    return document.text


PAGES = {
    "<title>T</title><style>p{}</style><nav>Home</nav><p>a": "T\n\na",
    "<p>a\n <b>b</b>c<p>d<br>e": "a bc\n\nd\ne",
    "<p>1 &lt; 2&nbsp;m<!-- no --><script>no</script><i hidden>no</i>": "1 < 2\xa0m",
    '<h1>a<a href="#a">¶</a></h1>See <a href="#b">2</a><a href="#n">[1]</a>.': "a\n\nSee 2[1].",
    "<p>海\r\n獭\n游\r泳": "海獭游泳",
    "<p>a</body></html>b": "a\n\nb",
    "<body hidden>a": "a",
    '<i style="text-decoration: line-through">8</i>9': "9",
    '1<img src="a">2<input value="3"><input type="hidden" value="no">': "1 2 3",
    '<i style="visibility: hidden">8</i><i style="backface-visibility: hidden">9</i>': "9",
    "<input type=checkbox checked>Cat<input type=radio>Dog": "☒ Cat ☐ Dog",
    "<svg><title>no</title><text>4</text><text>5</text></svg>": "4 5",
    # Raised and lowered text
    "2<sup>3</sup>/<sub>4</sub>, 3<sup>k</sup>, 10<sup>1.5</sup>": "2³/₄, 3ᵏ, 10¹.⁵",
    "2<sup>nd</sup>, 5<sup>2 or 3</sup>7, 2<sup>2<sup>3</sup></sup>": "2nd, 5 2 or 3 7, 2²^³",
    "٥<sup>٢</sup>": "٥ ٢",
    '10<span style="vertical-align: super">4</span>': "10⁴",
    '<style>p{}.c1{vertical-align:sub}</style>11<span class="c0 c1">2</span>': "11₂",
    "<math><msup> <mn>10</mn> <mn>6</mn> </msup><annotation>no</annotation></math>": "10⁶",
    "<math><mn>1</mn><mfrac><mn>2</mn><mn>3</mn></mfrac></math>": "1 2/3",
    # Lists
    "<ol start=4><li><p>a<ul><li>b</ul><li><li value=9>c</ol>": "4. a\n\nb\n\n5.\n\n9. c",
    "<ol type=i start=4 reversed><li>a<li hidden>no<li>b</ol>": "iv. a\n\niii. b",
    '<ol start=494 style="list-style-type: upper-roman"><li>a</ol>': "CDXCIV. a",
    '<ol style="list-style: lower-alpha"><li>x</ol><ol style="list-style:none"><li>y': "a. x\n\ny",
    # Tables
    "<table><tr><th>a<td><p>b</p><tr><td><td>c</table>d": "a\tb\n\n\tc\n\nd",
    "<table><tr><td>A<td><td>9</table>": "A\t\t9",
    "<table><tr><td><p>1<p>2<td><div>3<td>4</table>": "1 2\t3\t4",
    "<table><tr><td rowspan=2>a<td>1<tr><td>2</table>": "a\t1\n\na\t2",
    "<table><tr><td>a<td>b<td rowspan=0>c<tr><td>d</table>": "a\tb\tc\n\nd\t\tc",
    "<table><tr><td colspan=2>T<tr><td>a<td colspan=99>b</table>": "T\n\na\tb",
    "<table><tr><td><table><tr><td>a<td>b<tr><td>c<td>d</table></table>": "a\tb\n\nc\td",
}


@pytest.mark.parametrize(("html", "text"), PAGES.items(), ids=range(len(PAGES)))
def test_html_gives_what_a_browser_shows(html, text):
    assert html_text(html.encode()) == text


def test_merged_cells_cannot_multiply_a_page():
    article = "word " * 200
    page = f"<table><tr><td rowspan=2>{article}<td>a<tr><td>b</table>"
    assert html_text(page.encode()).count("word") == 200
    page = "<table><tr>" + "<td rowspan=0 colspan=999>x" * 500 + "<tr><td>y" * 500
    assert len(html_text(page.encode())) < 30 * len(page)


def test_deep_nesting_is_read_up_to_a_stated_depth():
    deep = b"<div>a" * 15_000 + b"</div>b" * 15_000
    assert html_text(deep).split() == ["a"] * 15_000 + ["b"] * 15_000
    with pytest.raises(IsdgError, match=f"{MAX_DEPTH:,} deep"):
        html_text(b"<font>" * 2 * MAX_DEPTH)


@pytest.mark.filterwarnings("error")
def test_xhtml_is_read_without_a_warning(tmp_path):
    page = b'<?xml version="1.0" encoding="UTF-8"?><body><script src="a"/><p>Otters</p></body>'
    assert text_of(tmp_path / "a.xhtml", page) == "Otters"


def test_only_a_declared_legacy_encoding_is_read(tmp_path):
    page = '<meta charset="windows-1251"><p>Выдра'
    assert text_of(tmp_path / "a.htm", page.encode("cp1251")) == "Выдра"
    with pytest.raises(IsdgError, match="legacy encoding"):
        text_of(tmp_path / "a.htm", "<p>Выдра".encode("cp1251"))
    with pytest.raises(IsdgError, match=r"declares the encoding euc-kr.*Save it as UTF-8"):
        text_of(tmp_path / "a.htm", '<meta charset="euc-kr"><p>수달 €'.encode())


@pytest.mark.parametrize(
    ("declared", "written", "text"),
    [
        ("iso-8859-1", "cp1252", "“Grüße” – 5 €"),
        ("gb2312", "gbk", "朱镕基"),
        ("gbk", "gb18030", "𠮷 ᠮ €"),
        ("euc-jp", "euc_jis_2004", "①東京"),
        ("big5", "cp950", "五€"),
        ("Shift_JIS", "cp932", "①東京"),
        ("ks_c_5601-1987", "cp949", "똠방"),
        ("windows-874", "cp874", "กรุงเทพ"),
        ("iso-8859-1", "utf-8-sig", "Grüße"),
        ("unknown", "utf-8", "Grüße"),
    ],
    ids=range(10),
)
def test_a_declared_encoding_means_what_it_does_to_a_browser(tmp_path, declared, written, text):
    page = f'<meta charset="{declared}"><p>{text}'
    assert text_of(tmp_path / "a.html", page.encode(written)) == text


def test_gbk_has_the_euro_sign_of_windows():
    assert html_text(b'<meta charset="gbk">' + "亐5".encode("gbk") + b"\x80") == "亐5€"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_markdown_loses_its_markup(tmp_path, encoding):
    source = """---\ntitle: x\n---\n# Pump\n\nIt is **very**\n[good](http://localhost/a_b) `a*b`.

| Weight | 12 kg |\n|---|---|\n| Size | 3 m |\n\n- one\n- ~~old~~ two\n\n```sh\nrun\nstop\n```"""
    assert text_of(tmp_path / "a.md", source.replace("\n", "\r\n").encode(encoding)) == (
        "Pump\n\nIt is very good a*b.\n\nWeight\t12 kg\n\nSize\t3 m\n\none\n\ntwo\n\nrun\nstop"
    )


@pytest.mark.parametrize(
    "prose",
    [
        "It gives a Set<Path>, a Box<S> or a Pair<A, B>.",
        "Type mv <source> <folder name> now.",
        "<script> tags run code.\n\nThey end with </script>.",
        "Use <title> to open it and </title> to close it.",
        "Before\n\n<textarea>\n\nAfter the <p> tag",
        "<!-- opens a comment.\n\n<?php opens a script.\n\n<style\n\nEnd",
    ],
    ids=range(6),
)
def test_markdown_keeps_what_only_looks_like_a_tag(prose):
    assert markdown_text(prose.encode()) == prose


MARKDOWN = {
    "It is <s>not</s> <b>good</b>,<br>10<sup>2</sup><!-- no -->.": "It is good,\n10².",
    '<style>\np {}\n</style>\n\n<div align="center">\n\n<img src="a">*a*': "a",
    "<style> is a tag.\n\n```\n</style>\n```\n\n`<b>` and <http://localhost>": (
        "<style> is a tag.\n\n</style>\n\n<b> and http://localhost"
    ),
    "It is 4*3*2 cm, 2**8 or 3**5, `1*2` and **7**.": "It is 4*3*2 cm, 2**8 or 3**5, 1*2 and 7.",
    "1. a\n1. b\n\n2001. It rained.": "1. a\n\n2. b\n\n2001. It rained.",
    "3. a\n   1. b\n   2. c\n4. d": "3. a\n\n1. b\n\n2. c\n\n4. d",
    "In 1911[^1][^2].\n\n[^1]: 1950\n[^2]: b\n[^x]: c": "In 1911¹,².\n\n¹ 1950\n\n² b\n\n[x] c",
    "---\ntags:\n- a\n\ndate: 1\n---\nText": "Text",
    '+++\ntitle = "a"\n[extra]\nb = 1\n+++\nText': "Text",
    "---\nWarning: it is hot.\n\n---\nText": "Warning: it is hot.\n\nText",
    "---\nnote: it is hot.\n\nSo wait.\n\n---\nText": "note: it is hot.\n\nSo wait.\n\nText",
}


@pytest.mark.parametrize(("source", "text"), MARKDOWN.items(), ids=range(len(MARKDOWN)))
def test_markdown_gives_what_its_page_shows(source, text):
    assert markdown_text(source.encode()) == text


@pytest.mark.parametrize("marker", ["- ", "> "])
def test_markdown_of_any_depth_keeps_its_words(marker):
    indent = "  " if marker == "- " else marker
    source = "".join(f"{indent * depth}{marker}w{depth}\n" for depth in range(100)) + "\nEnd"
    words = [word for word in markdown_text(source.encode()).split() if word not in "->"]
    assert words == [*(f"w{depth}" for depth in range(100)), "End"]
