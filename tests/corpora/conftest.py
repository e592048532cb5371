import pytest

from isdg.corpora import corpus


@pytest.fixture
def warned(monkeypatch):
    """What the reader announces."""
    warnings = []
    monkeypatch.setattr(corpus.log, "warning", warnings.append)
    return warnings
