"""Commands that change how a formula looks, and not what it says."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from ..limits import TooLarge
from .definitions import Macro, MacroParameter, spelled, table
from .tokens import Token
from .vocabulary import TEXTS

if TYPE_CHECKING:
    from .macros import Stream

NUMERAL_DIGITS = 60

# Under their arguments, in xparse's letters, and what is left of them.
_COMMANDS = {
    ("", ""): """
        qed qedsymbol hfil hss vfill noindent par smallskip medskip bigskip
        allowdisplaybreaks scriptscriptstyle displaylimits negmedspace negthickspace unboldmath
        ignorespaces unskip leavevmode delimsize normalfont normalcolor raggedright toprule midrule
        bottomrule hdashline nopagebreak nolinebreak makeatletter makeatother long
        IEEEeqnarraynumspace
    """,
    ("", "\\;"): "thickspace nobreakspace",
    ("m", ""): """
        noalign cline tikzmark pgfmark stepcounter refstepcounter require index raisetag
    """,
    ("m m", ""): "setlength addtolength setcounter addtocounter",
    ("s", ""): "IEEEnonumber IEEEyesnumber IEEEyessubnumber IEEEnosubnumber",
    ("o m m", ""): "definecolor",
    ("m", "\\quad"): "mspace",
    ("m", "#1"): """
        Aboxed cramped vcenter mathinner mathpunct mathopen mathclose clap llap rlap hiderel
        displaylines eqalign shadowbox doublebox ovalbox uline uwave hl mathlarger mathsmaller
    """,
    ("o m", "#2"): "bbox tcbhighmath tcboxmath smashoperator smash",
    ("o o m", "#3"): "mathmakebox",
    ("o o m", "\\mbox{#3}"): "makebox framebox",
    ("o m m", "#3"): "mathcolor tikzmarknode eqnmark",
    ("o m m m", "#4"): "fcolorbox",
    ("m o m", "#3"): "enclose",
    ("m m", "#2"): "cssId style htmlClass htmlId htmlStyle href",
    ("m m", "#1"): "texttip mathtip texorpdfstring",
    ("m o o m", "\\mbox{#4}"): "raisebox scalebox",
    ("s m m m", "\\mbox{#4}"): "resizebox",
    ("m m", "\\mbox{#2}"): "adjustbox",
    ("o o o m m", "\\mbox{#5}"): "parbox",
    ("m m m", "#3"): "multicolumn",
    ("", "\\left"): "mleft",
    ("", "\\right"): "mright",
    ("m m m m", "#1"): "mathchoice",
    ("d<> m", "#2"): "uncover visible only alert structure action",
    ("d<> m m", "#2"): "alt",
    ("d<> m m m", "#3"): "temporal",
    ("s t+ d<>", ""): "onslide",
}
_ENVIRONMENTS = {
    "empheq": ("o m", "\\begin{align}", "\\end{align}"),
    "numcases": ("m", "\\begingroup#1\\begin{cases}", "\\end{cases}\\endgroup"),
    "subnumcases": ("m", "\\begingroup#1\\begin{cases}", "\\end{cases}\\endgroup"),
    "xalignat": ("m", "\\begin{align}", "\\end{align}"),
    "xxalignat": ("m", "\\begin{align}", "\\end{align}"),
}
_POSITIONED = re.compile(
    r"\{((aligned|alignedat|gathered|array|subarray|multlined)|dmath|dgroup)\*?\}"
)
# What must follow each of these for it to vanish. A rule with a width is a blank to fill in.
_VANISHING = {
    "\\rule": r"(\[[^\]]*\])?\{0[a-z]*\}\{[^{}]*\}",
    "\\qty": r"(?= ?[(\[])",
} | {
    f"\\{name}": r"(\[[\d.]+\])?"
    for name in ("pause", "displaybreak", "linebreak", "pagebreak", "footnotemark", "MoveEqLeft")
}
_OVERLAID = {"\\color", "\\textcolor", "\\textbf", "\\textit", "\\emph", "\\label"}
_BOXES = ("\\square", "\\blacksquare", "\\Box")
_GAPS = ("\\quad", "\\qquad", "\\hfill", "\\ ", "\\;", "~", ".", "&")
_ESCAPED = ("\\[", "\\]", "\\(", "\\)")
_SKIPS = {"\\kern", "\\mkern", "\\hskip", "\\mskip", "\\vskip"}
_LENGTH = (
    r"[-+ ]*([\d.,]* ?(pt|em|ex|mm|cm|in|mu|bp|pc|px|sp)|[\d.]* ?\\[A-Za-z]*(jot|skip|amount|sep))"
)
_ROW_OPTIONS = re.compile(rf"\*?( ?\[{_LENGTH} ?\])?")
_SKIP = re.compile(rf"{_LENGTH}( ?(plus|minus){_LENGTH})*")
_SIZES = re.compile(r"\\(tiny|(script|footnote|normal)size|small|[lL]arge|rm|it|sf|unboldmath)")
_NUMERAL = re.compile(rf"(\.?[0-9]){{{NUMERAL_DIGITS + 1}}}")


_MACROS = table(_COMMANDS)
for _name, (_specification, _start, _finish) in _ENVIRONMENTS.items():
    _MACROS |= table({(_specification, _start): f"begin{{{_name}}}"})
    _MACROS |= table({("", _finish): f"end{{{_name}}}"})


def macro(name: str, stream: Stream) -> Macro | None:
    """Without its braces, a name like `\\index` is the author's own, from an unread file."""
    found = _MACROS.get(name)
    needs_braces = found and MacroParameter() in found.parameters
    return None if needs_braces and stream.peek() not in ("{", "[", "<", "*") else found


