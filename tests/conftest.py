import itertools

import pytest


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's cache, or that of another test."""
    folder = tmp_path_factory.getbasetemp() / "cache" / str(next(_NUMBERS))
    monkeypatch.setenv("HMMPROOF_CACHE_DIR", str(folder))
    return folder


_NUMBERS = itertools.count()
