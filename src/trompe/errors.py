"""The one exception that users need to catch."""


class TrompeError(Exception):
    """A fault that the user can mend. One line: the file or argument, the cause and the way out."""


def printable(text: str) -> str:
    """Names of files, and names in them, may hold line breaks and terminal codes. Those are spelt out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
