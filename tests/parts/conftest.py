import pytest


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr("ppdm_mpc.data.text.BLOCK_BYTES", 4096)
