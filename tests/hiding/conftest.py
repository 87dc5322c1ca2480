import pytest

from ppdm_mpc.hiding import effects


@pytest.fixture
def no_page(monkeypatch):
    """For tests of many runs: the page is megabytes of script, and has tests of its own."""
    monkeypatch.setattr(effects, "render", lambda *_, **__: "")
