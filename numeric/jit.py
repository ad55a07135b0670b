"""How the kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels work in arrays that their caller owns. Without Numba's reference counting (`_nrt`),
# taking a row of an array costs nothing.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    # Numba notices a change to the kernel's own file only, not to the helpers it calls.
    function.__qualname__ += f"_{_SOURCES:08x}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return cast(Function, numba.njit(**_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a helper into each of its callers, where the number of states may be a constant."""
    options = {"no_cpython_wrapper": True, "forceinline": True, "fastmath": {"contract"}}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


def unfused(function: Function) -> Function:
    """The same, for a helper whose products must each be rounded as written."""
    options = {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))
