"""Reading the models that commands are given."""

from pathlib import Path

from trompe.errors import TrompeError
from trompe.impostors.file import is_impostor_file


def refuse_impostor(path: Path) -> None:
    """An impostor's file is valid glTF too, so it would load without complaint, as a few crossed cards."""
    if is_impostor_file(path):
        raise TrompeError(f"{path}: this is already an impostor; name the model that it was baked from")
