"""The backward recursion at N=M=2, T=4: on the checker's joint, and on plain SymPy expressions.

    python benchmarks/joint.py

Both sum the joint, and compare the sides at every time, state and observed future.
"""

import time
from functools import cache
from itertools import product

import sympy

from hmmproof.symbolic import terms as tm
from hmmproof.symbolic.engines.joint import check_on_joint
from hmmproof.symbolic.engines.parameters import Shape
from hmmproof.symbolic.model import hmm

LENGTH = 4


def on_the_joint():
    model, t, i, j = hmm(), tm.Time("t"), tm.Var("z", "i"), tm.Var("z", "j")
    state, symbol = model.variables

    def beta(time, value):
        return tm.Prob((tm.Path("x", time + 1, tm.LAST),), (tm.Is(time, value),))

    move, emit = tm.Entry(state.factor, (i, j)), tm.Entry(symbol.factor, (j, tm.At("x", t + 1)))
    claim = tm.Claim(beta(t, i), tm.Fold(tm.Op.SUM, j, tm.times(move, emit, beta(t + 1, j))), model)
    result = check_on_joint(claim, Shape((("z", 2), ("x", 2)), LENGTH))
    return result.symbolic and result.agrees


def row(name):
    first = sympy.Symbol(name)
    return [first, 1 - first]


def on_expressions():
    initial, a, b = row("p"), [row("a0"), row("a1")], [row("b0"), row("b1")]
    joint = {
        (z, x): initial[z[0]]
        * sympy.prod(a[z[n]][z[n + 1]] for n in range(LENGTH - 1))
        * sympy.prod(b[z[n]][x[n]] for n in range(LENGTH))
        for z, x in product(product(range(2), repeat=LENGTH), repeat=2)
    }

    @cache
    def marginal(n, state, future):
        fits = (
            p
            for (z, x), p in joint.items()
            if z[n] == state and x[LENGTH - len(future) :] == future
        )
        return sympy.Add(*fits)

    @cache
    def beta(n, state, future):
        return sympy.cancel(marginal(n, state, future) / marginal(n, state, ()))

    return all(
        sympy.cancel(
            beta(n, state, x)
            - sum(a[state][k] * b[k][x[0]] * beta(n + 1, k, x[1:]) for k in range(2))
        )
        == 0
        for n in range(LENGTH - 1)
        for state in range(2)
        for x in product(range(2), repeat=LENGTH - 1 - n)
    )


def seconds(method):
    start = time.perf_counter()
    assert method()
    return time.perf_counter() - start


if __name__ == "__main__":
    ours, plain = seconds(on_the_joint), seconds(on_expressions)
    print(f"joint {ours:.3f} s, Expr with cancel {plain:.1f} s: {plain / ours:.0f} times")
