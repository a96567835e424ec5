"""The three.js runtime in Chromium, on a bare scene, for benchmarks and tests. See `web_page/stage.js`."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from playwright.sync_api import Page

from benchmarks.browser import Routes
from trompe.hosts.three.site import RUNTIME

PAGE = Path(__file__).parent / "web_page"


def runtime_routes() -> Routes:
    return {f"/trompe/{file.relative_to(RUNTIME).as_posix()}": file for file in RUNTIME.rglob("*.js")}


class Stage:
    """A renderer and a scene of its own, on a page that shows `PAGE`. `options` are the renderer's."""

    def __init__(self, page: Page, size: tuple[int, int], **options: Any) -> None:
        self._handle = page.evaluate_handle(
            "async options => (await import('./stage.js')).createStage(options)",
            {"size": list(size), **options},
        )

    def run(self, statements: str, **values: Any) -> Any:
        """JavaScript that sees `stage`, its parts and `values` by name. It may `await` and `return`."""
        parts = "THREE, trompe, renderer, scene, sun, sky, camera, scatter"
        body = f"const {{ {parts} }} = stage; {{ {statements} }}"
        return self._handle.evaluate(f"async (stage, {{ {', '.join(values)} }}) => {{ {body} }}", values)

    def picture(self) -> np.ndarray:
        """(h, w, 4) uint8, sRGB with straight alpha."""
        png = base64.b64decode(self.run("return stage.picture()").partition(",")[2])
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))

    def close(self) -> None:
        self.run("renderer.dispose(); renderer.forceContextLoss()")
