"""What one check has worked out serves the next, and never changes a report."""

import gc
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import hmmproof
from hmmproof.render.json import as_json
from hmmproof.symbolic.reading import expressions
from hmmproof.symbolic.reuse import remembered
from hmmproof.symbolic.verdicts.decide import decide

PAGE = (Path(__file__).parents[2] / "proofs/backward-and-xi.md").read_text(encoding="utf-8")
NOTES = r"""$\newcommand{\move}{a_{ij}}$ <!-- hmmproof: hidden=z observed=x -->
Let $a_{ij} = p(z_{t+1} = j | z_t = i)$ and $F_t(i) = p(x_{1:t}, z_t = i)$.

$$F_{t+1}(j) = \sum_i F_t(i) \move p(x_{t+1} | z_{t+1} = j)$$

$$p(x_{t+1} | z_{t+1}, x_t) = p(x_{t+1} | z_{t+1})$$

$$\sum_j a_{ij}$$ $$= 1$$

$$p(x_1) = \sum_i F_1(i$$
"""
# Each leaves the steps' own text alone, and changes what some of them mean or where they stand.
EDITS = [
    ("{a_{ij}}", "{a_{ji}}"),
    ("Let $a_{ij}", "Let $a_{ji}"),
    ("p(x_{1:t}, z_t", "p(x_{1:t-1}, z_t"),
    ("hidden=z observed=x", "hidden=x observed=z"),
    ("hidden=z observed=x", "model p(z_t | z_{t-1}) p(x_t | z_t, x_{t-1})"),
    ("\n$$", "\n\n😀 $$"),
]


def test_moved_steps_are_neither_read_nor_decided_again(monkeypatch):
    hmmproof.check(PAGE)
    decided, read, whole = decide.cache_info().misses, [], expressions.read
    monkeypatch.setattr(expressions, "read", lambda *given: read.append(given) or whole(*given))
    report = hmmproof.check("Moved.\n\n" + PAGE)
    assert report.ok
    assert decide.cache_info().misses == decided
    assert len(read) < len(report.steps) / 2  # a side that may be a list of numbers is read anew


def test_a_check_after_an_edit_is_the_check_from_nothing():
    texts = [NOTES, *(NOTES.replace(*edit) for edit in EDITS)]
    warm = [as_json(hmmproof.check(text)) for text in texts]
    assert len(set(warm)) == len(texts)
    kind = type(lru_cache(len))
    caches = [each for each in gc.get_objects() if type(each) is kind]
    for text, report in zip(texts[1:], warm[1:], strict=True):
        for cache in caches:
            if cache.__module__.startswith("hmmproof"):
                cache.cache_clear()
        assert as_json(hmmproof.check(text)) == report


def test_a_result_is_kept_under_every_field_of_its_arguments():
    @dataclass(frozen=True, eq=False)
    class Record:
        sizes: dict
        inner: object = None

    calls = []
    number = remembered(lambda *_, **__: calls.append(1) or len(calls))
    assert [
        number(Record({"N": {1, 2}})),
        number(Record({"N": {2, 1}})),
        number(Record({"N": {1, 3}})),
        number(Record({"N": {1, 2}}, Record({"a": 1, "b": 2}))),
        number(Record({"N": {1, 2}}, Record({"b": 2, "a": 1}))),
        number(Record({"N": {1, 2}}), thorough=True),
    ] == [1, 1, 2, 3, 4, 5]
