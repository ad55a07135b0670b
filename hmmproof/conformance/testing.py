"""The vectors inside a user's own test suite."""

from collections.abc import Callable
from typing import Any
from unittest import SkipTest

from .vectors import Case


def assert_conforms(
    function: Callable[[dict[str, Any]], Any], case: Case, tolerance: float = 0
) -> None:
    """Fail the test if the function's answer is wrong, and skip it if nothing was answered."""
    # Imported here, so that the worker process, which loads this package, starts without them.
    import click

    from .diagnosis import diagnose
    from .judge import judge
    from .report import finding_lines
    from .worker import ask

    __tracebackhide__ = True
    outcome = judge(case, ask(function, case.request()), tolerance)
    if outcome.faults:
        finding = next(diagnose([outcome], [outcome]))
        raise AssertionError(click.unstyle("\n".join(finding_lines(finding))))
    if outcome.status == "not tested":
        missing = f"none of {', '.join(case.needs)}" if case.needs else "nothing"
        raise SkipTest(f"{case.id}: {missing} was answered")
