"""`trompe tree`: grow a tree, and save it as a model."""

from pathlib import Path

from trompe.app.outputs import is_signed, names_a_folder, require_writable
from trompe.app.terminal import say
from trompe.errors import TrompeError
from trompe.files import write_file
from trompe.models.glb import GlbWriter
from trompe.models.standing import height_of
from trompe.trees.species import tree

_GENERATOR = "Grown by trompe"


def write_tree(name: str, output: str | None, *, seed: int, leaves: bool) -> None:
    model = tree(name, seed=seed, leaves=leaves)
    path = Path(output or ".")
    if output is None or names_a_folder(output):
        path /= f"{model.name}{f'-{seed}' if seed else ''}{'' if leaves else '-bare'}.glb"
    if path.suffix.lower() != ".glb":
        raise TrompeError(f"{path}: models are saved as binary glTF; end the name with .glb")
    # A tree that has been given decals since is signed as well, and is no longer just a tree.
    require_writable(path, replaces=lambda old: is_signed(old, _GENERATOR) and not is_signed(old))
    writer = GlbWriter()
    writer.document["asset"]["generator"] = _GENERATOR
    writer.add_meshes(model.meshes, model.name)
    write_file(path, writer.to_bytes())
    say(f"Wrote {path}: {height_of(model.bounds):.1f} m tall, {model.triangle_count:,} triangles.")
