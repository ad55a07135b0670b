"""Arithmetic on eight doubles, or eight integers, at once, for the kernels' inner loops.

With few states, the loops that Numba vectorises by itself spend most of their time on deciding
how to run. Each function here is written in NumPy, which says what it means, and compiles to the
LLVM vector instruction above it. LLVM splits those to fit the processor.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .arrays import Array, Floats, Integers
from .jit import Function, inline

WIDTH = 8

_INT32 = ir.IntType(32)
_VECTOR, _INTEGER_VECTOR = (ir.VectorType(x, WIDTH) for x in (ir.DoubleType(), ir.IntType(64)))


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, vector: Any) -> None:
        super().__init__(f"lanes of {element}")
        self.element, self.vector = element, vector


_LANES, _INTEGERS = _LanesType(types.float64, _VECTOR), _LanesType(types.int64, _INTEGER_VECTOR)
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def padded(n: int) -> int:
    return -(-n // WIDTH) * WIDTH


@inline
def blocks(n: int) -> int:
    return (n + WIDTH - 1) // WIDTH


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, where vector loads are quickest."""
    size = math.prod(shape)
    space = np.zeros(size + WIDTH)
    return space[-space.ctypes.data // 8 % WIDTH :][:size].reshape(shape)


def _like(kind: Any) -> Any:
    """The lanes for a number, or for the entries of an array."""
    return _INTEGERS if isinstance(getattr(kind, "dtype", kind), types.Integer) else _LANES


def _same(kind: Any) -> Any:
    return kind


def _compiles_to(result: Any, build: Callable[..., Any]) -> Callable[[Function], Function]:
    """`result` is a type, or a function of the first argument's type."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        value = build(builder, *arguments)
        return context.get_dummy_value() if result is types.none else value

    def typer(a: Any, b: Any = None, c: Any = None, d: Any = None) -> Any:
        return result if isinstance(result, types.Type) else result(a)

    def register(function: Function) -> Function:
        type_callable(function)(lambda _: typer)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _operator(function: Callable[..., Any], doubles: str | None, integers: str | None) -> None:
    """Between lanes, or lanes and a number, by the instruction for their kind."""

    def typer(a: Any, b: Any) -> Any:
        fits = isinstance(a, _LanesType) and (a == b or isinstance(b, types.Number))
        return a if fits and (doubles if a == _LANES else integers) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (kind, other), (x, y) = signature.args, values
        if other != kind:
            y = _repeat(builder, context.cast(builder, y, other, kind.element))
        if kind == _LANES:
            return getattr(builder, str(doubles))(x, y, flags=["contract"])
        return getattr(builder, str(integers))(x, y)

    type_callable(function)(lambda _: typer)
    for other in _LanesType, types.Number:
        lower_builtin(function, _LanesType, other)(lower)


_operator(operator.add, "fadd", "add")
_operator(operator.sub, "fsub", "sub")
_operator(operator.mul, "fmul", None)
_operator(operator.truediv, "fdiv", None)
_operator(operator.lshift, None, "shl")
_operator(operator.rshift, None, "ashr")


def _call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, arguments, **flags)


def _intrinsic(name: str) -> Callable[..., Any]:
    """The builder of an LLVM function whose arguments and result are all of one type."""

    def build(builder: Any, x: Any, *others: Any) -> Any:
        lanes = isinstance(x.type, ir.VectorType)
        suffix = f"v8{x.type.element.intrinsic_name}" if lanes else x.type.intrinsic_name
        return _call(builder, f"{name}.{suffix}", x.type, x, *others)

    return build


def _repeat(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, _INT32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, WIDTH)(None))


def _address(builder: Any, row: Any, j: Any) -> Any:
    vector = ir.VectorType(row.data.type.pointee, WIDTH)
    return builder.bitcast(builder.gep(row.data, [j]), vector.as_pointer())


def _inside(builder: Any, row: Any, j: Any) -> Any:
    left = _repeat(builder, builder.trunc(builder.sub(row.nitems, j), _INT32))
    return builder.icmp_signed("<", left.type(list(range(WIDTH))), left)


def _load_part(builder: Any, row: Any, j: Any, rest: Any = None) -> Any:
    element = row.data.type.pointee
    rest = _repeat(builder, element(0) if rest is None else rest)
    arguments = _address(builder, row, j), _INT32(8), _inside(builder, row, j), rest
    return _call(builder, f"masked.load.v8{element.intrinsic_name}.p0", rest.type, *arguments)


def _store_part(builder: Any, row: Any, j: Any, x: Any) -> None:
    element = row.data.type.pointee
    if element != x.type.element:
        x = builder.fptoui(x, ir.VectorType(element, WIDTH))
    arguments = x, _address(builder, row, j), _INT32(1), _inside(builder, row, j)
    _call(builder, f"masked.store.v8{element.intrinsic_name}.p0", ir.VoidType(), *arguments)


def _bits(builder: Any, comparison: str, x: Any, y: Any) -> Any:
    return builder.bitcast(builder.fcmp_ordered(comparison, x, y), ir.IntType(WIDTH))


@_compiles_to(_like, _repeat)
def repeat(value: float) -> Array:
    return np.full(WIDTH, value)


@_compiles_to(_like, lambda b, row, j: b.load(_address(b, row, j), align=8))
def load(row: Array, j: int) -> Array:
    """From a padded row. Here and below, a contiguous array counts as one long row."""
    return row.reshape(-1)[j : j + WIDTH].copy()


@_compiles_to(types.none, lambda b, row, j, x: b.store(x, _address(b, row, j), align=8))
def store(row: Array, j: int, x: Array) -> None:
    """To a padded row."""
    row.reshape(-1)[j : j + WIDTH] = x


@_compiles_to(_like, _load_part)
def load_part(row: Array, j: int, rest: float = 0.0) -> Array:
    """From any row, with `rest` for what lies past its end."""
    return np.concatenate([row.reshape(-1)[j:], np.full(WIDTH, rest, row.dtype)])[:WIDTH]


@_compiles_to(types.none, _store_part)
def store_part(row: Array, j: int, x: Array) -> None:
    """To any row, leaving out what lies past its end. Doubles may go to unsigned integers."""
    row.reshape(-1)[j : j + WIDTH] = x[: row.size - j]


@_compiles_to(types.uint8, lambda b, x, y: _bits(b, ">", x, y))
def above(x: Floats, y: Floats) -> int:
    """A bit for each lane in which x > y."""
    return int(np.packbits(x > y)[0])


def _select(builder: Any, x: Any, y: Any, yes: Any, no: Any) -> Any:
    compare = builder.fcmp_ordered if x.type == _VECTOR else builder.icmp_signed
    return builder.select(compare(">", x, y), yes, no)


@_compiles_to(_LANES, _select)
def where_above(x: Array, y: Array, yes: Floats, no: Floats) -> Floats:
    return np.where(x > y, yes, no)


@_compiles_to(_INTEGERS, _select)
def integers_where_above(x: Array, y: Array, yes: Integers, no: Integers) -> Integers:
    return np.where(x > y, yes, no)


@_compiles_to(_same, lambda b, x, y: _select(b, x, y, x, y))
def larger(x: Array, y: Array) -> Array:
    return np.where(x > y, x, y)


@_compiles_to(_same, lambda b, x, y: _select(b, x, y, y, x))
def smaller(x: Array, y: Array) -> Array:
    return np.where(x > y, y, x)


def _total(builder: Any, x: Any) -> Any:
    zero = _VECTOR.element(-0.0)
    return _call(builder, "vector.reduce.fadd.v8f64", zero.type, zero, x, fastmath=["reassoc"])


@_compiles_to(types.float64, _total)
def total(x: Floats) -> float:
    return float(x.sum())


@_compiles_to(types.int64, lambda b, x: _call(b, "vector.reduce.smax.v8i64", x.type.element, x))
def largest(x: Integers) -> int:
    return int(x.max())


@_compiles_to(_LANES, _intrinsic("fabs"))
def sizes(x: Floats) -> Floats:
    return np.abs(x)


@_compiles_to(_LANES, _intrinsic("rint"))
def rounded(x: Floats) -> Floats:
    return np.rint(x)


@_compiles_to(_INTEGERS, lambda b, x: b.fptosi(x, _INTEGER_VECTOR))
def integers(x: Floats) -> Integers:
    return x.astype(np.int64)


@_compiles_to(_INTEGERS, lambda b, x: b.bitcast(x, _INTEGER_VECTOR))
def to_bits(x: Floats) -> Integers:
    return x.view(np.int64)


@_compiles_to(_LANES, lambda b, x: b.bitcast(x, _VECTOR))
def from_bits(x: Integers) -> Floats:
    return x.view(np.float64)


def _zip(first: int) -> Callable[..., Any]:
    order = [side + lane for lane in range(first, first + WIDTH // 2) for side in (0, WIDTH)]
    return lambda builder, x, y: builder.shuffle_vector(x, y, ir.VectorType(_INT32, WIDTH)(order))


@_compiles_to(_LANES, _zip(0))
def zip_front(x: Floats, y: Floats) -> Floats:
    return np.stack([x, y], 1).ravel()[:WIDTH]


@_compiles_to(_LANES, _zip(WIDTH // 2))
def zip_back(x: Floats, y: Floats) -> Floats:
    return np.stack([x, y], 1).ravel()[WIDTH:]


# The rest take single doubles too.


@_compiles_to(_same, lambda b, x: b.fneg(x))
def negated(x: Any) -> Any:
    return -x


@_compiles_to(_same, lambda b, x, y: b.fmul(x, y))
def times(x: Any, y: Any) -> Any:
    """x * y, rounded. The compiler may fuse a plain `*` with the sum that takes it."""
    return x * y


@_compiles_to(_same, _intrinsic("fma"))
def fused(x: Any, y: Any, z: Any) -> Any:
    """x * y + z, rounded once."""

    def exactly(x: float, y: float, z: float) -> float:
        rough = x * y + z
        return float(Fraction(x) * Fraction(y) + Fraction(z)) if math.isfinite(rough) else rough

    return np.vectorize(exactly)(x, y, z)[()]
