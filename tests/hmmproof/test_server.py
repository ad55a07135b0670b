"""`hmmproof server`, driven by a real client. The tests share one process, as documents do."""

import asyncio
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import pytest_lsp
from click.testing import CliRunner
from documents import FORWARD, TRANSPOSED
from lsprotocol import types as lsp
from markdown_it import MarkdownIt

import hmmproof
from hmmproof.cli import main

pytestmark = pytest.mark.asyncio(loop_scope="module")

COMMAND = [sys.executable, "-m", "hmmproof", "server"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(hmmproof.__file__).parents[1])}
DEFINED = "$a_{ij} = P(q_{t+1} = j \\mid q_t = i)$\n\n"
GOOD, BAD = f"$${FORWARD}$$", f"$${TRANSPOSED}$$"
WIDE = "前向😀𝛼é\f\u2028 "  # the last two end no line
ERROR, WARNING, INFORMATION, HINT = lsp.DiagnosticSeverity


@pytest_lsp.fixture(
    config=pytest_lsp.ClientServerConfig([*COMMAND, "--stdio"], server_env=ENVIRONMENT),
    scope="module",
    loop_scope="module",
)
async def client(lsp_client: pytest_lsp.LanguageClient):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(lsp.InitializeParams(capabilities))
    yield
    await lsp_client.shutdown_session()


