import logging

import pytest


@pytest.fixture
def caplog(caplog, monkeypatch):
    """A command that ran earlier in this process has kept the package's log to itself."""
    monkeypatch.setattr(logging.getLogger("isdg"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("isdg"), "propagate", True)
    return caplog
