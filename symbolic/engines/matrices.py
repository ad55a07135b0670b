"""Determinants and inverses of small matrices, by cofactors, which needs no pivot's sign."""

from __future__ import annotations

from flint import fmpq

from ..limits import TooLarge
from .numbers import Number, reciprocal

NumberMatrix = list[list[Number]]
_LARGEST = 5


def _cofactor(matrix: NumberMatrix, row: int, column: int) -> Number:
    minor = [line[:column] + line[column + 1 :] for line in matrix[:row] + matrix[row + 1 :]]
    return determinant(minor) * (-1) ** (row + column)


def determinant(matrix: NumberMatrix) -> Number:
    if len(matrix) > _LARGEST:
        raise TooLarge("a matrix is past the limit")
    if not matrix:
        return fmpq(1)
    return sum((entry * _cofactor(matrix, 0, n) for n, entry in enumerate(matrix[0])), fmpq(0))


def inverse(matrix: NumberMatrix) -> NumberMatrix:
    scale, places = reciprocal(determinant(matrix)), range(len(matrix))
    return [[_cofactor(matrix, column, row) * scale for column in places] for row in places]
