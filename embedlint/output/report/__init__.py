"""The formats of `embedlint report`."""