class Slides:
    """Watches that one slide of beamer shows all the parts of a formula."""

    def __init__(self) -> None:
        self._specifications: set[str] = set()

    def note(self, command: str, stream: Stream) -> None:
        if command == "\\only":
            self._specifications.add(_ahead(stream).partition(">")[0])
        passing = any(not slides.endswith("-") for slides in self._specifications)
        if command in ("\\alt", "\\temporal") or (passing and len(self._specifications) > 1):
            raise TooLarge(f"{command} makes this formula differ from slide to slide")
        if command == "\\begin{empheq}" and re.match(r"[^\]]*left ?= ?\{[^\]]*=", _ahead(stream)):
            raise TooLarge("a part of this formula stands in the options of empheq")


def _ahead(stream: Stream) -> str:
    return "".join(token.text for token in reversed(stream.pending[-80:]))


def _drop(stream: Stream, pattern: re.Pattern[str] | str) -> bool:
    match = re.match(pattern, _ahead(stream))
    left = match.end() if match else 0
    while left > 0:
        left -= len(stream.take().text)
    return bool(match)


def without_settings(token: Token, stream: Stream) -> list[Token]:
    """A command, without the lengths, positions and overlays that follow it."""
    if token.text == "\\\\":
        _drop(stream, _ROW_OPTIONS)
    elif token.text in ("\\eqno", "\\leqno"):
        while stream.peek() not in ("", "\\\\", "\\end"):
            stream.take()
        return []
    elif token.text in _VANISHING and _drop(stream, _VANISHING[token.text]):
        return []
    elif token.text in _OVERLAID:
        _drop(stream, r"<[^<>{}]*>")
    elif token.text in _SKIPS and _drop(stream, _SKIP):
        return [Token("\\;", token.start, stream.end)]
    elif token.text == "\\begin" and (name := _POSITIONED.match(_ahead(stream))):
        taken = [stream.take() for _ in name[0]]
        _drop(stream, r"( ?\[[tbc]\])?(\[[^\]]*(pt|em|cm|width)\])?" if name[2] else r"\[[^\]]*\]")
        return [token, *taken]
    return [token]


def plain(tokens: list[Token]) -> list[Token]:
    """What is left after expansion, with one spelling for a formula inside a box."""
    text = spelled(tokens)
    if _NUMERAL.search(text):
        raise TooLarge(f"a numeral is longer than the limit of {NUMERAL_DIGITS} digits")
    if not re.search(r"\\[][()]|box|\\text|\\emph|\\checkmark|square|\\Box", text):
        return tokens
    visible = [token for token in tokens if token.text != " "]
    dropped = set(_signs_of_approval(visible))
    ends = visible[0].text + visible[-1].text
    if ends in ("\\[\\]", "\\(\\)") and text.count(visible[0].text) == 1:
        dropped |= {visible[0], visible[-1]}  # a second pair of delimiters
    return _with_plain_boxes([token for token in tokens if token not in dropped])


def _signs_of_approval(tokens: list[Token]) -> Iterator[Token]:
    """They end a row. Anywhere else, a tick is a symbol and a square is a blank to fill in."""
    for n, (before, token) in enumerate(pairwise(tokens), 2):
        ticked = token.text == "\\checkmark" and before.text not in (*"=(,_^|", "\\mid")
        ends_row = n == len(tokens) or tokens[n].text in ("\\\\", "\\end", *_GAPS, *"}$,")
        if ends_row and (ticked or (token.text in _BOXES and before.text in _GAPS)):
            yield token


def _with_plain_boxes(tokens: list[Token]) -> list[Token]:
    """Text loses its switches of size and font, and holds mathematics only between dollars."""
    done: list[Token] = []
    boxes: list[bool] = []  # for each open brace, whether it holds text
    bold = inner = False
    for token in tokens:
        text, in_text = token.text, bool(boxes) and boxes[-1]
        if text == "{":
            before = next((t.text for t in reversed(done) if t.text != " "), "")
            boxes.append(before in TEXTS or before.endswith("box") or (in_text and not inner))
        elif text == "}" and boxes:
            boxes.pop()
        if in_text and not inner and (text == "\\boldmath" or _SIZES.fullmatch(text)):
            bold |= text == "\\boldmath"
        elif in_text and text in ("$", "\\(", "\\)"):
            inner = not inner
            marks = ("$", "\\boldsymbol", "{") if inner else ("}", "$")
            done += (token._replace(text=mark) for mark in (marks if bold else "$"))
            bold &= inner
        else:  # Markdown makes some authors escape every bracket
            done.append(token._replace(text=text[1]) if text in _ESCAPED else token)
    return done
