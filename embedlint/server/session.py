"""The open buffers, and which of their checks are out of date."""

import os
from dataclasses import replace
from urllib.parse import quote

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from embedlint.server.checked import Checked
from embedlint.server.document import Document

_SUFFIX_BY_LANGUAGE = {"python": ".py", "json": ".json", "jsonc": ".json", "pbtxt": ".pbtxt", "textproto": ".pbtxt"}


class Session:
    def __init__(self) -> None:
        self.documents: dict[str, Document] = {}  # by URI, as are the others
        self.checks: dict[str, Checked] = {}
        self.stale: set[str] = set()

    def open(self, item: types.TextDocumentItem, codec: PositionCodec, root: str | None) -> None:
        self._put(Document(item.uri, _path_of(item, root), item.text, codec, item.version))

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self.documents.get(params.text_document.uri):
            for change in params.content_changes:
                document = document.changed(change)
            self._put(replace(document, version=params.text_document.version))

    def close(self, uri: str) -> None:
        if document := self.documents.pop(uri, None):
            self.checks.pop(uri, None)
            self.stale.discard(uri)
            self._outdate_readers_of(document.path)

    def look_at_disk(self) -> None:
        self.stale.update(uri for uri, checked in self.checks.items() if checked.disk.has_changed())

    def check_stale(self) -> list[Checked]:
        stale, self.stale = sorted(self.stale), set()
        by_path = {document.path: document for document in self.documents.values()}
        for uri in stale:
            self.checks.pop(uri, None)  # so that a large model is not held twice
            self.checks[uri] = Checked(self.documents[uri], by_path)
        return [self.checks[uri] for uri in stale]

    def _put(self, document: Document) -> None:
        self.documents[document.uri] = document
        self.stale.add(document.uri)
        self._outdate_readers_of(document.path)

    def _outdate_readers_of(self, path: str) -> None:
        self.stale.update(uri for uri, checked in self.checks.items() if path in checked.disk.seen)


def _path_of(item: types.TextDocumentItem, root: str | None) -> str:
    """A buffer with no file stands in the workspace's root, and so takes its settings."""
    path = to_fs_path(item.uri)
    if not path or os.path.isdir(path):
        name = quote(item.uri, safe="") + _SUFFIX_BY_LANGUAGE.get(item.language_id, ".yaml")
        path = os.path.join(root or "", name)
    return os.path.abspath(path)
