"""Text that TeX does not interpret: code, addresses and comment environments."""

from __future__ import annotations

import re

from ...syntax.definitions import Macro, spelled
from ...syntax.tokens import Token
from .input import TokenInput

_ENVIRONMENTS = """
    verbatim Verbatim BVerbatim LVerbatim spverbatim lstlisting minted comment alltt filecontents
    semiverbatim tcblisting Sinput Soutput pycode luacode sagesilent asy CCSXML
"""
_INLINE = re.compile(r"\\(verb|Verb|lstinline|mintinline|mint|url|nolinkurl|path|href|Sexpr)")
_HIDES = re.compile(
    r"\\(exclude(comment|version)|lstnewenvironment|DefineVerbatimEnvironment|newtcblisting)"
)
_CHUNK = re.compile(r"^<<.*>>=", re.MULTILINE)


class Verbatim:
    def __init__(self) -> None:
        self.environments = set(_ENVIRONMENTS.split())

    def obey(self, command: str, stream: TokenInput) -> bool:
        """False if the command has nothing to do with such text."""
        if _INLINE.fullmatch(command):
            _skip_inline(command, stream)
        elif _HIDES.fullmatch(command):
            self.environments.add(spelled(stream.argument()))
        elif command in ("\\includecomment", "\\includeversion"):
            self.environments.discard(spelled(stream.argument()))
        else:
            return False
        return True


def hides_its_content(start: Macro, finish: Macro) -> bool:
    """Whether an author's environment is a comment, or sets a box that it never shows."""
    boxes = "\\setbox" in start.body and finish.body[:-1] == ("\\egroup",)
    return boxes or "\\comment" in start.body or "\\verbatim" in start.body


def before_chunk(run: Token, stream: TokenInput) -> Token:
    """A run of Sweave's text up to the code that starts in it, which is passed over."""
    match = _CHUNK.search(stream.source.text, run.start, run.end + 500)
    if not match or match.start() >= run.end or stream.pending:
        return run
    stream.position = match.end()
    stream.skip_past("\n@")
    return Token(run.text[: match.start() - run.start], run.start, match.start())


def _skip_inline(command: str, stream: TokenInput) -> None:
    opener = stream.character()
    if opener == "*":
        opener = stream.character()
    if command == "\\path" and opener != "{":
        return  # it is TikZ's
    if opener == "[" and command != "\\verb":
        stream.skip_past("]", within_line=True)
        opener = stream.character()
    if command.startswith("\\mint"):
        stream.skip_past("}", within_line=True)  # the language
        opener = stream.character()
    if opener.strip():
        stream.skip_past("}" if opener == "{" else opener, within_line=True)
