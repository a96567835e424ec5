"""A static site that shows a forest of one impostor."""

import html
from collections.abc import Iterable
from pathlib import Path
from string import Template

from trompe.errors import TrompeError, printable
from trompe.files import refuse_to_overwrite, write_file
from trompe.hosts.three import dependency
from trompe.hosts.three.padding import padded
from trompe.hosts.three.slimming import slimmed
from trompe.impostors.file import encode_impostor
from trompe.impostors.impostor import Impostor
from trompe.models.glb import GlbWriter
from trompe.models.model import Model

RUNTIME = Path(__file__).parent / "runtime"
PAGE = Path(__file__).parent / "page"
# Fixed, so that no name of the user's has to survive a URL.
INDEX, IMPOSTOR, MODEL = "index.html", "impostor.glb", "model.glb"
SIGNATURE = b'<meta name="generator" content="trompe">'
# In the impostor's radii: how far the corners of a model's box may be from those of the one that was baked.
MISFIT = 0.1


def export_site(
    impostor: Impostor, folder: Path, *, model: Model | None = None, cdn: bool = False
) -> list[Path]:
    """Write the site, and return its files. Nothing is written until all of it is ready.

    model: drawn in the impostor's place near the camera.
    cdn: the page gets three.js from a CDN, and npm is not needed.
    """
    files = {IMPOSTOR: encode_impostor(slimmed(impostor))}
    if model is not None:
        _refuse_other_model(impostor, model)
        writer = GlbWriter()
        writer.add_model(padded(model))
        files[MODEL] = writer.to_bytes()
    if not cdn:
        files |= {f"three/{name}": data for name, data in dependency.three_files().items()}
    sources = _copies(RUNTIME, "trompe") | _copies(PAGE, "page")
    files |= sources
    # Last, so that a first export that is cut short leaves no page.
    files[INDEX] = _index(impostor.name, sources, has_model=model is not None, cdn=cdn)

    contents = {folder / name: data for name, data in files.items()}
    for path in contents:
        refuse_to_overwrite(path, [*impostor.sources, *(model.sources if model else ())])
    _refuse_foreign_files(folder, contents)
    for path, data in contents.items():
        write_file(path, data)
    return list(contents)


def _index(name: str, sources: Iterable[str], *, has_model: bool, cdn: bool) -> bytes:
    three = dependency.CDN if cdn else "./three/"
    # Naming every module at the start spares a round trip for each level of imports.
    modules = [f"{three}{file}" for file in dependency.FILES if file.startswith("build/")]
    modules += [file for file in sources if file.endswith(".js")]
    page = Template((PAGE / INDEX).read_text("utf-8")).substitute(
        title=html.escape(printable(name) or "Impostor"),
        three=three,
        preloads="\n    ".join(f'<link rel="modulepreload" href="{module}">' for module in modules),
        impostor=IMPOSTOR,
        model=MODEL if has_model else "",
    )
    return page.encode()


def _copies(source: Path, name: str) -> dict[str, bytes]:
    return {
        f"{name}/{file.relative_to(source).as_posix()}": file.read_bytes()
        for file in sorted(source.rglob("*"))
        if file.suffix in (".js", ".ts", ".json", ".css")
    }


def _refuse_foreign_files(folder: Path, contents: dict[Path, bytes]) -> None:
    """Only an earlier export may be replaced."""
    present = {path: path.read_bytes() for path in contents if path.is_file()}
    if SIGNATURE in present.get(folder / INDEX, b""):
        return
    for path, data in present.items():
        if data != contents[path]:
            raise TrompeError(f"{path}: export would replace this file of yours; choose another folder")


def _refuse_other_model(impostor: Impostor, model: Model) -> None:
    if abs(model.bounds - impostor.bounds).max() > MISFIT * impostor.radius:
        raise TrompeError(
            f"{printable(model.name)}: this model does not stand where the impostor does; "
            "give the one that was baked, with the same --up and --scale"
        )
