"""`trompe export`: impostors as a three.js site, a Godot project, plain pictures or levels of detail."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

from trompe.app.outputs import require_writable
from trompe.app.terminal import byte_size, say
from trompe.hosts.atlas import export_atlas
from trompe.hosts.folder import write_folder
from trompe.hosts.godot.project import ADDON_FOLDER, ASSET_FOLDER, SETTINGS, export_project
from trompe.hosts.levels import export_levels
from trompe.hosts.species import Species
from trompe.hosts.three.preview import HOST, preview_server
from trompe.hosts.three.site import INDEX, SPECIES, export_site
from trompe.hosts.three.species_folder import IMPOSTOR, MODEL, download_bytes, gpu_bytes, species_files


def to_atlas(species: Iterable[Species], folder: Path) -> None:
    for each in species:
        for path in export_atlas(each.impostor, folder, name=each.name):
            say(f"Wrote {path}.")


def to_godot(species: Iterable[Species], folder: Path) -> None:
    paths = export_project(species, folder)
    say(f"Wrote {folder / ADDON_FOLDER} and {folder / ASSET_FOLDER}.")
    if folder / SETTINGS in paths:
        say(f"Open {folder / SETTINGS} in Godot 4.6 or later, and press F5.")
    else:
        say(
            "The project's own files are unchanged. In Godot, enable trompe under Project Settings > Plugins."
        )


def to_levels(species: Iterable[Species], folder: Path) -> None:
    for each in species:
        if each.model:
            say(f"Wrote {export_levels(each.impostor, each.model, folder, name=each.name)}.")


def to_species_folders(species: Iterable[Species], folder: Path) -> None:
    """Each is an export of its own, so others that are already there stay."""
    for each in species:
        paths = write_folder(folder / each.name, species_files(each), each.sources)
        say(f"Wrote {folder / each.name / IMPOSTOR}: {_sizes(gpu_bytes(each), paths)}.")


def to_three(species: Iterable[Species], folder: Path, *, cdn: bool, port: int | None) -> None:
    """port: where to serve the site afterwards, if anywhere."""
    sizes: dict[str, int] = {}

    def measured() -> Iterator[Species]:
        for each in species:
            sizes[each.name] = gpu_bytes(each)
            yield each

    # The export's own record tells whether a page that is there may be replaced.
    require_writable(folder / INDEX, replaces=Path.exists)
    # The port is taken first, so that a busy one changes nothing.
    with nullcontext() if port is None else preview_server(folder, port) as server:
        paths = export_site(measured(), folder, cdn=cdn)
        size = byte_size(sum(path.stat().st_size for path in paths))
        say(f"Wrote {folder / INDEX}: {len(paths)} files, {size}.")
        for name, nbytes in sizes.items():
            subfolder = folder / SPECIES / name
            say(f"  {subfolder}: {_sizes(nbytes, [path for path in paths if path.parent == subfolder])}")
        if server is None:
            say("Put the folder on any file server, or add --serve to see it now.")
            return
        say(f"Showing it at http://{HOST}:{server.server_port}/ until Ctrl+C.")
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def _sizes(on_gpu: int, paths: list[Path]) -> str:
    sizes = f"{byte_size(download_bytes(paths))} to download, {byte_size(on_gpu)} on the GPU"
    models = (f"; its {MODEL} is {byte_size(path.stat().st_size)}" for path in paths if path.name == MODEL)
    return sizes + "".join(models)
