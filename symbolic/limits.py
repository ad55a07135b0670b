"""Bounds on input and on work. All count things, so that verdicts never depend on the clock."""

FILE_BYTES = 200_000_000
FORMULA_CHARACTERS = 50_000
FORMULA_TOKENS = 50_000  # after macros are expanded
NESTING = 40
INPUT_DEPTH = 20
INPUT_FILES = 1_000
TIME_SPAN = 24  # the longest sequence that a step's fixed times and offsets may need
MODEL_VARIABLES = 12
MODEL_PARENTS = 8
MODEL_LAG = 4
OPEN_OUTCOMES = 5_000  # the values that variable elimination holds at once
EVALUATION_STEPS = 150_000  # for one size of model
POLYNOMIAL_PRODUCT = 60_000  # pairs of terms in one multiplication
ARRANGEMENTS = 2_000
PROOF_STEPS = 200_000
PROBE_STEPS = 6_000  # for one look at a claim
SCOPE_PROBES = 4_000
FIX_CANDIDATES = 400


class TooLarge(Exception):
    """Input or work went past a limit; the message says which."""


class Budget:
    """A countdown that raises `TooLarge` when it is spent."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise TooLarge("the step needs more work than the limit allows")
