"""The one exception that users are meant to see."""


class EmbedlintError(Exception):
    """The job could not be done. The text says why in a user's words; the command prints it and exits 2."""
