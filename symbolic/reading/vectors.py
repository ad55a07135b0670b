"""Vectors of real coordinates. Unlike those over the states, each is a column or a row."""

from __future__ import annotations

from .. import terms as tm
from ..densities import TWO, listed
from ..syntax.nodes import Nodes, spelling
from ..terms import COORDINATE, Op
from . import arrays
from .arrays import Value
from .context import Context, unclear

_ONE_ROW = tm.Var("(row)", "_one")  # the first axis of a row
_TRANSPOSES = ("T", "\\top", "t", "'")


def is_real(value: Value) -> bool:
    return any(axis.sort == COORDINATE for axis in value.axes)


def is_column(value: Value) -> bool:
    return [axis.sort for axis in value.axes] == [COORDINATE]


def is_matrix(value: Value) -> bool:
    return [axis.sort for axis in value.axes] == [COORDINATE, COORDINATE]


def transposed(value: Value) -> Value:
    if is_column(value):
        return Value(value.term, (_ONE_ROW, *value.axes))
    return Value(value.term, tuple(axis for axis in value.axes[::-1] if axis != _ONE_ROW))


def product(context: Context, left: Value, right: Value) -> Value:
    if not (left.axes and right.axes and (is_real(left) or is_real(right))):
        return arrays.product(context, left, right)
    if is_column(left) and right.axes[0] == _ONE_ROW:
        return Value(tm.times(left.term, right.term), left.axes + right.axes[1:])
    if len(left.axes) != 2 or not (is_column(right) or is_matrix(right)):
        raise unclear("the shapes in this product do not fit")
    result = arrays.product(context, left, right)
    return Value(result.term) if result.axes == (_ONE_ROW,) else result


def raised(context: Context, base: Value, exponent: Nodes) -> Value:
    context.take_whole(exponent)
    if spelling(exponent) in _TRANSPOSES:
        return transposed(base)
    if spelling(exponent) == "-1" and is_matrix(base):
        axes = context.axis(COORDINATE), context.axis(COORDINATE)
        return Value(tm.Inverse(listed(base.at), *axes), axes)
    raise unclear("there is no reading for this power of an array", exponent)


def determinant(matrix: Value) -> Value:
    if not is_matrix(matrix):
        raise unclear("only a covariance matrix has a determinant here")
    return Value(tm.Determinant(listed(matrix.at)))


def trace(matrix: Value) -> Value:
    if not is_matrix(matrix):
        raise unclear("only a matrix over real coordinates has a trace here")
    axis = matrix.axes[0]
    return Value(tm.Fold(Op.SUM, axis, matrix.at(axis, axis)))


def squared_length(vector: Value) -> Value:
    square = tm.Pow(vector.term, TWO)
    return Value(tm.Fold(Op.SUM, vector.axes[0], square) if vector.axes else square)
