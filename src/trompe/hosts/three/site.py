"""A static site that shows a forest of one impostor."""

import html
from collections.abc import Iterable
from pathlib import Path
from string import Template

from trompe.errors import TrompeError, printable
from trompe.hosts.folder import write_folder
from trompe.hosts.three import dependency
from trompe.hosts.three.downloads import encode_near_model
from trompe.impostors.impostor import Impostor, encode_impostor
from trompe.models.model import Model

PAGE = Path(__file__).parent / "page"
# A package that npm can install. Its module is generated from js/ in the repository.
RUNTIME = Path(__file__).parent / "runtime"
RUNTIME_MODULE = RUNTIME / "trompe.js"
# Fixed, so that no name of the user's has to survive a URL.
INDEX, IMPOSTOR, MODEL = "index.html", "impostor.glb", "model.glb"
# In the impostor's radii: how far the corners of a model's box may be from those of the one that was baked.
MISFIT = 0.1


def export_site(
    impostor: Impostor, folder: Path, *, model: Model | None = None, cdn: bool = False
) -> list[Path]:
    """Write the site, and return its files. Nothing is written until all of it is ready.

    model: drawn in the impostor's place near the camera.
    cdn: the page gets three.js from a CDN, and npm is not needed.
    """
    files = {IMPOSTOR: encode_impostor(impostor)}
    if model is not None:
        refuse_other_model(impostor, model)
        files[MODEL] = encode_near_model(model)
    if not cdn:
        files |= {f"three/{name}": data for name, data in dependency.three_files().items()}
    sources = {
        f"{name}/{file.name}": file.read_bytes()
        for name, source in (("trompe", RUNTIME), ("page", PAGE))
        for file in sorted(source.iterdir())
        if file.suffix in (".js", ".ts", ".json", ".css")
    }
    files |= sources
    # Last, so that a first export that is cut short leaves no page.
    files[INDEX] = _index(impostor.name, sources, has_model=model is not None, cdn=cdn)
    return write_folder(folder, files, [*impostor.sources, *(model.sources if model else ())])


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


def refuse_other_model(impostor: Impostor, model: Model) -> None:
    if abs(model.bounds - impostor.bounds).max() > MISFIT * impostor.radius:
        raise TrompeError(
            f"{printable(model.name)}: this model does not stand where the impostor does; "
            "give the one that was baked, with the same --up and --scale"
        )
