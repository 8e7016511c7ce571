"""The language server: `embedlint.check` on an editor's buffers."""
