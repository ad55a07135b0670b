"""The running text of a LaTeX document."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...limits import TooLarge
from ...syntax.definitions import DEFINER, Macro, signature, spelled
from ...syntax.tokens import Token
from ..delimiters import ENVIRONMENTS
from ..document import Formula, Heading, Item, Prose, Source, directive
from ..joining import joined
from ..project import Project
from ..prose import BREAK, Net
from . import vocabulary as known
from .expansion import Expansion, is_internal
from .input import Input
from .mathematics import RESUME, Mathematics, from_tokens
from .pseudocode import Conditions, Pseudocode, narrowed

Found = Iterator[Item | Conditions]

_OPENER = re.compile(rf"\$|\\[\[(]|\\begin\{{{ENVIRONMENTS}\}}")
_BARE_OPENER = re.compile(r"\\(equation|align|eqnarray|gather|multline|displaymath)\*?")
_ENVIRONMENT = re.compile(r"\\(begin|end)\{(.*)\}")
_CHUNK = re.compile(r"^<<.*>>=", re.MULTILINE)  # Sweave's code
_NOT_FOR_FORMULAS = re.compile(rf"@|^\\if(?!f$)|\{{{ENVIRONMENTS}\}}")
_UNPRINTED = str.maketrans("~&", "  ", "#")


def read_latex(
    source: Source, project: Project, start: int = 0, stop: int | None = None
) -> Iterator[Item]:
    return narrowed(joined(_Reader(project).file(source, start, stop)))


def definition_end(source: Source, start: int, stop: int) -> int:
    """Where the definition that starts at an offset ends, in a file of any type."""
    stream = Input(source, start, stop)
    if stream.more():
        Expansion().macros.define(stream.take().text, stream)
    return stream.end


class _Reader:
    """Holds what lasts from one file of a document into the next."""

    def __init__(self, project: Project) -> None:
        self.project, self.expansion, self.pseudocode = project, Expansion(), Pseudocode()
        self.verbatim = set(known.VERBATIM.split())
        self.groups: list[bool] = []  # for each open one, whether it holds a definition
        self.folders = [project.main.parent]  # where files are looked for, the last one first
        self.loaded: set[str] = set()
        self.in_preamble = False

    def file(self, source: Source, start: int = 0, stop: int | None = None) -> Found:
        conditionals = self.expansion.conditionals.open
        outer = len(conditionals)
        yield from _File(self, Input(source, start, stop or len(source.text))).read()
        del conditionals[outer:]


class _File:
    def __init__(self, reader: _Reader, stream: Input) -> None:
        self.reader, self.stream, self.source = reader, stream, stream.source
        self.expansion, self.macros = reader.expansion, reader.expansion.macros
        self.is_package = self.source.path.endswith((".sty", ".cls"))
        self.net = Net(self.source)
        self.interrupted: Token | None = None  # the opener of a display that prose breaks into

    def read(self) -> Found:
        while (
            self.stream.more() if self.stream.pending else self.stream.position < self.stream.stop
        ):
            try:
                if token := self.expansion.next(self.stream):
                    yield from self.token(token)
            except TooLarge as error:
                self.stream.log = None
                if not self.is_package:
                    yield self.place(self.expansion.last, str(error))

    def place(self, token: Token, problem: str | None = None) -> Formula:
        written = self.source.text[
            token.start : max(token.end, min(self.stream.end, token.end + 80))
        ]
        return Formula(self.source, token.start, written, problem=problem)

    def token(self, token: Token) -> Found:
        text = token.text
        if text == "{":
            self.begin_group()
        elif text == "}":
            yield from self.end_group(token)
        elif text[0] == "%":
            yield from directive(self.source, token.start, text.lstrip("%"))
        elif _OPENER.fullmatch(text) or text == RESUME:
            yield from self.mathematics(token)
        elif text[0] == "\\":
            yield from self.command(token)
        elif chunk := self.source.path.lower().endswith(".rnw") and self.chunk(token):
            yield from self.words(Token(text[: chunk - 1], token.start, token.start + chunk - 1))
        else:
            yield from self.words(token)

    def chunk(self, token: Token) -> int:
        """Passes over code that starts in a run of text. Gives its place there, from 1."""
        match = _CHUNK.search(self.source.text, token.start, token.end + 500)
        if not match or match.start() >= token.end or self.stream.pending:
            return 0
        self.stream.position = match.end()
        self.stream.skip_past("\n@")
        return match.start() - token.start + 1

    def words(self, token: Token, printed: str | None = None) -> Found:
        if not (self.is_package or self.reader.in_preamble):
            if self.source.holds(token):
                yield from self.net.scan(token.start, token.end)
            yield Prose(token.text.translate(_UNPRINTED) if printed is None else printed)

    def mathematics(self, opener: Token) -> Found:
        stream = self.stream
        if opener.text == "$" and stream.more() and stream.pending[-1].text == "$":
            opener = Token("$$", opener.start, stream.take().end)
        formula = Mathematics(
            self.interrupted if opener.text == RESUME and self.interrupted else opener
        )
        if opener.text.startswith("\\begin"):
            formula.tokens.append(opener)
        for item in formula.read(stream, self.expansion):
            yield from () if self.is_package else [item]
        if formula.interrupted:
            self.interrupted = formula.opener
        self.net.floor = stream.end

    def command(self, token: Token) -> Found:
        name, stream = token.text, self.stream
        if environment := _ENVIRONMENT.fullmatch(name):
            yield from (self.begin if environment[1] == "begin" else self.end)(
                environment[2], token
            )
        elif DEFINER.fullmatch(name) or name == "\\global":
            yield from self.definition(token)
        elif name in known.RANKS:
            stream.accept("*")
            stream.optional()
            title = stream.argument()
            words = (t.text for t in self.macros.expand(title) if t.text[0] not in "\\{}$")
            yield Heading("".join(words).strip(), known.RANKS.index(name))
            stream.push([*title, token._replace(text="\\par")])
        elif name in known.LOADS or known.INCLUDES.fullmatch(name) or known.IMPORTS.fullmatch(name):
            yield from self.load(token) if name in known.LOADS else self.include(token)
        elif name == "\\endinput":  # its line is still read
            stream.stop = (
                self.source.text.find("\n", stream.position - 1, stream.stop) + 1 or stream.stop
            )
        elif known.INLINE_CODE.fullmatch(name):
            self.code(name)
        elif known.HIDES_ENVIRONMENT.fullmatch(name):
            self.reader.verbatim.add(spelled(stream.argument()))
        elif name in ("\\includecomment", "\\includeversion"):
            self.reader.verbatim.discard(spelled(stream.argument()))
        elif _BARE_OPENER.fullmatch(name):
            stream.push([token._replace(text=f"\\begin{{{name[1:]}}}")])
        elif name in known.COMMANDS:
            self.expansion.expand(known.COMMANDS[name], token, stream)
        elif not self.is_package and self.reader.pseudocode.obey(token, stream):
            yield from (BREAK, self.reader.pseudocode.conditions)
        else:
            yield from self.words(token, known.PRINTED.get(name, ""))

    def begin(self, name: str, token: Token) -> Found:
        reader = self.reader
        yield BREAK
        if name == "document":
            reader.in_preamble = False
        elif name.rstrip("*") in reader.verbatim:
            place = self.place(token, f"{token.text} is never closed")
            yield from () if self.stream.skip_past(f"\\end{{{name}}}") else [place]
            self.net.floor = self.stream.end
        else:
            self.begin_group()
            reader.pseudocode.braced &= name != "algorithmic"
            self.expansion.expand(
                Macro((), signature(known.SETTINGS.get(name, "")) or ()), token, self.stream
            )

    def end(self, name: str, token: Token) -> Found:
        yield BREAK
        if name == "document":
            self.stream.pending, self.stream.position = [], self.stream.stop
            return
        yield from self.end_group(token)
        if name.startswith(("algorithm", "procedure", "function")):
            self.reader.pseudocode = Pseudocode()
            yield Conditions(())

    def begin_group(self) -> None:
        self.macros.begin_group()
        self.reader.groups.append(False)

    def end_group(self, token: Token) -> Found:
        self.macros.end_group()
        if self.reader.groups and self.reader.groups.pop():
            yield self.instruction([token._replace(text="\\endgroup")])

    def instruction(self, tokens: list[Token]) -> Formula:
        """Macros in formulas are expanded later, so definitions and their groups are handed on."""
        return replace(from_tokens(self.source, tokens), standalone=False)

    def definition(self, token: Token) -> Found:
        stream, groups = self.stream, self.reader.groups
        tokens = stream.log = [token]
        if everywhere := token.text == "\\global":
            stream.log = None
            if not (following := self.expansion.next(stream)) or not DEFINER.fullmatch(
                following.text
            ):
                stream.push([following] if following else [])
                return
            tokens = stream.log = [token, following]
        defined = self.macros.define(tokens[-1].text, stream, everywhere=everywhere)
        stream.log, self.net.floor = None, stream.end
        for name, macro in defined.items():
            if name.startswith("\\begin") and {"\\comment", "\\verbatim"} & set(macro.body):
                self.reader.verbatim.add(name[len("\\begin{") : -1])
                self.macros.assign(name, Macro(("\\@unread",)))
        # A class restyles standard commands by means that would only make them unreadable here.
        restyles = self.is_package and any(map(is_internal, defined.values()))
        if not (restyles or any(map(_NOT_FOR_FORMULAS.search, defined))):
            if groups and not groups[-1]:
                groups[-1] = True
                yield self.instruction([token._replace(text="\\begingroup")])
            yield self.instruction(tokens)

    def code(self, command: str) -> None:
        stream = self.stream
        closer = stream.character()
        closer = stream.character() if closer == "*" else closer
        if closer == "[":
            stream.skip_past("]", within_line=True)
            closer = stream.character() if command != "\\path" else ""  # TikZ has a \path too
        if command.startswith("\\mint"):
            stream.skip_past("}", within_line=True)
            closer = stream.character()
        if closer.strip() and (closer == "{" or command != "\\path"):
            stream.skip_past("}" if closer == "{" else closer, within_line=True)
        self.net.floor = stream.end

    def paths(self, name: str, suffix: str) -> list[Path]:
        folders = [*reversed(self.reader.folders), Path(self.source.path).parent]
        names = [name] if name.endswith(suffix) else [name + suffix, name]
        return [folder / file for folder in folders for file in names]

    def load(self, token: Token) -> Found:
        """Most packages and classes are TeX's own, so one that is absent is not reported."""
        reader, suffix = self.reader, known.LOADS[token.text]
        self.stream.optional()
        reader.in_preamble |= token.text == "\\documentclass"
        for name in self.expansion.text(self.stream.argument()).split(","):
            if (file := name.strip() + suffix) not in reader.loaded:
                reader.loaded.add(file)
                yield from reader.project.follow(None, self.paths(file, suffix), reader.file)

    def include(self, token: Token) -> Found:
        stream, reader, folder = self.stream, self.reader, self.reader.folders[-1]
        stream.accept("*")
        stream.optional()
        if imports := known.IMPORTS.fullmatch(token.text):
            folder = (folder if imports[1] else reader.folders[0]) / self.expansion.text(
                stream.argument()
            )
        written = stream.argument() if stream.peek() == "{" else self.bare_name()
        name = self.expansion.text(written)
        if token.text.startswith("\\subfile"):
            folder, name = (folder / name).parent, Path(name).name
        reader.folders.append(folder)
        command = None if self.is_package else self.place(token)
        yield from reader.project.follow(command, self.paths(name, ".tex"), reader.file)
        reader.folders.pop()

    def bare_name(self) -> list[Token]:
        stream, name = self.stream, []
        while stream.more() and re.fullmatch(r"[\w./-]", stream.pending[-1].text):
            name.append(stream.take())
        return name
