"""The text of PDF, Word, HTML and Markdown files."""

from concurrent.futures import ThreadPoolExecutor

import docx
import pytest
from docx.oxml import OxmlElement

from isdg.core.errors import IsdgError
from isdg.corpora import documents, extraction
from isdg.corpora.documents import read_documents
from isdg.corpora.extraction.pdf import pdf_text
from isdg.corpora.extraction.right_to_left import Glyph, rows, spelled
from tests.support.printing import write_pdf

PAGES = [
    [
        "# Maintenance of the pump and of everything that belongs to it",
        "The pump was designed for cold water, and it needs main-",
        "tenance twice a year, which is done by the people from",
        "Bremen. Its self-priming rotor is made of brass in North-",
        "America, as were the earlier pumps that were not self-",
        "priming.",
        "",
        "Weight\t12 kg",
        "Pressure\t6 bar",
        "",
        "Before you open the housing, close both of the valves and",
    ],
    ["wait until the gauge shows no pressure."],
]
# A file with a password: the two keys are arbitrary, so the empty password does not open it.
ENCRYPTED = b"""%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[]/Count 0>> endobj
3 0 obj <</Filter/Standard/V 1/R 2/P -4/O<%b>/U<%b>>> endobj
trailer <</Root 1 0 R/Encrypt 3 0 R/ID[<00><00>]>>""" % (b"ab" * 32, b"cd" * 32)


def text_of(path, data=None):
    if data is not None:
        path.write_bytes(data)
    [document] = read_documents([path])
    return document.text


@pytest.fixture
def warnings(monkeypatch):
    monkeypatch.setattr(documents.log, "warning", (warnings := []).append)
    return warnings


def test_a_pdfs_lines_become_paragraphs_across_pages(tmp_path):
    [document] = read_documents([write_pdf(tmp_path / "a.pdf", PAGES, head="Pump manual")])
    assert document.text.split("\n\n") == [
        "Pump manual",
        "Maintenance of the pump and of everything that belongs to it",
        "The pump was designed for cold water, and it needs maintenance twice a year, which is "
        "done by the people from Bremen. Its self-priming rotor is made of brass in North-America, "
        "as were the earlier pumps that were not self-priming.",
        "Weight 12 kg",
        "Pressure 6 bar",
        "Before you open the housing, close both of the valves and wait until the gauge shows no "
        "pressure.",
    ]
    assert document.pages == (0, document.text.index("wait"))


def test_threads_extract_what_one_does(tmp_path):
    data = write_pdf(tmp_path / "a.pdf", PAGES).read_bytes()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(extraction.pdf_text, [data] * 32)) == [extraction.pdf_text(data)] * 32


def test_a_word_file_with_a_table_and_tracked_changes(tmp_path):
    word = docx.Document()
    word.add_heading("Pump <b>")
    paragraph = word.add_paragraph("It moves 10")
    paragraph.add_run("3").font.superscript = True
    for tag, text in (("w:del", " gallons"), ("w:ins", " litres")):
        run = paragraph.add_run(text)._r
        run.addprevious(change := OxmlElement(tag))
        change.append(run)
    for cell, text in zip(
        word.add_table(2, 2)._cells, ["Weight", "12 kg", "Size", ""], strict=True
    ):
        cell.text = text
    word.save(tmp_path / "a.DOCX")
    assert (
        text_of(tmp_path / "a.DOCX") == "Pump <b>\n\nIt moves 10³ litres\n\nWeight\t12 kg\n\nSize"
    )


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<title>T</title><style>p{}</style><nav>Home</nav><p>a\n <b>b</b>c<p>d<br>e",
            "T\n\na bc\n\nd\ne",
        ),
        ("<p>1 &lt; 2&nbsp;m<!-- no --><script>no</script><i hidden>no</i>", "1 < 2\xa0m"),
        ("<table><tr><th>a<td><p>b</p><tr><td><td>c</table>d", "a\tb\n\nc\n\nd"),
        ('<h1>a<a href="#a">¶</a></h1>See <a href="#b">2</a><a href="#n">[1]</a>.', "a\n\nSee 2."),
        ("<table><tr><td>A<td><td>9</table>", "A\t\t9"),
        ("<p>海獭\n游泳", "海獭游泳"),
        ("<font>" * 2000 + "deep", "deep"),
    ],
    ids=range(7),
)
def test_html_gives_what_a_browser_shows(tmp_path, html, text):
    assert text_of(tmp_path / "a.html", html.encode()) == text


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
        ("Shift_JIS", "cp932", "①東京"),
        ("ks_c_5601-1987", "cp949", "똠방"),
        ("windows-874", "cp874", "กรุงเทพ"),
        ("iso-8859-1", "utf-8-sig", "Grüße"),
        ("unknown", "utf-8", "Grüße"),
    ],
    ids=range(7),
)
def test_a_declared_encoding_means_what_it_does_to_a_browser(tmp_path, declared, written, text):
    page = f'<meta charset="{declared}"><p>{text}'
    assert text_of(tmp_path / "a.html", page.encode(written)) == text


