"""A static site that shows a forest of impostors."""

import html
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template
from urllib.parse import quote

from trompe.errors import printable
from trompe.hosts.folder import write_folder
from trompe.hosts.species import Species
from trompe.hosts.three import RUNTIME, dependency
from trompe.hosts.three.species_folder import IMPOSTOR, MODEL, species_files
from trompe.impostors.scatter_options import is_plant

PAGE = Path(__file__).parent / "page"
RUNTIME_MODULE = RUNTIME / "trompe.js"
INDEX, SPECIES = "index.html", "species"
# The title names this many species, and counts the rest.
MAX_NAMED = 3


def export_site(species: Iterable[Species], folder: Path, *, cdn: bool = False) -> list[Path]:
    """Write the site, and return its files. Nothing is written until all of it is ready.

    cdn: the page gets three.js from a CDN, and npm is not needed.
    """
    files: dict[str, bytes] = {}
    inputs: list[Path] = []
    names, entries = [], []
    for each in species:
        files |= {f"{SPECIES}/{each.name}/{name}": data for name, data in species_files(each).items()}
        inputs += each.sources
        names.append(each.impostor.name)
        url = f"{SPECIES}/{quote(each.name)}/"
        kind = {"isPlant": is_plant(each.impostor), "hasClips": bool(each.impostor.clips)}
        entries.append({"impostor": url + IMPOSTOR, **kind} | ({"model": url + MODEL} if each.model else {}))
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
    files[INDEX] = _index(names, entries, sources, cdn=cdn)
    return write_folder(folder, files, inputs)


def _index(
    names: Sequence[str], entries: list[dict[str, object]], sources: Iterable[str], *, cdn: bool
) -> bytes:
    three = dependency.CDN if cdn else "./three/"
    # Naming every module at the start spares a round trip for each level of imports.
    modules = [f"{three}{file}" for file in dependency.FILES if file.startswith("build/")]
    modules += [file for file in sources if file.endswith(".js")]
    others = f" and {len(names) - MAX_NAMED:,} more" if names[MAX_NAMED:] else ""
    page = Template((PAGE / INDEX).read_text("utf-8")).substitute(
        title=html.escape(printable(", ".join(names[:MAX_NAMED]) + others) or "Impostor"),
        three=three,
        preloads="\n    ".join(f'<link rel="modulepreload" href="{module}">' for module in modules),
        species=html.escape(json.dumps(entries)),
    )
    return page.encode()
