"""The format of the conformance vectors, and the suite that ships in `vectors.json`."""

import math
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec

FILE = Path(__file__).with_name("vectors.json")

Log = float | Literal["-inf"]  # JSON has no infinity
Matrix = list[list[float]]
Feature = Literal[
    "batch",
    "best_paths",
    "draws",
    "end",
    "full",
    "gaussian",
    "gradient",
    "invalid",
    "likelihoods",
    "log_likelihoods",
    "missing",
    "outlier",
    "varying",
]
Rows = list[list[float | list[float]]]  # a matrix, or a list of them
FreeRows = list[list[float | list[float | None] | None]]  # the same, with nulls


class Input(TypedDict):
    """A model and what was observed. Rows are "from"; times, states and symbols count from 0.

    A time-varying transition is a list with a matrix for each move. With end, each transition row
    and its entry of end sum to 1. A null observation is missing. Several sequences are laid end to
    end, with their lengths. A Gaussian has means (N x D) and covariances (N x D diagonals, or
    N x D x D) in place of emission, and each observation is then a list of D numbers. There is a
    count when draws are asked for, and a k when best paths are.
    """

    initial: list[float]
    transition: Rows
    emission: NotRequired[Matrix]
    means: NotRequired[Matrix]
    covariances: NotRequired[Rows]
    end: NotRequired[list[float]]
    observations: NotRequired[list[int | list[float] | None]]
    likelihoods: NotRequired[Matrix]
    log_likelihoods: NotRequired[list[list[Log]]]
    lengths: NotRequired[list[int]]
    count: NotRequired[int]
    k: NotRequired[int]


class Expected(TypedDict, total=False):
    """The doubles nearest to the true results, for the doubles in the input.

    Logarithms are natural; those of a batch's likelihoods and best paths are summed. The path is
    one of the best. The new_ quantities follow one step of Baum-Welch; a row of nulls there is not
    determined by the data, and may be any distribution. The gradient_ quantities are derivatives of
    the log-likelihood by each entry, with the others fixed.
    """

    log_likelihood: Log
    log_alpha: list[list[Log]]
    log_beta: list[list[Log]]
    filtered: Matrix
    gamma: Matrix
    xi: list[Matrix]
    xi_sum: Matrix
    path: list[int]
    path_log_probability: float
    new_initial: list[float]
    new_transition: FreeRows
    new_emission: list[list[float | None]]
    new_means: list[list[float | None]]
    new_covariances: FreeRows
    new_end: list[float]
    gradient_initial: list[float]
    gradient_transition: Rows
    gradient_emission: Matrix
    gradient_means: Matrix
    gradient_covariances: Rows
    gradient_end: list[float]
    best_paths: list[list[int]]
    best_log_probabilities: list[float]


QUANTITIES = (*Expected.__annotations__, "draws")  # draws are held against gamma and xi
BY_STEP = "log_alpha", "log_beta", "filtered", "gamma", "xi"


def _described(text: str) -> msgspec.Meta:
    return msgspec.Meta(description=text)


class Case(msgspec.Struct, frozen=True, omit_defaults=True):
    """One input, and what a sound implementation makes of it."""

    id: Annotated[str, _described("Never changes, and never names another input.")]
    tag: str
    aim: Annotated[str, _described("The mistake that this case would show.")]
    features: Annotated[list[Feature], _described("What it needs beyond a plain discrete HMM.")]
    refusal: Annotated[
        Literal["wrong", "allowed", "required"], _described("What to make of an error as answer.")
    ]
    tolerance: Annotated[float, _described("|answer - expected| <= tolerance * max(1, expected)")]
    input: Input
    expected: Expected
    rows: Annotated[
        list[int] | None,
        _described(f"When present, the only steps whose rows are listed in {', '.join(BY_STEP)}."),
    ] = None
    needs: Annotated[
        list[str], _described("When present, only an answer with one of these counts as a pass.")
    ] = []
    scales: Annotated[
        dict[str, Any],
        _described("By quantity, numbers that replace max(1, expected) in the tolerance."),
    ] = {}

    def __str__(self) -> str:
        return self.id

    @property
    def steps(self) -> int:
        given = self.input
        return len(
            given.get("observations") or given.get("likelihoods") or given["log_likelihoods"]
        )

    @property
    def size(self) -> tuple[int, int]:
        """For finding the case that is easiest to follow by hand."""
        return len(self.features), self.steps * len(self.input["initial"])

    def request(self) -> dict[str, Any]:
        """What an implementation is asked, as JSON would give it."""
        request = {"id": self.id, "features": self.features, **self.input}
        copy: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(request))
        return copy


class Suite(msgspec.Struct, frozen=True):
    """Conformance vectors for hidden Markov models. Readers should ignore unknown fields."""

    format: Literal[1]
    cases: list[Case]


@cache
def cases() -> tuple[Case, ...]:
    return tuple(msgspec.json.decode(FILE.read_bytes(), type=Suite).cases)


def schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Suite)}


def plain(value: Any) -> Any:
    """NumPy arrays and numbers as JSON data, with "-inf", "inf" and "nan" as strings."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
