"""The tables in docs/results.md say what the files in results/ say."""

from scripts import tables


def test_the_tables_are_current():
    page = tables.PAGE.read_text(encoding="utf-8")
    assert len(tables.TABLE.findall(page)) == page.count("<!-- end -->") > 0
    assert len(tables.DIFFERENCE.findall(page)) == page.count("` less `") > 0
    assert tables.with_tables(page) == page, "run `python scripts/tables.py`"
