"""Chromium on the driver that wgpu uses, showing a page that has three.js and `pages/`."""

import base64
import io
import mimetypes
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from playwright.sync_api import JSHandle, Page, sync_playwright

from trompe.hosts.three.site import RUNTIME_MODULE
from trompe.models.glb import GlbWriter
from trompe.models.model import Model

PAGES = Path(__file__).parent / "pages"
THREE = Path(__file__).parents[1] / "node_modules" / "three"

# Without these, headless Chromium draws on its own SwiftShader and not on the driver that wgpu uses.
SYSTEM_DRIVER_FLAGS = ["--use-angle=gl-egl", "--ignore-gpu-blocklist"]
QUIET_NETWORK_FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

Routes = dict[str, Path | bytes]


@contextmanager
def open_page(routes: Routes) -> Iterator[Page]:
    """`routes` gains the page and all that it can import, and may change while it is open."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        raise RuntimeError("the peers need chromium on PATH; on Debian, `apt install chromium`")
    if not THREE.is_dir():
        raise RuntimeError("the peers need three.js; run `npm ci` in the repository's root")
    routes |= files_in(PAGES, "") | files_in(THREE, "/three")
    routes["/three-mesh-bvh.js"] = THREE.with_name("three-mesh-bvh") / "build" / "index.module.js"
    routes["/trompe.js"] = RUNTIME_MODULE
    flags = SYSTEM_DRIVER_FLAGS + QUIET_NETWORK_FLAGS
    with (
        _serve(routes) as origin,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=flags) as browser,
    ):
        page = browser.new_page()
        page.goto(f"{origin}/index.html")
        yield page


def start(page: Page, module: str, settings: dict[str, Any]) -> JSHandle:
    """What the `start` function of a module in `pages/` returns."""
    script = "async ([module, settings]) => (await import(`./${module}`)).start(settings)"
    return page.evaluate_handle(script, [module, settings])


def files_in(folder: Path, prefix: str) -> Routes:
    files = (file for file in folder.rglob("*") if file.suffix in (".js", ".html"))
    return {f"{prefix}/{file.relative_to(folder).as_posix()}": file for file in files}


def encode_model(model: Model) -> bytes:
    writer = GlbWriter()
    writer.add_meshes(model.meshes, model.name)
    return writer.to_bytes()


def decode_picture(data_url: str) -> np.ndarray:
    """A canvas as (h, w, 4) uint8, sRGB with straight alpha."""
    png = base64.b64decode(data_url.partition(",")[2])
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))


@contextmanager
def _serve(routes: Routes) -> Iterator[str]:
    """Serve exactly `routes` on a free loopback port, and yield its origin."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            content = routes.get(self.path)
            if content is None:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", mimetypes.guess_type(self.path)[0] or "application/octet-stream")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(content.read_bytes() if isinstance(content, Path) else content)

        def log_message(self, format: str, *args: object) -> None:
            """Keep requests out of the benchmark's output."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