class Buffer:
    """A document in the editor, which counts in UTF-16."""

    def __init__(self, client, uri, text, language="markdown"):
        self.client, self.uri, self.text, self.version = client, uri, text, 1
        self.id = lsp.TextDocumentIdentifier(uri)
        item = lsp.TextDocumentItem(uri, language, 1, text)
        client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))

    def type(self, text):
        self.text, self.version = text, self.version + 1
        self.client.diagnostics.pop(self.uri, None)
        self.client.text_document_did_change(
            lsp.DidChangeTextDocumentParams(
                lsp.VersionedTextDocumentIdentifier(self.version, self.uri),
                [lsp.TextDocumentContentChangeWholeDocument(text)],
            )
        )

    def close(self):
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(self.id))

    async def diagnostics(self):
        """The next ones that are published."""
        async with asyncio.timeout(120):
            while self.uri not in self.client.diagnostics:
                await asyncio.sleep(0.005)
        return list(self.client.diagnostics.pop(self.uri))

    async def codes(self):
        return [each.code for each in await self.diagnostics()]

    def at(self, part):
        *above, before = re.split(r"\r\n|\r|\n", self.text[: self.text.index(part)])
        return lsp.Position(len(above), len(before.encode("utf-16-le")) // 2)

    def offset(self, position):
        lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", self.text)
        before = lines[position.line].encode("utf-16-le")[: 2 * position.character]
        return len("".join(lines[: position.line]) + before.decode("utf-16-le"))

    def marked(self, ranged):
        return self.text[self.offset(ranged.range.start) : self.offset(ranged.range.end)]

    async def hover(self, part):
        return await self.client.text_document_hover_async(lsp.HoverParams(self.id, self.at(part)))

    async def actions(self, part, only=None):
        selected, context = lsp.Range(self.at(part), self.at(part)), lsp.CodeActionContext([], only)
        params = lsp.CodeActionParams(self.id, selected, context)
        return await self.client.text_document_code_action_async(params)

    def after(self, action):
        (change,) = action.edit.document_changes
        assert change.text_document.version == self.version
        (edit,) = change.edits
        start, end = self.offset(edit.range.start), self.offset(edit.range.end)
        return self.text[:start] + edit.new_text + self.text[end:]


@pytest.fixture
def edit(client, tmp_path):
    """Opens a file of an empty project."""
    (tmp_path / "pyproject.toml").touch()
    opened = []

    def edit(text, name="my notes 笔记.md", language="markdown"):
        opened.append(Buffer(client, (tmp_path / name).as_uri(), text, language))
        return opened[-1]

    yield edit
    for buffer in opened:
        buffer.close()


async def test_diagnostics_follow_the_typing_and_go_with_the_document(edit):
    notes = edit(DEFINED + BAD)
    (false,) = await notes.diagnostics()
    assert (false.severity, false.code, false.source) == (ERROR, "refuted", "hmmproof")
    assert false.message == "the two sides are not equal\nfix: write a_{ij} for a_{ji}"
    notes.type(DEFINED + GOOD)
    assert await notes.diagnostics() == []
    notes.type(DEFINED + GOOD + "\n\n$$P(O) = \\lik$$")
    (unread,) = await notes.diagnostics()
    assert (unread.severity, unread.code) == (WARNING, "unknown-macro")
    assert notes.marked(unread) == "\\lik"
    notes.close()
    assert await notes.diagnostics() == []


async def test_after_fast_typing_the_last_text_has_the_last_word(edit):
    notes = edit("")
    for end in range(0, len(BAD), 5):
        notes.type(DEFINED + BAD[:end] + "$$")
    notes.type(DEFINED + "\n" + BAD)
    assert "refuted" in (await notes.hover("a_{ji}")).contents.value
    while [notes.marked(each) for each in await notes.diagnostics()] != ["a_{ji}"]:
        pass  # one for an earlier text was on its way
    await notes.hover("a_{ji}")
    assert notes.uri not in notes.client.diagnostics


@pytest.mark.parametrize(
    ("name", "start", "newline"),
    [
        ("a.md", DEFINED, "\n"),
        ("a.tex", DEFINED, "\r\n"),
        ("a.md", DEFINED, "\r"),
        ("a.md", "\ufeff", ""),
    ],
)
async def test_places_are_right_beside_chinese_and_emoji(edit, name, start, newline):
    text = f"{start}{WIDE}{BAD} {WIDE}{DEFINED}".replace("\n", newline)
    notes = edit(text, name)
    assert [notes.marked(each) for each in await notes.diagnostics()] == ["a_{ji}"]
    assert notes.marked(await notes.hover("\\alpha_{t+1}")) == TRANSPOSED
    assert await notes.hover(" $$") is None
    assert [notes.after(action) for action in await notes.actions("a_{ji}")] == [
        text.replace("a_{ji}", "a_{ij}")
    ] * 2


async def test_columns_are_in_bytes_for_an_editor_that_counts_those(tmp_path):
    client = await pytest_lsp.ClientServerConfig(COMMAND, server_env=ENVIRONMENT).start()
    general = lsp.GeneralClientCapabilities(position_encodings=["utf-8"])
    await client.initialize_session(lsp.InitializeParams(lsp.ClientCapabilities(general=general)))
    notes = Buffer(client, (tmp_path / "a.md").as_uri(), WIDE + BAD)
    (false,) = await notes.diagnostics()
    start, end = false.range.start, false.range.end
    assert notes.text.encode()[start.character : end.character] == b"a_{ji}"
    hover = await client.text_document_hover_async(lsp.HoverParams(notes.id, start))
    assert hover.contents.kind == "plaintext"
    params = lsp.CodeActionParams(notes.id, false.range, lsp.CodeActionContext([false]))
    (action,) = await client.text_document_code_action_async(params)
    assert [change.new_text for change in action.edit.changes[notes.uri]] == ["ij"]
    await client.shutdown_session()
    await client.stop()


async def test_a_hover_gives_the_reading_and_the_reason_of_its_own_step(edit):
    notes = edit("$$P(o_1) = \\sum_i P(o_1, q_1 = i)\n= P(o_1, q_1 = 1)$$\n\nWords.")
    first, second = [(await notes.hover(part)).contents.value for part in ("P(o_1)", "q_1 = 1")]
    assert first == (await notes.hover("q_1 = i")).contents.value
    assert "\nproved: " in first
    assert "read as: P(o_1)  =  Σ_i P(o_1, q_1=i)\nbecause: sum rule" in first
    assert re.search(r"\nrefuted: .*\ncounterexample:\n.*\n  right ", second, re.DOTALL)
    assert await notes.hover("Words") is None


async def test_a_hover_keeps_the_documents_text_as_text(edit):
    mark = "<!-- hmmproof: expect-fail ```` [a](b) <img src=x> \x1b -->"
    notes = edit(f"{mark}\n{BAD}")
    assert await notes.diagnostics() == []
    (block,) = MarkdownIt().parse((await notes.hover("a_{ji}")).contents.value)
    assert block.type == "fence"
    assert "```` [a](b) <img src=x> \\x1b" in block.content


async def test_the_safe_fixes_are_those_that_the_command_writes(edit, tmp_path):
    other = "\n\n$$\\beta_t(i) = \\sum_j a_{ij} b_j(o_t) \\beta_{t+1}(j)$$\n\n$$\\beta_T(i) = 2$$"
    saved = tmp_path / "saved.md"
    saved.write_text(DEFINED + BAD + other)
    notes = edit(saved.read_text())
    CliRunner().invoke(main, ["check", "--fix", str(saved)])
    (whole,) = await notes.actions("$a_", only=["source.fixAll"])
    assert notes.after(whole) == saved.read_text() != notes.text
    (one,) = await notes.actions("a_{ji}", only=["quickfix"])
    assert (one.title, one.is_preferred) == ("write a_{ij} for a_{ji}", True)
    assert notes.after(one) == DEFINED + GOOD + other
    assert list(one.diagnostics) == (await notes.diagnostics())[:1]
    assert not await notes.actions("$a_")


async def test_a_fix_that_may_not_be_meant_is_offered_but_never_preferred(edit):
    notes = edit(BAD)  # nothing says that the rows are "from"
    (doubtful,) = await notes.actions("a_{ji}")
    assert (doubtful.is_preferred, notes.after(doubtful)) == (False, GOOD)
    assert not await notes.actions("a_{ji}", only=["source.fixAll"])


async def test_a_chapter_follows_its_main_file_saved_or_not(edit, tmp_path):
    def book(macro):
        return (
            f"\\newcommand{{\\move}}{{{macro}}}\n\\begin{{document}}\\input{{one}}\\end{{document}}"
        )

    (tmp_path / "pyproject.toml").write_text('[tool.hmmproof]\nmain = "book.tex"')
    (tmp_path / "book.tex").write_text(book("a_{ij}"))
    chapter = edit(DEFINED + GOOD.replace("a_{ij}", "\\move"), "one.tex", "latex")
    assert await chapter.codes() == []
    unsaved = edit(book("a_{ji}"), "book.tex", "latex")
    assert (await chapter.codes(), await unsaved.codes()) == (["refuted"], [])
    unsaved.close()
    assert await chapter.codes() == []
    (tmp_path / "book.tex").write_text(book("a_{ji}"))  # and the editor says nothing
    assert await chapter.codes() == ["refuted"]


async def test_the_settings_and_the_baseline_are_obeyed_as_they_change(edit, client, tmp_path):
    async def severities_with(settings):
        (tmp_path / "pyproject.toml").write_text(f"[tool.hmmproof]\n{settings}")
        client.text_document_did_save(lsp.DidSaveTextDocumentParams(notes.id))
        return [each.severity for each in await notes.diagnostics()]

    (tmp_path / "a.md").write_text(f"{BAD}\n\n$$P(O) = \\lik$$")
    notes = edit((tmp_path / "a.md").read_text(), "a.md")
    assert await notes.codes() == ["refuted", "unknown-macro"]
    assert await severities_with("allow-unchecked = true") == [ERROR, INFORMATION]
    assert await severities_with("no such = thing") == [ERROR]
    assert await severities_with('exclude = ["a.md"]') == []
    CliRunner().invoke(main, ["check", "--write-baseline", str(tmp_path / "a.md")])
    assert await severities_with("") == [HINT, HINT]
    notes.type(f"\n\n{notes.text}\n\n$$\\beta_T(i) = 2$$")
    assert [each.severity for each in await notes.diagnostics()] == [ERROR, HINT, HINT]


async def test_a_bad_declaration_is_an_error_on_its_line(edit):
    notes = edit(f"{GOOD}\n\n<!-- hmmproof: colour=red -->\n")
    (error,) = await notes.diagnostics()
    assert (error.severity, notes.marked(error)) == (ERROR, "<!-- hmmproof: colour=red -->")


async def test_only_whole_documents_are_checked(edit, client):
    others = [edit(BAD, "a.py", "python"), edit(BAD, "a.ipynb", "json")]
    others.append(Buffer(client, "git:/a.md?ref=HEAD", BAD))
    untitled = Buffer(client, "untitled:Untitled-1", BAD)
    assert await untitled.codes() == ["refuted"]
    untitled.close()
    assert [await other.hover("a_{ji}") for other in others] == [None] * 3
    assert not client.diagnostics.keys() & {other.uri for other in others}


async def test_it_ends_quietly_when_the_editor_goes():
    ended = subprocess.run(COMMAND, input=b"", capture_output=True, env=ENVIRONMENT, timeout=120)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, b"", b"")