def test_markdown_that_speaks_of_a_tag_keeps_what_follows(tmp_path):
    source = b"Use <script> or <title> here.\n\nIt is <s>not</s> *good*."
    assert text_of(tmp_path / "a.md", source) == "Use <script> or <title> here.\n\nIt is good."


def test_headings_that_count_with_the_pages_are_kept(tmp_path):
    pages = [[f"# Room {101 + n}", "", f"It has {n + 4} beds."] for n in range(3)]
    [document] = read_documents([write_pdf(tmp_path / "a.pdf", pages, head="Hotel", top=0.9)])
    assert document.text.endswith("Room 102\n\nIt has 5 beds.\n\nRoom 103\n\nIt has 6 beds.")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_markdown_loses_its_markup(tmp_path, encoding):
    source = """---\ntitle: x\n---\n# Pump\n\nIt is **very**\n[good](http://localhost/a_b) `a*b`.

| Weight | 12 kg |\n|---|---|\n| Size | 3 m |\n\n- one\n- ~~old~~ two\n\n```sh\nrun\nstop\n```"""
    assert text_of(tmp_path / "a.md", source.replace("\n", "\r\n").encode(encoding)) == (
        "Pump\n\nIt is very good a*b.\n\nWeight\t12 kg\n\nSize\t3 m\n\none\n\ntwo\n\nrun\nstop"
    )


def test_unreadable_files_are_named_and_the_others_are_read(tmp_path, warnings):
    (folder := tmp_path / "manuals").mkdir()
    good = write_pdf(folder / "good.pdf", [["Otters swim."], None, []]).read_bytes()
    write_pdf(folder / "scan.pdf", [None])
    faults = {
        "cut.pdf": (good[:300], "damaged"),
        "locked.pdf": (ENCRYPTED, "encrypted"),
        "cut.docx": (b"PK\x03\x04", "damaged"),
        "locked.docx": (b"\xd0\xcf\x11\xe0", "password"),
        "~$open.docx": (b"\x05Ana", "lock files"),
        "old.txt": (b"caf\xe9 au lait", "legacy encoding"),
    }
    for name, (data, _) in faults.items():
        (folder / name).write_bytes(data)
    causes = {name: cause for name, (_, cause) in faults.items()}
    causes |= {"scan.pdf": "is a scan", "good.pdf": "scans, without text: 2."}
    for paths in ([folder], [folder], sorted(folder.glob("[!~]*"))):  # the second is cached
        warnings.clear()
        assert [one.text for one in read_documents(paths)] == ["Otters swim."]
        for name in causes.keys() - ({"~$open.docx"} if len(paths) > 1 else set()):
            assert sum(name in line and causes[name] in line for line in warnings) == 1, name
    with pytest.raises(IsdgError, match=r"gone\.pdf: there is no such file"):
        read_documents([folder, folder / "gone.pdf"])
    with pytest.raises(IsdgError, match=r"Save it as PDF or \.docx"):
        text_of(folder / "a.rtf", rb"{\rtf1 Otters swim.}")


def test_a_file_is_extracted_once_under_any_name(tmp_path, monkeypatch):
    first = text_of(path := write_pdf(tmp_path / "a.pdf", PAGES))
    monkeypatch.setitem(extraction.EXTRACTORS, ".pdf", None)
    assert text_of(tmp_path / "moved.pdf", path.read_bytes()) == first


def test_a_line_from_right_to_left_is_read_by_where_its_letters_stand():
    def at(text, left):
        return Glyph(text, left, left + 5, 700, 10)

    # As PDFium gives them: the mark first, the ligature backwards, the brackets mirrored.
    word = [at("\N{ARABIC FATHATAN}", 86), at("ا", 95), at("ل", 95), at("م", 90), at("ا", 85)]
    number = [at(")", 77), at("1", 62), at(".", 67), at("5", 72), at("(", 57)]
    [row] = rows([word[0], *number, *word[1:]])
    assert spelled(row) == "لاما\N{ARABIC FATHATAN} (1.5)"


def test_a_scanned_page_is_named_although_it_has_a_running_head(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", [["Text."], None], head="Manual")
    assert pdf_text(path.read_bytes()).scans == [2]
