"""Bounds on input and on work. All count things, so that verdicts never depend on the clock."""

FILE_BYTES = 200_000_000
FORMULA_CHARACTERS = 50_000
FORMULA_TOKENS = 50_000  # after macros are expanded
NESTING = 40
INPUT_DEPTH = 20
INPUT_FILES = 1_000
TIME_SPAN = 24  # the times that a step mentions around the start, the end or one free time
NAMED_VALUES = 24  # the largest state or symbol that a step may name
DEFINITION_DEPTH = 20  # of names that are defined through other names
MODEL_VARIABLES = 12
MODEL_PARENTS = 8
MODEL_LAG = 4
OPEN_OUTCOMES = 5_000  # the values that variable elimination holds at once
POLYNOMIAL_PRODUCT = 60_000  # pairs of terms in one multiplication
ARRANGEMENTS = 2_000
NEAR_MISSES = 60  # edits of one side that are tried, to bear out a guessed reading
FIX_CANDIDATES = 400
FIX_CHARACTERS = 1_000  # of a side that edits are tried on

# In operations, which are made to take about equally long: a few microseconds.
SEARCH_STEPS = 37_500  # for the first size of model, and half as many for each other
EVALUATION_STEPS = 150_000  # for the joint, a counterexample or a worked example
PROOF_STEPS = 100_000
HINT_STEPS = 100_000  # for the closed form of one product
PROBE_STEPS = 6_000  # for one look at a claim
SCOPE_STEPS = 300_000  # for all the other meanings that a scope tries
SCOPE_STEPS_EACH = 20_000  # more for each of its steps
FIX_STEPS = 250_000


class TooLarge(Exception):
    """Input or work went past a limit; the message says which."""


class Budget:
    """A countdown that raises `TooLarge` when it is spent."""

    def __init__(self, steps: int) -> None:
        self.limit = self.left = steps

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise TooLarge(f"it needs more work than the limit of {self.limit:,} operations")
