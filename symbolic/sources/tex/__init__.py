"""LaTeX files, read as TeX would: with their macros, conditionals, groups and included files."""

from .reader import definition_end, read_latex

__all__ = ["definition_end", "read_latex"]
