"""A file server for looking at an exported site, which only this machine can reach."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from trompe.errors import TrompeError

HOST = "127.0.0.1"


class _Handler(SimpleHTTPRequestHandler):
    # Windows's registry often calls scripts plain text, and browsers then refuse them.
    extensions_map = {".js": "text/javascript"}  # noqa: RUF012 (the base class's own form)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """A page makes dozens of requests, and none is news."""


def preview_server(folder: Path, port: int) -> ThreadingHTTPServer:
    """Listening, but not yet serving. Port 0 is any free one."""
    try:
        return ThreadingHTTPServer((HOST, port), partial(_Handler, directory=folder))
    except OSError as error:
        raise TrompeError(f"--port {port}: cannot listen there: {error.strerror}; choose another") from error
