"""The tables in docs/results.md say what the files in results/ say, and leave no run out."""

import pytest

from scripts import tables
from tests.conftest import ROOT

PAGE = tables.PAGE.read_text(encoding="utf-8")


def test_the_tables_are_current():
    assert len(tables.TABLE.findall(PAGE)) == PAGE.count("<!-- end -->") > 0
    assert tables.with_tables(PAGE) == PAGE, "run `python scripts/tables.py`"


@pytest.mark.parametrize("folder", ["tydiqa", "mlqa-dev"])
def test_every_run_is_in_a_table(folder):
    found = tables.TABLE.findall(PAGE)
    shown = {name for _, own, names in found if own == folder for name in names.split()}
    assert shown == {path.name for path in (ROOT / "results" / folder).iterdir()}
