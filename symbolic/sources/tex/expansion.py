"""Replaces macros and conditionals by what they set."""

from __future__ import annotations

import re

from ...limits import FORMULA_TOKENS, TooLarge
from ...syntax.definitions import OWN, Macro, spelled
from ...syntax.macros import ARGUMENT_TEST, Macros, braced, call, chosen
from ...syntax.tokens import Token
from ..delimiters import ENVIRONMENTS
from .conditionals import Conditionals
from .input import TokenInput

# What these mean is kept, however a class or an author dresses them up.
_PROTECTED = re.compile(
    r"\\(begin|end|input|include|title|part|chapter|(sub)*section|[][()])"
    rf"|\\(begin|end)\{{(document|{ENVIRONMENTS})\}}"
)
_INTERNAL = re.compile(r"\\(\w*@(?!gobble\b)[\w@]*|futurelet|catcode|afterassignment|loop|the)\b")
_CLOSES = re.compile(r"\\end(\{(?!\w*matrix|cases)|equation|align|eqnarray)|\\[\])]|\$\$|^\$$")
_STEERS = re.compile(r"\\(if(?!f\b)|else\b|fi\b|(short)?intertext)")
UNREAD = Macro(("\\@unread",))  # defined, and left as it stands
_SWITCH = re.compile(r"\\([\w@]+)(?:true|false)")
_WORK = 10 * FORMULA_TOKENS


def is_internal(macro: Macro) -> bool:
    """Whether it rests on a part of TeX that is not imitated here."""
    return any(map(_INTERNAL.match, macro.body))


class Expansion:
    """In mathematics it expands only what decides where the formula ends, and what is in it."""

    def __init__(self) -> None:
        self.macros = Macros()
        self.conditionals = Conditionals(self.macros)
        self.last = Token("", 0, 0)  # the place to blame for a fault
        self._work = 0

    def next(self, stream: TokenInput, *, math: bool = False) -> Token | None:
        """`\\begin{name}` and `\\end{name}` are one token each."""
        while True:
            self._work *= bool(stream.pending)
            if not (token := stream.run()) or token.text[0] != "\\":
                return token
            self.last = token = self._whole(token, stream)
            name, macro = token.text.removesuffix(OWN), self.macros.known.get(token.text)
            if macro and not (math and not self._matters(name)) and self._is_followed(name, macro):
                self.expand(macro, token, stream, math=math)
            elif macro and (math or not _PROTECTED.fullmatch(name)):
                switched = filter(None, map(_SWITCH.fullmatch, macro.body))
                self.conditionals.doubt(f"\\if{flag[1]}" for flag in switched)
                return token
            elif ARGUMENT_TEST.fullmatch(name):
                stream.push(chosen(name, stream))
            elif name == "\\expandafter" and stream.peek():
                first = stream.take()
                self._expand_once(stream)
                stream.push([first])
            elif not self.conditionals.obey(name, token, stream, math=math):
                return token._replace(text=name)

    def expand(self, macro: Macro, token: Token, stream: TokenInput, *, math: bool = False) -> None:
        """A macro that fails is forgotten, so that it costs the work only once."""
        try:
            if (body := call(macro, token, stream)) is None:
                raise TooLarge(
                    f"{token.text} is not followed by the arguments that it is defined with"
                )
            self._work += len(body) + 50
            if self._work > _WORK:
                written = {
                    t for t in (*body, *stream.pending) if t.text == " " or stream.source.holds(t)
                }
                stream.pending, self._work = sorted(written, key=lambda t: -t.start), 0
                raise TooLarge(f"the macro {token.text} expands without end")
        except TooLarge:
            self.macros.known[token.text] = UNREAD
            raise
        grouped = math and self.macros.is_whole(macro) and not _CLOSES.search("".join(macro.body))
        stream.push(braced(body, token, stream) if grouped else body)

    def _expand_once(self, stream: TokenInput) -> None:
        if (name := stream.peek()) == "\\csname":
            stream.push([self._whole(stream.take(), stream)])
        elif (macro := self.macros.known.get(name)) and self._is_followed(name, macro):
            self.expand(macro, stream.take(), stream)

    def _whole(self, token: Token, stream: TokenInput) -> Token:
        """A command together with the name that follows it."""
        command = token.text.removesuffix(OWN)
        if command in ("\\begin", "\\end") and stream.peek() == "{":
            brace = stream.take()
            if name := stream.through(("}",), 60):
                return Token(
                    f"{command}{{{self.text(name[:-1])}}}", token.start, max(token.end, stream.end)
                )
            stream.push([brace])
        if command == "\\csname" and (name := stream.through(("\\endcsname",), 200)):
            return Token("\\" + self.text(name[:-1]), token.start, max(token.end, stream.end))
        return token

    def text(self, tokens: list[Token]) -> str:
        """A name or a path, which macros may spell."""
        if any(token.text in self.macros.known for token in tokens):
            tokens = self.macros.expand(tokens)
        return re.sub('[{}"]', "", spelled(tokens))

    def _is_followed(self, name: str, macro: Macro) -> bool:
        return not (_PROTECTED.fullmatch(name) or is_internal(macro))

    def _matters(self, name: str, depth: int = 3) -> bool:
        macro = self.macros.known.get(name)
        if not macro or not depth:
            return False
        closes = _CLOSES.search("".join(macro.body).replace(OWN, ""))
        if name.endswith("}") or closes or _STEERS.search(" ".join(macro.body)):
            return True
        return any(self._matters(part, depth - 1) for part in set(macro.body) if part[0] == "\\")
