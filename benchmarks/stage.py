"""The three.js runtime in Chromium, on a bare scene, for benchmarks and tests. See `pages/stage.js`."""

from typing import Any

import numpy as np
from playwright.sync_api import Page

from benchmarks.browser import decode_picture, start


class Stage:
    """A renderer and a scene of its own. `options` are the renderer's."""

    def __init__(self, page: Page, size: tuple[int, int], **options: Any) -> None:
        self._handle = start(page, "stage.js", {"size": list(size), **options})

    def run(self, statements: str, **values: Any) -> Any:
        """JavaScript that sees `stage`, its parts and `values` by name. It may `await` and `return`."""
        parts = "THREE, trompe, renderer, scene, sun, sky, camera, scatter"
        body = f"const {{ {parts} }} = stage; {{ {statements} }}"
        return self._handle.evaluate(f"async (stage, {{ {', '.join(values)} }}) => {{ {body} }}", values)

    def picture(self) -> np.ndarray:
        return decode_picture(self.run("return stage.picture()"))

    def close(self) -> None:
        self.run("renderer.dispose(); renderer.forceContextLoss()")
