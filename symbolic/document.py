"""Gathers a document's items, and works out what its letters and names mean."""

from __future__ import annotations

import re
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from .notation import subjects
from .notation.declarations import BadDeclaration, Declarations
from .notation.infer import infer
from .notation.letters import Letters, family
from .notation.names import Names
from .reading.passage import Passage, Section
from .sources import files
from .sources.document import Directive, Formula, Heading, Item, Source, Unreadable
from .syntax.layout import Layout
from .syntax.macros import Macros
from .syntax.nodes import Node, descend, spelling
from .terms import Sort
from .verdicts.marks import Marks

_SUBJECT = re.compile(
    r"markov|HMM|viterbi|baum|马尔[可科]夫|馬[爾可]|マルコフ|마르코프|마코프", re.IGNORECASE
)
_RECURSION = re.compile(r"\\(alpha|beta|gamma|xi)_([tT1]|\{[tT][+-]1\})\([ij]\b")


class Document:
    def __init__(self, declarations: Declarations) -> None:
        self.declarations = deepcopy(declarations)
        self.layout = Layout(Macros())
        self.marks = Marks()
        self.headings = [""]  # of each section
        self.judged: dict[Formula, int] = {}  # the formulas that get verdicts, numbered in order
        self.sources: dict[Source, None] = {}
        for latex in declarations.latex:
            self._declare(latex)

    def take(self, items: Iterable[Item], *, judged: bool = True) -> None:
        for item in items:
            if isinstance(item, Heading):
                self.headings.append(item.title)
            elif isinstance(item, Formula):
                self.layout.add(item, len(self.headings) - 1)
                if judged:
                    self.sources[item.source] = None
                    self.judged[item] = len(self.judged)
                    self.marks.saw(item)
            elif isinstance(item, Directive) and not (self.marks if judged else Marks()).take(item):
                self._obey(item)

    def passages(self, *, on_topic: bool) -> tuple[list[Passage], Names]:
        """`on_topic`: the formulas are about an HMM even if nothing in them shows it."""
        chains = self.layout.chains
        subject = subjects.find(member for chain in chains for member in chain.members)
        for chain in chains:
            chain.members = list(map(subject.dropped, chain.members))
        letters = infer(chains, self.declarations.letters)
        written = (spelling(member.nodes) for chain in chains for member in chain.members)
        said = any(_SUBJECT.search(source.text) for source in self.sources)
        shown = bool(letters.chains) or said or any(map(_RECURSION.search, written))
        names = Names(letters, subject, on_topic=on_topic or shown)
        hiding = {
            chain.section
            for chain in chains
            for member in chain.members
            for node in descend(member.nodes)
            if _shows_hidden_states(node, letters)
        }
        sections = [Section(title, n in hiding) for n, title in enumerate(self.headings)]
        return [Passage(c, n, names, sections[c.section]) for n, c in enumerate(chains)], names

    def _declare(self, latex: str) -> None:
        """Takes one formula, or the text of a macro file."""
        source, refused = Source("", latex), len(self.layout.refused)
        for item in files.read(".tex", latex) if "\n" in latex else [Formula(source, 0, latex)]:
            if isinstance(item, Formula) and not item.problem:
                self.layout.add(replace(item, source=source, standalone=False), 0)
        for _, reason in self.layout.refused[refused:]:
            raise Unreadable(f"a declaration cannot be read: {reason}")

    def _obey(self, directive: Directive) -> None:
        try:
            if directive.text.startswith(("\\", "let ")):
                self._declare(" ".join(directive.text.removeprefix("let ").split()).strip("$"))
                return
            self.declarations.add_settings(directive.text)
            for name in self.declarations.letters.pop("macros", []):
                self._declare(_macro_file(Path(directive.source.path), name) + "\n")
        except (BadDeclaration, Unreadable) as error:
            raise Unreadable(f"{directive.source.describe(directive.start)}: {error}") from None


def _shows_hidden_states(node: Node, letters: Letters) -> bool:
    hidden = letters.chain(node) is Sort.STATE and family(node.text) not in letters.doubtful
    return bool(hidden and node.sub) or node.text in ("\\alpha", "\\beta")


def _macro_file(document: Path, name: str) -> str:
    path = document.parent / name
    try:
        if not path.resolve().is_relative_to(files.project_root(document)):
            raise Unreadable("is outside the project's folder")
        return files.load(path)
    except (Unreadable, ValueError, RuntimeError) as error:
        raise Unreadable(f"{name}: {error}") from None
