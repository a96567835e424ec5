"""`trompe export`: an impostor as a three.js site, or as pictures or levels of detail for other engines."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from trompe.app.inputs import open_model
from trompe.app.outputs import require_writable
from trompe.app.terminal import byte_size, say
from trompe.hosts.atlas import export_atlas
from trompe.hosts.levels import export_levels
from trompe.hosts.three.downloads import slimmed
from trompe.hosts.three.preview import HOST, preview_server
from trompe.hosts.three.site import IMPOSTOR, INDEX, export_site
from trompe.impostors.load import load_impostor


def to_atlas(impostor_path: Path, folder: Path) -> None:
    for path in export_atlas(load_impostor(impostor_path), folder):
        say(f"Wrote {path}.")


def to_levels(impostor_path: Path, folder: Path, model_path: Path, load_options: Mapping[str, Any]) -> None:
    impostor = load_impostor(impostor_path)
    model = open_model(model_path, load_options, impostor)
    say(f"Wrote {export_levels(impostor, model, folder)}.")


def to_three(
    impostor_path: Path,
    folder: Path,
    model_path: Path | None,
    *,
    load_options: Mapping[str, Any],
    cdn: bool,
    port: int | None,
) -> None:
    """port: where to serve the site afterwards, if anywhere."""
    impostor, model = load_impostor(impostor_path), None
    if model_path:
        model = open_model(model_path, load_options, impostor)
    # The export's own record tells whether a page that is there may be replaced.
    require_writable(folder / INDEX, replaces=Path.exists)
    download = slimmed(impostor)
    # The port is taken first, so that a busy one changes nothing.
    with nullcontext() if port is None else preview_server(folder, port) as server:
        paths = export_site(download, folder, model=model, cdn=cdn)
        size = byte_size(sum(path.stat().st_size for path in paths))
        say(f"Wrote {folder / INDEX}: {len(paths)} files, {size}.")
        if download is not impostor:
            before, after = (byte_size(path.stat().st_size) for path in (impostor_path, folder / IMPOSTOR))
            say(
                f"Its copy of the ring has coarser normals and colours, for {after} in place of {before}. "
                f"{impostor_path} is unchanged."
            )
        if server is None:
            say("Put the folder on any file server, or add --serve to see it now.")
            return
        say(f"Showing it at http://{HOST}:{server.server_port}/ until Ctrl+C.")
        with suppress(KeyboardInterrupt):
            server.serve_forever()
