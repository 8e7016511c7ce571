"""`editor` is a real client, which talks to `embedlint server` over its standard streams."""

import asyncio
import sys
import textwrap

import pytest_asyncio
from lsprotocol import types
from pytest_lsp import client_capabilities, make_test_lsp_client

PATIENCE_SECONDS = 30


class Editor:
    """Files are named relative to the workspace, or by a URI."""

    def __init__(self, folder):
        self.folder = folder
        self.client = make_test_lsp_client()
        self.texts = {}
        self.version = 0
        self.published = []
        self.registrations = []
        self.hint_refreshes = 0
        features = self.client.protocol.fm.features
        record = features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS]
        features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = lambda params: (
            self.published.append(params),
            record(params),
        )
        features[types.CLIENT_REGISTER_CAPABILITY] = lambda params: self.registrations.extend(params.registrations)
        features[types.WORKSPACE_INLAY_HINT_REFRESH] = self._count_refresh

    def _count_refresh(self, _):
        self.hint_refreshes += 1

    async def start(self, capabilities):
        await self.client.start_io(sys.executable, "-m", "embedlint", "server", "--stdio", cwd=self.folder)
        await self.client.initialize_session(types.InitializeParams(capabilities, root_uri=self.folder.as_uri()))

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def id(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    async def open(self, text, name="m.yaml", language="yaml"):
        self.texts[name] = text = textwrap.dedent(text).lstrip("\n") if text.startswith("\n") else text
        self.version += 1
        item = types.TextDocumentItem(self.uri(name), language, self.version, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return await self.diagnostics(name)

    def send(self, changes, name="m.yaml"):
        self.version += 1
        document = types.VersionedTextDocumentIdentifier(self.version, self.uri(name))
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    async def replace(self, old, new, name="m.yaml"):
        return await self.edit([types.TextEdit(self.range(old, name), new)], name)

    async def edit(self, edits, name="m.yaml"):
        last_first = sorted(edits, key=lambda edit: (edit.range.start.line, edit.range.start.character), reverse=True)
        for edit in last_first:
            start, end = (self._offset(name, position) for position in (edit.range.start, edit.range.end))
            self.texts[name] = self.texts[name][:start] + edit.new_text + self.texts[name][end:]
        self.send([types.TextDocumentContentChangePartial(edit.range, edit.new_text) for edit in last_first], name)
        return await self.diagnostics(name)

    def close(self, name="m.yaml"):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.id(name)))

    async def diagnostics(self, name="m.yaml"):
        """Those of the last text sent."""
        uri, version = self.uri(name), self.version
        await self.until(lambda: any((each.uri, each.version) == (uri, version) for each in self.published))
        return self.shown(name)

    def shown(self, name="m.yaml"):
        return list(self.client.diagnostics.get(self.uri(name), ()))

    def rules(self, name="m.yaml"):
        return [diagnostic.code for diagnostic in self.shown(name)]

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not condition():
                await asyncio.sleep(0.002)

    async def hover(self, word, name="m.yaml"):
        params = types.HoverParams(self.id(name), self.range(word, name).start)
        hover = await self.client.text_document_hover_async(params)
        return hover and hover.contents.value

    async def hints(self, name="m.yaml"):
        everything = types.Range(types.Position(0, 0), types.Position(10**6, 0))
        return await self.client.text_document_inlay_hint_async(types.InlayHintParams(self.id(name), everything))

    async def actions(self, word, name="m.yaml", only=None):
        params = types.CodeActionParams(self.id(name), self.range(word, name), types.CodeActionContext([], only))
        return {action.title: action for action in await self.client.text_document_code_action_async(params)}

    async def apply(self, action, name="m.yaml"):
        [change] = action.edit.document_changes
        assert change.text_document.uri == self.uri(name)
        return await self.edit(change.edits, name)

    def range(self, word, name="m.yaml"):
        start = self.texts[name].index(word)
        return types.Range(self.position(start, name), self.position(start + len(word), name))

    def position(self, offset, name="m.yaml"):
        """In UTF-16 units, worked out with none of the server's code."""
        lines = self.texts[name][:offset].replace("\r\n", "\n").replace("\r", "\n").split("\n")
        return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le", "surrogatepass")) // 2)

    def _offset(self, name, position):
        return next(at for at in range(len(self.texts[name]), -1, -1) if self.position(at, name) == position)


def full_capabilities():
    capabilities = client_capabilities("neovim@v0.11.0")
    capabilities.general.position_encodings = ["utf-16"]
    capabilities.workspace.workspace_edit.document_changes = True
    capabilities.workspace.did_change_watched_files.dynamic_registration = True
    return capabilities


@pytest_asyncio.fixture
async def editor(project, request):
    """Parametrize it with other client capabilities."""
    editor = Editor(project.folder)
    await editor.start(getattr(request, "param", None) or full_capabilities())
    yield editor
    await editor.client.shutdown_session()
    await editor.client.stop()
    assert not editor.client.messages  # pygls shows an exception as a message
