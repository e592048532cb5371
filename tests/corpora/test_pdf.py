"""The text of PDF files."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from isdg.core.errors import IsdgError
from isdg.corpora import documents, extraction
from isdg.corpora.documents import read_documents
from isdg.corpora.extraction.pdf import read as pdf_text
from tests.support.pdfs import Field, Text, Tick, line, lines, pdf_file, spelled_as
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
FULL = "This line is long enough to fill the whole width of its column"


def read(*pages, **options):
    return pdf_text(pdf_file(*pages, **options)).text


def text_of(path, data=None):
    if data is not None:
        path.write_bytes(data)
    [document] = read_documents([path])
    return document.text


@pytest.fixture
def warnings(monkeypatch):
    monkeypatch.setattr(documents.log, "warning", (warnings := []).append)
    return warnings


def test_lines_become_paragraphs_and_running_heads_wait_for_their_end(tmp_path):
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
        *["1", "Pump manual", "2"],
    ]
    assert document.pages == (0, document.text.index("wait"))


def test_a_first_line_that_recurs_keeps_its_place():
    page = lines(f"{FULL} 1", f"{FULL} 2", y=756)
    assert read(page, page) == " ".join([f"{FULL} 1 {FULL} 2"] * 2)


@pytest.mark.parametrize("head", ["Order {}", "{}", "Cabin 7"])
def test_a_line_that_recurs_in_the_margin_stays_on_its_page(head):
    pages = [[Text(head.format(71 + n), y=790), Text(f"Guest: {'ABC'[n]}")] for n in range(3)]
    text, starts, *_ = pdf_text(pdf_file(*pages))
    assert text[starts[1] : starts[2]] == f"{head.format(72)}\n\nGuest: B\n\n"


@pytest.mark.parametrize(
    ("glyphs", "font", "text"),
    [
        ("\uf02d5 to \uf0b18 \uf06dm", "Courier", "−5 to ±8 µm"),
        ("\uf061\uf062\uf067 \uf0b3 2", "SymbolMT", "αβγ ≥ 2"),
        ("\uf0b7 Milk", "SymbolMT", "Milk"),
        ("Paid \uf0fc", "Wingdings-Regular", "Paid ✓"),
        ("\uf731\uf739 o\ufb03ces", "Courier", "19 offices"),
        ("\u2f08\u2f1d \u2ec4\u2ed8", "Courier", "人口 西青"),
        ("ป\uf70aา", "Courier", "ป่า"),
        ("1990\xad91 \U00020bb7", "Courier", "1990-91 \U00020bb7"),
    ],
    ids=range(8),
)
def test_a_stored_code_becomes_the_character_that_is_seen(glyphs, font, text):
    assert pdf_text(pdf_file([Text(glyphs, font=font)]))[::3] == (text, [])


@pytest.mark.parametrize(
    ("unknown", "text"),
    [
        (Text("4\ue1237"), "4�7"),
        (Text("\uf06b\uf06d\uf072"), "���"),
        (Text("\uf02d5", font="FontAwesome"), "�5"),
        (Text("789", font="Meaningless"), "���"),
        (Text("िदन िकला िमल िसर"), "िदन िकला िमल िसर"),
    ],
    ids=range(5),
)
def test_a_page_whose_text_is_not_recovered_is_named(tmp_path, warnings, unknown, text):
    for _ in range(2):  # the second time it is cached
        assert text_of(tmp_path / "a.pdf", pdf_file([Text("Fine.")], [unknown])).endswith(text)
        assert "a.pdf: some text could not be recovered on these pages: 2." in warnings.pop()


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["3 × 10", "^−15", " m", "^2"], "3 × 10⁻¹⁵ m²"),
        (["in 1066", "^12", " 40 ships"], "in 1066¹² 40 ships"),
        (["log", "_2", "8 of H", "_2", "O"], "log₂8 of H₂O"),
        (["^14", "1932 was dry"], "¹⁴1932 was dry"),
        (["the 21", "^st", " day"], "the 21st day"),
    ],
    ids=range(5),
)
def test_raised_and_lowered_text_stays_so(pieces, text):
    assert read(line(*pieces)) == text


def test_digits_are_raised_by_their_place_or_by_their_glyph():
    assert read([Text("10"), Text("4", 84, 604)]) == "10⁴"
    assert read([Text("in 1914²³, 23")], means={"²": "2", "³": "3"}) == "in 1914²³, 23"


def test_digits_that_stand_one_above_the_other_stay_apart():
    assert read([Text("x"), Text("2", 78, 604, 7), Text("1", 78, 598, 7)]) == "x²₁"


def test_the_uneven_words_of_an_ocr_layer_are_not_raised():
    scan = picture(0, 0, 595, 842, grey="ff")  # the words need not lie on the scan's ink
    assert read([scan, "3 Tr", Text("Sum"), Text("250", 95, 601.5, 8)]) == "Sum 250"


def picture(x, y, width=100, height=20, grey="80"):
    return f"q {width} 0 0 {height} {x} {y} cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID {grey}> EI Q"


NO_INK = {"invisible": "3 Tr", "white": "1 g", "white in CMYK": "0 0 0 0 k", "clear": "/Clear gs"}


@pytest.mark.parametrize("rotate", [0, 90])
@pytest.mark.parametrize("setting", NO_INK.values(), ids=NO_INK)
def test_text_without_ink_is_left_out_of_blank_paper(setting, rotate):
    ground = ["q 1 g 0 0 595 842 re f Q", picture(400, 100)]
    hidden = ["q", setting, Text("The fee is 900.", y=500), Text("or 70", 170), "Q"]
    page = [*ground, Text("The fee is 40."), *hidden, Text("Pay it", y=300), Text("now.", y=287)]
    words = pdf_text(pdf_file(page, rotate=rotate)).text.split()
    assert " ".join(words) == "The fee is 40. Pay it now."


@pytest.mark.parametrize("setting", NO_INK.values(), ids=NO_INK)
@pytest.mark.parametrize("ground", [picture(70, 495), "q 0.9 g 70 495 100 20 re f Q"])
def test_text_without_ink_is_kept_on_a_picture_or_a_drawing(setting, ground):
    page = [ground, "q", setting, Text("Total", y=500), "Q", *lines("a", "b", "c", y=300)]
    assert read(page).split() == ["Total", "a", "b", "c"]


@pytest.mark.parametrize("setting", ["1 g 2 Tr", "/Pattern cs /Gradient scn"])
def test_letters_with_an_outline_or_a_gradient_are_kept(setting):
    assert read([setting, Text("Total")]) == "Total"


def test_a_paragraph_goes_on_after_a_footnote_mark():
    page = [*line(f"{FULL}.", "^3"), *line("^4", f"{FULL},", y=587), Text("Ann said.", y=574)]
    assert read(page) == f"{FULL}.³ ⁴{FULL}, Ann said."


@pytest.mark.parametrize(
    ("turn", "rotate"),
    [
        ("0 1 -1 0 700 0", 90),
        ("0 1 -1 0 700 0", 0),
        ("0 -1 1 0 -300 800", 0),
        ("-1 0 0 -1 595 842", 180),
    ],
)
def test_turned_text_reads_as_upright(turn, rotate):
    page = [*line(f"{FULL} 10", "^3"), Text("Bolts fit in it.", y=587), Text("Next.", y=540)]
    assert read([f"{turn} cm", *page], rotate=rotate) == f"{FULL} 10³ Bolts fit in it.\n\nNext."


def test_a_filled_field_stands_where_it_is_seen():
    page = [
        Text("Name: ____________ Year: ________ AD", y=700),
        Text("Remarks", y=650),
        Text("Signed.", y=500),
        *[Field("1984", 222, 700), Field("None at all", 72, 630), Field("Ida Roth", 108, 700)],
        Field("unseen", 300, 500, "/F 2"),
    ]
    assert read(page) == "Name: Ida Roth Year: 1984 AD\n\nRemarks\n\nNone at all\n\nSigned."


@pytest.mark.parametrize(
    ("seen", "text"), [("Cat Dog", "Cat ☒ Dog ☐"), ("בלכ לותח", "☐ חתול ☒ כלב")], ids=range(2)
)
def test_a_check_box_shows_whether_it_is_ticked(seen, text):
    first, second = seen.split()
    boxes = [Tick("Yes", 100, 600), Tick("Off", 200, 600), Tick("Yes", 300, 600, "/F 2")]
    assert read([Text(first), Text(second, 170), *boxes]) == text


def test_text_outside_the_page_is_left_out():
    outside = [Text("Draft 7", y=-30), Text("Draft 8", 600, 500), Text("Draft 9", y=850)]
    assert read([Text("It ends outside the page.", 560), *outside]) == "It ends outside the page."


def test_text_that_is_typed_over_a_rule_stays_whole():
    assert read([Text("No. __________"), Text("4471", 99, 601)]) == "No. __________4471"


def test_a_font_that_is_neither_embedded_nor_installed_is_read():
    assert read([Text("长江全长六千公里", font="Chinese")]) == "长江全长六千公里"


def test_a_syllable_is_read_once_as_the_file_spells_it():
    page = [
        *spelled_as("कि", Text("i"), Text("k", 78), Text("'", 85, 603)),
        *spelled_as("ता", Text("t", 84), Text("a", 90)),
        Text("ब 12", 96),
    ]
    assert read(page) == "किताब 12"


def test_a_soft_hyphen_goes():
    end = [Text(f"{FULL} pub"), *spelled_as("\xad", Text("-", 468))]
    assert read([*end, Text("lishes.", y=587)]) == f"{FULL} publishes."


def test_a_second_font_fills_the_gaps_of_the_first():
    page = [Text([*"A ", 1, *" B ", 1, *" C"]), Text(["⊂", 3, "⊂"], 84, font="Other")]
    assert read(page) == "A ⊂ B ⊂ C"


@pytest.mark.parametrize(
    ("seen", "text"),
    [
        (["م", "لا", "س"], "سلام"),  # the file spells the ligature out
        (["م", "\ufefc", "س"], "سلام"),  # the ligature has a code of its own
        (["ة", "لم", "ك"], "كلمة"),
        ([*"(1.5) باب"], "باب (1.5)"),
        ([*".1914-1918 םש New York לש 25% דע"], "עד 25% של New York שם 1914-1918."),
        ([*"He said םולש בר to us"], "He said רב שלום to us"),
    ],
    ids=range(6),
)
def test_right_to_left_text_is_read_by_where_its_letters_stand(seen, text):
    assert read([Text(seen)]) == text


def test_a_vowel_mark_stays_on_its_letter():
    assert read([Text("\N{ARABIC FATHATAN}", 72, 604), Text("ادج")]) == "جداً"


def test_chinese_has_no_spaces_but_those_that_are_printed():
    first = [Text("大桥" * 12 + "建于"), Text("1968", 72, 587), Text("年" * 18, 98.5, 587)]
    page = [*first, Text("4589", 209, 587), Text("米 Nanjing", y=574)]
    assert read(page) == "大桥" * 12 + "建于1968" + "年" * 18 + "4589米 Nanjing"


def test_a_korean_line_may_end_inside_a_word():
    full = "가나다 " * 6
    assert (
        read(lines(f"{full}서울 ", f"{full}대학", "교에 간다")) == f"{full}서울 {full}대학교에 간다"
    )
    assert (
        read(lines(f"{full}서울", f"{full}1950", "에서 간다")) == f"{full}서울 {full}1950에서 간다"
    )


@pytest.mark.parametrize(
    ("end", "start", "elsewhere", "joined"),
    [
        ("long-", "term", "", "long-term"),
        ("pub-", "lish", "We publish.", "publish"),
        ("pub-", "lishing", "It is published.", "publishing"),
        ("re-", "sign", "We re-sign or resign.", "re-sign"),
        ("1990-", "91", "It is 199091.", "1990-91"),
        ("Ein-", "und Ausgang", "", "Ein- und Ausgang"),
        ("so—", "then", "", "so—then"),
        ("har-", "bour", "", "har-bour"),
    ],
)
def test_a_hyphen_goes_only_on_evidence(end, start, elsewhere, joined):
    assert read(lines(f"{FULL} {end}", f"{start}. {elsewhere}")).startswith(f"{FULL} {joined}.")


@pytest.mark.parametrize(
    ("end", "start", "joined"),
    [
        ("har-", "bour", "harbour"),
        ("in-", "dustry", "industry"),
        ("non-", "steel", "non-steel"),
        ("water-", "tight", "water-tight"),
        ("in-", "to", "in-to"),
        ("tug-", "of-war", "tug-of-war"),
        ("TCP-", "IP", "TCP-IP"),
        ("pro-", "Danish", "pro-Danish"),
    ],
)
def test_where_many_words_are_split_halves_that_are_no_words_join(end, start, joined):
    splits = [f"{FULL} pub-", f"lish {FULL} cop-", f"per {FULL} sil-"]
    elsewhere = "We publish copper, silver and steel in water."
    text = read(lines(*splits, f"ver {FULL} {end}", f"{start}. {elsewhere}"))
    assert f"silver {FULL} {joined}." in text


@pytest.mark.parametrize(("capital", "rest", "text"), [("T", "his", "This"), ("A", "boy", "A boy")])
def test_a_drop_capital_begins_its_paragraph(capital, rest, text):
    page = [Text(capital, 50, 574, 36), *lines(f"{rest} {FULL}", FULL, "ends.")]
    assert read(page) == f"{text} {FULL} {FULL} ends."


def test_lettered_items_are_paragraphs():
    items = ["a. Close the valve", "b. Wait", "iv. Open the lid"]
    assert read(lines(*items)) == "\n\n".join(items)


def test_an_accent_that_is_printed_over_a_letter_joins_it():
    lower = Text([*"na¨", -1, *"ıve, gar¸", -1, *"con, don´t `ls`"])
    upper = [Text("an", y=500), Text("´", 90.5, 502.5), Text("Etude", 90, 500)]
    assert read([lower, *upper]) == "naïve, garçon, don´t `ls`\n\nan Étude"


def test_a_page_of_outlines_is_named():
    drawing = [f"{x} 400 3 8 re f" for x in range(100, 400, 5)]
    assert pdf_text(pdf_file([Text("Text."), *drawing], drawing, [])).scans == [2]


def test_a_scanned_page_is_named_although_it_has_a_running_head(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", [["Text."], None], head="Manual")
    assert pdf_text(path.read_bytes()).scans == [2]


def test_threads_extract_what_one_does(tmp_path):
    data = write_pdf(tmp_path / "a.pdf", PAGES).read_bytes()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(pdf_text, [data] * 32)) == [pdf_text(data)] * 32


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


def test_text_that_an_earlier_reader_cached_is_extracted_again(tmp_path, monkeypatch):
    (path := tmp_path / "a.pdf").write_bytes(pdf_file([Text("New.")]))
    monkeypatch.setattr(documents, "_SETTLED_NS", -1)
    with monkeypatch.context() as earlier:
        earlier.setattr(extraction, "FORMAT", 2)
        earlier.setattr(documents, "FORMAT", 2)
        earlier.setitem(extraction.EXTRACTORS, ".pdf", lambda _: extraction.Extracted("Old."))
        assert text_of(path) == "Old."
        stamp = documents.stamp([path])
    assert text_of(path) == "New."
    assert documents.stamp([path]) != stamp  # the key of a large collection's stored texts


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("hindi", "हिंदी को 14 सितंबर 1949"),
        ("arabic", "ولاية كارولينا"),
        ("right_to_left_01", "تحسين الإنتاجية وحل المشكلات من خلال"),
        ("normal_4pages", "국내 확진자는 9,661명"),
        ("pr-136-example", "上海证券交易所"),
    ],
    ids=range(5),
)
def test_public_files(shared, name, text):
    assert text in text_of(shared / "data" / "documents" / f"{name}.pdf")
