"""`trompe export`: impostors as a three.js site, or as pictures or levels of detail for other engines."""

from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path

from trompe.app.outputs import require_writable
from trompe.app.terminal import byte_size, say
from trompe.hosts.atlas import export_atlas
from trompe.hosts.levels import export_levels
from trompe.hosts.species import Species
from trompe.hosts.three.preview import HOST, preview_server
from trompe.hosts.three.site import INDEX, export_site


def to_atlas(species: Iterable[Species], folder: Path) -> None:
    for each in species:
        for path in export_atlas(each.impostor, folder, name=each.name):
            say(f"Wrote {path}.")


def to_levels(species: Iterable[Species], folder: Path) -> None:
    for each in species:
        if each.model:
            say(f"Wrote {export_levels(each.impostor, each.model, folder, name=each.name)}.")


def to_three(species: Iterable[Species], folder: Path, *, cdn: bool, port: int | None) -> None:
    """port: where to serve the site afterwards, if anywhere."""
    # The export's own record tells whether a page that is there may be replaced.
    require_writable(folder / INDEX, replaces=Path.exists)
    # The port is taken first, so that a busy one changes nothing.
    with nullcontext() if port is None else preview_server(folder, port) as server:
        paths = export_site(species, folder, cdn=cdn)
        size = byte_size(sum(path.stat().st_size for path in paths))
        say(f"Wrote {folder / INDEX}: {len(paths)} files, {size}.")
        if server is None:
            say("Put the folder on any file server, or add --serve to see it now.")
            return
        say(f"Showing it at http://{HOST}:{server.server_port}/ until Ctrl+C.")
        with suppress(KeyboardInterrupt):
            server.serve_forever()
