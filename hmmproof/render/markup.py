"""HTML, SVG and MathML from parts. A plain string is always text, and never markup."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from .words import harmless


@dataclass(frozen=True)
class Markup:
    """Text that is markup already."""

    source: str


Content = Markup | str | None | Iterable["Content"]


def source(content: Content) -> str:
    if isinstance(content, Markup):
        return content.source
    if isinstance(content, str):
        return escape(harmless(content))
    return "".join(map(source, content or ()))


def tag(name: str, /, *children: Content, **attributes: str | float | None) -> Markup:
    """`tag("p.note", text, aria_label="x")` is `<p class="note" aria-label="x">text</p>`."""
    name, *classes = name.split(".")
    written = "".join(
        f' {key.replace("_", "-")}="{source(str(value))}"'
        for key, value in {"class": " ".join(classes) or None, **attributes}.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{source(children)}</{name}>")


def plain(*content: Content) -> Markup:
    """Shown only where the style sheet is missing, as in a notebook that is not trusted."""
    return tag("span.plain", content)


def drawn(picture: Content, instead: Content) -> Markup:
    """MathML or SVG. Jupyter strips those from an untrusted notebook, and leaves their letters."""
    return tag("span.drawn", tag("span", picture, hidden="hidden"), tag("span", instead))
