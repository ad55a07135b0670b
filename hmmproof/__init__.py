"""Check hidden Markov model derivations, and compute reference numbers.

Each public name loads on first use, so that importing the package costs nothing.
PYTEST_DONT_REWRITE: the package holds a pytest plugin, and may be imported before pytest is.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hmmproof.checking import Report as Report
    from hmmproof.checking import check as check
    from hmmproof.checking import check_file as check_file
    from hmmproof.counterexamples import to_hmm as to_hmm
    from hmmproof.joint import Joint as Joint
    from hmmproof.numeric import HMM as HMM
    from hmmproof.numeric import Gaussian as Gaussian
    from hmmproof.pictures import draw_graph as draw_graph
    from hmmproof.pictures import plot_posterior as plot_posterior

_HOMES = {
    "Gaussian": "hmmproof.numeric",
    "HMM": "hmmproof.numeric",
    "Joint": "hmmproof.joint",
    "Report": "hmmproof.checking",
    "check": "hmmproof.checking",
    "check_file": "hmmproof.checking",
    "draw_graph": "hmmproof.pictures",
    "plot_posterior": "hmmproof.pictures",
    "to_hmm": "hmmproof.counterexamples",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hmmproof' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    import_module("hmmproof.notebook").load_ipython_extension(shell)


def unload_ipython_extension(shell: Any) -> None:
    import_module("hmmproof.notebook").unload_ipython_extension(shell)
