"""Steps between small random terms that something cannot tell apart.

Two terms with one normal form test the prover where it says yes. Two with one value on a tiny
model are true steps that no rewrite suggested, or false ones that hide on small models.
"""

from hmmproof.symbolic import terms as tm
from hmmproof.symbolic.engines.numbers import Undefined
from hmmproof.symbolic.limits import PROOF_STEPS, Budget
from hmmproof.symbolic.model import hmm
from hmmproof.symbolic.prover.network import Algebra, Undecided, Unsupported
from hmmproof.symbolic.prover.timeline import Timeline
from hmmproof.symbolic.prover.translate import Translator

from .cases import PLAIN, Case
from .convert import convert
from .latex import Notation, read
from .oracle import Evaluation, NoValue, random_model
from .rewrites import Factor, Product, events, random_factor

VOCABULARIES = [
    events("z_t=i z_{t+1}=j z_{t-1}=l x_t x_{t+1} x_{1:t-1} x_{t+2:T}"),
    events("z_t z_{t+1} z_{1:t-1} x_{1:t} x_{t+1:T} x_t=k"),
    events("z_1=i z_t=j z_t=i z_{t+1}=i z_{t+1}=j z_T=l z_T=j"),
    events("z_{t-1} z_t z_{t+2} x_1 x_t x_{t-1:t+1} x_T x_{1:T}"),
]
SPANS = {"": range(1, 2), tm.LENGTH: range(1), "t": range(-1, 3)}
WITH_GAPS = Timeline(SPANS, {"": 0, tm.LENGTH: 8, "t": 4}, {2: 2, 7: 7})


def random_term(random, vocabulary):
    factors = [random_factor(random, vocabulary, 3) for _ in range(random.choice((1, 2, 2, 3)))]
    if len(factors) > 1 and random.random() < 0.4:
        factors[0] = Factor(factors[0].events, factors[0].given, -1)
    summable = [event for event in vocabulary if event[:2] != ("run", "x")]
    text = str(Product(tuple(factors), tuple(random.sample(summable, random.choice((0, 1, 1, 2))))))
    return text.replace(r"\sum", r"\max", 1) if random.random() < 0.1 else text


def normal_forms():
    """A function from a term to its normal form on one timeline that has gaps."""
    algebra, numbers = Algebra(Budget(0)), {}

    def free(key, kind):
        return (kind, numbers.setdefault(key, -1 - len(numbers)))

    def form(term):
        algebra.budget = Budget(PROOF_STEPS)
        translator = Translator(algebra, hmm(), WITH_GAPS, free, None)
        try:
            return frozenset(translator.value(convert(term, {}), {}).items())
        except (Undefined, Undecided, Unsupported):
            return None

    return form


def tiny_values():
    evaluation = Evaluation(random_model(2, 2, 3, False, False, False, "tiny"))
    at = {"t": 2, "i": 0, "j": 1, "l": 1, "k": 0}
    at |= {(chain, time): time % 2 for chain in "zx" for time in (1, 2, 3)}

    def value(term):
        try:
            return evaluation.value(term, at)
        except NoValue:
            return None

    return value


def collisions(random, construct, fingerprint):
    buckets = {}
    while True:
        text = random_term(random, random.choice(VOCABULARIES))
        if key := fingerprint(read(text, Notation())):
            bucket = buckets.setdefault(key, [])
            if text not in bucket:
                if bucket:
                    yield Case(construct, PLAIN, f"{random.choice(bucket)} = {text}")
                bucket.append(text)
