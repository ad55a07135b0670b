"""Writes `vectors.json` from the catalogue: python -m hmmproof.conformance.generate"""

import msgspec

from . import catalogue, gaussian_cases, question_cases
from .expectations import case_of
from .vectors import FILE


def encode_suite() -> bytes:
    """One case a line, so that a change to the suite is easy to review."""
    entries = *catalogue.entries(), *gaussian_cases.entries(), *question_cases.entries()
    lines = b",\n".join(msgspec.json.encode(case_of(entry)) for entry in entries)
    return b'{"format":1,"cases":[\n' + lines + b"\n]}\n"


if __name__ == "__main__":
    FILE.write_bytes(encode_suite())
