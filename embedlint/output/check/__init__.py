"""The formats of `embedlint check`."""
