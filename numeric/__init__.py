"""Arrays to numbers: the HMM recursions in float64, in exact fractions, and certified."""

from .factor_graph import Beliefs, Factor, sum_product
from .gaussian import Gaussian, GaussianEntries
from .hmm import HMM, Fit
from .parameters import Parameters
from .reference import Reference
from .results import BestPath, Posterior
from .sampling import Sample

__all__ = [
    "HMM",
    "Beliefs",
    "BestPath",
    "Factor",
    "Fit",
    "Gaussian",
    "GaussianEntries",
    "Parameters",
    "Posterior",
    "Reference",
    "Sample",
    "sum_product",
]
