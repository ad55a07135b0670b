"""The options of `pytest --hmmproof`. Every run of pytest loads this, so it imports nothing."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("hmmproof", "hidden Markov model derivations")
    group.addoption(
        "--hmmproof", action="store_true", help="Collect documents, with a test for each step."
    )
    group.addoption(
        "--hmmproof-allow-unchecked",
        action="store_true",
        help="Skip the steps that cannot be checked, instead of failing them.",
    )
    group.addoption(
        "--hmmproof-no-cache", action="store_true", help="Check unchanged documents again."
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("hmmproof"):
        from .pytest_steps import Documents

        config.addinivalue_line("markers", "hmmproof: a step of a derivation in a document")
        config.pluginmanager.register(Documents(config), "hmmproof-documents")
