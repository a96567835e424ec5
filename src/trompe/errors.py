"""The one exception that users need to catch."""


class TrompeError(Exception):
    """A fault that the user can mend. One line: the file or argument, the cause and the way out."""
