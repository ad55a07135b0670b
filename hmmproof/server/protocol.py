"""The messages of the Language Server Protocol."""

from __future__ import annotations

import asyncio
from functools import partial
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path, uri_scheme

from ..symbolic.sources.files import SUFFIXES
from . import answers
from .session import Buffer, Session
from .text import Text

_LANGUAGES = {"markdown": ".md", "latex": ".tex", "tex": ".tex"}
_ACTIONS = lsp.CodeActionOptions([answers.QUICK_FIX, answers.FIX_ALL])


class _Server(LanguageServer):
    def __init__(self) -> None:
        # pygls misplaces a partial change after a form feed or U+2028, so each brings all the text.
        super().__init__("hmmproof", version("hmmproof"), lsp.TextDocumentSyncKind.Full)
        self.session = Session(self.publish)
        self.following: asyncio.Task[None] | None = None  # the loop holds only a weak reference

    def publish(self, uri: str, buffer: Buffer) -> None:
        self.text_document_publish_diagnostics(
            lsp.PublishDiagnosticsParams(uri, buffer.shown or [], buffer.version)
        )

    def take(self, uri: str) -> None:
        """Other schemes are no whole file of today: a notebook's cell, or one side of a diff."""
        document = self.workspace.get_text_document(uri)
        suffix = _LANGUAGES.get(document.language_id or "")
        if name := to_fs_path(uri):
            path = Path(name)
        elif suffix and uri_scheme(uri) == "untitled":
            path = Path(self.workspace.root_path or Path.cwd(), f"<{document.filename}>{suffix}")
        else:
            return
        kind = path.suffix.lower()
        is_document = kind != ".ipynb" and (kind in SUFFIXES or bool(suffix and not kind))
        text = Text(document.source, document.position_codec)
        self.session.change(uri, Buffer(path, text, document.version or 0, is_document))
        if not self.following or self.following.done():
            self.following = asyncio.create_task(self.session.follow())


def _changed(
    ls: _Server, params: lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams
) -> None:
    ls.take(params.text_document.uri)


def _saved(ls: _Server, _params: object) -> None:
    ls.session.look_again()


def _closed(ls: _Server, params: lsp.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.session.change(uri, None)
    ls.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))


async def _hover(ls: _Server, params: lsp.HoverParams) -> lsp.Hover | None:
    able = ls.client_capabilities.text_document
    formats = able and able.hover and able.hover.content_format
    markdown = lsp.MarkupKind.Markdown in (formats or ())
    question = partial(answers.hover, at=params.position, markdown=markdown)
    return await ls.session.answer(params.text_document.uri, question)


async def _actions(ls: _Server, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    uri = params.text_document.uri
    kinds = [getattr(kind, "value", kind) for kind in params.context.only or ()]
    found = await ls.session.answer(
        uri, partial(answers.actions, selected=params.range, kinds=kinds)
    )
    return [
        lsp.CodeAction(a.title, a.kind, a.mends, a.safe, edit=_edit(ls, uri, a.edit))
        for a in found or ()
    ]


def _edit(ls: _Server, uri: str, edit: lsp.TextEdit) -> lsp.WorkspaceEdit:
    """With its version where the editor takes one, so that it is never made in another text."""
    able = ls.client_capabilities.workspace
    if not (able and able.workspace_edit and able.workspace_edit.document_changes):
        return lsp.WorkspaceEdit({uri: [edit]})
    document = lsp.OptionalVersionedTextDocumentIdentifier(uri, ls.session.buffers[uri].version)
    return lsp.WorkspaceEdit(document_changes=[lsp.TextDocumentEdit(document, [edit])])


def serve() -> None:
    server = _Server()
    for method, handler, options in (
        (lsp.TEXT_DOCUMENT_DID_OPEN, _changed, None),
        (lsp.TEXT_DOCUMENT_DID_CHANGE, _changed, None),
        (lsp.TEXT_DOCUMENT_DID_SAVE, _saved, None),
        (lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, _saved, None),
        (lsp.TEXT_DOCUMENT_DID_CLOSE, _closed, None),
        (lsp.TEXT_DOCUMENT_HOVER, _hover, None),
        (lsp.TEXT_DOCUMENT_CODE_ACTION, _actions, _ACTIONS),
    ):
        server.feature(method, options)(handler)
    try:
        server.start_io()
    finally:
        server.session.close()
