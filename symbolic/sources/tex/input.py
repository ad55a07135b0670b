"""A file's tokens, made as they are needed."""

from __future__ import annotations

import re

from ...limits import TooLarge
from ...syntax.definitions import Texts
from ...syntax.macros import Stream
from ...syntax.tokens import Token
from ..document import Source

PARAGRAPH = "\n\n"
ARGUMENT_CHARACTERS = 200_000

_LEXEME = re.compile(
    r"\\(?:[A-Za-z@]+|.)|(?P<kept>%+[ \t]*hmmproof[ \t]*:[^\n]*)"
    r"|(?P<comment>%[^\n]*(?:\n(?![ \t]*\n)[ \t]*)?)|(?P<space>\s+)|.",
    re.DOTALL,
)
_RUN = re.compile(r"(?:[^\\{}$%\n]{1,1000}+|\n(?![ \t]*\n)){1,50}+")


class TokenInput(Stream):
    """Comments are left out, but for those that speak to the tool."""

    def __init__(self, source: Source, start: int, stop: int) -> None:
        super().__init__([])
        self.source, self.position, self.stop = source, start, stop
        self._failures = 0
        self.log: list[Token] | None = None  # if set, gets every token that is taken

    def more(self) -> bool:
        while not self.pending and (
            match := _LEXEME.match(self.source.text, self.position, self.stop)
        ):
            self.position, text = match.end(), match[0]
            if match["space"]:
                text = PARAGRAPH if text.count("\n") > 1 else " "
            if not match["comment"]:
                self.pending.append(Token(text, *match.span()))
        return bool(self.pending)

    def take(self) -> Token:
        token = super().take()
        if self.log is not None:
            self.log.append(token)
        return token

    def run(self) -> Token | None:
        """The next token, or at once as much plain text as there is."""
        if not self.pending and (match := _RUN.match(self.source.text, self.position, self.stop)):
            self.position = self.end = match.end()
            return Token(match[0], *match.span())
        return self.take() if self.more() else None

    def argument(self) -> list[Token]:
        while self.peek().startswith("%"):
            self.take()
        if self.accept("{"):
            return self._enclosed("}")
        return [self.take()] if self.peek() not in ("", "}") else []

    def through(self, closer: Texts, most: int = ARGUMENT_CHARACTERS) -> list[Token] | None:
        """After many closers that never came, the search is a short one."""
        taken = super().through(closer, most if self._failures < 10 else min(most, 100))
        self._failures += taken is None and most == ARGUMENT_CHARACTERS
        return taken

    def optional(self) -> list[Token] | None:
        return self._enclosed("]") if self.accept("[") else None

    def _enclosed(self, closer: str) -> list[Token]:
        if taken := self.through((closer,)):
            return taken[:-1]
        raise TooLarge(
            f"an argument has no {closer} within the limit of {ARGUMENT_CHARACTERS:,} characters"
        )

    def character(self) -> str:
        """The next one, for a command under which none is special."""
        if self.pending:
            return self.take().text
        self.position += 1
        return self.source.text[self.position - 1 : min(self.position, self.stop)]

    def skip_past(self, closer: str, *, within_line: bool = False) -> bool:
        """Passes over verbatim text. False if the file ends in it."""
        tail = ""
        while self.pending:
            tail = tail[-len(closer) :] + self.take().text
            if tail.endswith(closer):
                return True
        pattern = re.compile(re.escape(closer) + "|\n" * within_line)
        match = pattern.search(self.source.text, self.position, self.stop)
        self.position = self.end = match.end() if match else self.stop
        return bool(match)
