"""LaTeX files, read as TeX would: with their macros, conditionals, groups and included files."""

from .reader import Fragments, read_latex

__all__ = ["Fragments", "read_latex"]
