"""Chromium on the driver that wgpu uses, showing a page that has three.js."""

import mimetypes
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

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
def open_page(folder: Path, routes: Routes) -> Iterator[Page]:
    """The folder's index.html. `routes` gains its files and three.js, and may change while it is open."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        raise RuntimeError("the peers need chromium on PATH; on Debian, `apt install chromium`")
    if not THREE.is_dir():
        raise RuntimeError("the peers need three.js; run `npm ci` in the repository's root")
    routes |= {f"/{file.name}": file for file in folder.iterdir()}
    routes |= {f"/three/{file.relative_to(THREE).as_posix()}": file for file in THREE.rglob("*.js")}
    flags = SYSTEM_DRIVER_FLAGS + QUIET_NETWORK_FLAGS
    with (
        _serve(routes) as origin,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=flags) as browser,
    ):
        page = browser.new_page()
        page.goto(f"{origin}/index.html")
        yield page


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
