"""The peer that forest speed is measured against: three.js in Chromium, drawing the cheapest impostors.

They are unlit, upright, instanced cards from 8 baked sides, two blended, alpha-tested at 0.5 and sorted
near to far once. The drawing is in `ring_page/`; this module serves that page and drives it.
"""

import base64
import mimetypes
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.forest_scene import FAR, FOV, NEAR, SIZE, TREE_HEIGHT, Forest, View, camera_pose

PAGE = Path(__file__).parent / "ring_page"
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


class RingPeer:
    """Bakes a self-contained .glb in the browser on entry, then times forests of it.

    adapter: WebGL's name for what it draws on. A ratio means something only if wgpu draws there too.
    """

    adapter: str

    def __init__(self, model_path: str | Path) -> None:
        self._model_path = Path(model_path)
        self._planted: tuple[Forest, View] | None = None

    def __enter__(self) -> Self:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        if chromium is None:
            raise RuntimeError("the ring peer needs chromium on PATH; on Debian, `apt install chromium`")
        if not THREE.is_dir():
            raise RuntimeError("the ring peer needs three.js; run `npm ci` in the repository's root")
        self._routes: Routes = {
            **{f"/{file.name}": file for file in PAGE.iterdir()},
            **{f"/three/{file.relative_to(THREE).as_posix()}": file for file in THREE.rglob("*.js")},
            "/model.glb": self._model_path.read_bytes(),
        }
        with ExitStack() as stack:
            origin = stack.enter_context(_serve(self._routes))
            browser = stack.enter_context(sync_playwright()).chromium.launch(
                executable_path=chromium, args=SYSTEM_DRIVER_FLAGS + QUIET_NETWORK_FLAGS
            )
            page = stack.enter_context(browser).new_page()
            page.goto(f"{origin}/index.html")
            self._peer = page.evaluate_handle(
                "async settings => (await import('./peer.js')).start(settings)",
                {"size": list(SIZE), "fov": FOV, "near": NEAR, "far": FAR, "treeHeight": TREE_HEIGHT},
            )
            self.adapter = self._peer.evaluate("peer => peer.adapter")
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def frame_times(self, forest: Forest, view: View, frames: int, warmup: int) -> list[float]:
        """Milliseconds to update, render and wait for each of `frames` camera poses after the first `warmup`.

        A new forest or view is uploaded during its first frame, so give that a warm-up of at least 1.
        """
        if self._planted != (forest, view):
            self._routes["/trees.bin"] = _near_to_far_records(forest, view)
            self._peer.evaluate("peer => peer.plant()")
            self._planted = (forest, view)
        poses = [camera_pose(view, forest.side, frame) for frame in range(warmup + frames)]
        times = self._peer.evaluate("(peer, poses) => peer.frameTimes(poses)", np.array(poses).tolist())
        return [float(time) for time in times[warmup:]]

    def screenshot(self, path: str | Path) -> None:
        """Save the last timed frame as a PNG with a transparent background."""
        data_url = self._peer.evaluate("peer => peer.screenshot()")
        Path(path).write_bytes(base64.b64decode(data_url.partition(",")[2]))


def _near_to_far_records(forest: Forest, view: View) -> bytes:
    """(n, 5) float32: x, y, z, yaw in radians, scale. The camera only turns, so one sort lasts."""
    eye, _ = camera_pose(view, forest.side, frame=0)
    order = np.argsort(np.linalg.norm(forest.positions - eye, axis=1))
    records = np.column_stack([forest.positions, np.radians(forest.yaw), forest.scale])
    return records[order].astype("<f4").tobytes()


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
