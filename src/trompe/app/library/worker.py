"""Calling functions in another process, where a crash or a hang in native code costs only that call.

`multiprocessing` will not do: a Dask worker is a daemon, and may not start its processes. So each worker is
this module, run as a program. It takes pickled calls on stdin and answers on stdout, and is kept for the
next call, as are its device and its compiled shaders.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from trompe.errors import TrompeError
from trompe.gpu.device import GpuExhausted

T = TypeVar("T")
Progress = Callable[[int, int], None]

# A bake reports progress every few views, and the largest models load in a minute or two.
MAX_SILENCE_SECONDS = 600


class Worker:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        # It may be killed with a zip unpacked, so its temporary files are cleared from here.
        self._scratch = tempfile.TemporaryDirectory(prefix="trompe-", ignore_cleanup_errors=True)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": self._scratch.name},
            # Ctrl-C is for the caller, who then stops this.
            start_new_session=True,
        )
        self._hung = False

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Callable[..., T], *arguments: object, progress: Progress | None = None) -> T:
        """`function(*arguments, progress)`. Whatever goes wrong is a TrompeError."""
        try:
            _send(self._process.stdin, (function, arguments))
            while (answer := self._receive())[0] == "progress":
                if progress:
                    progress(*answer[1])
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise TrompeError(self._why_it_stopped()) from error
        kind, content = answer
        if kind == "fault":
            # It may have lost its device, or much of its memory.
            self.kill()
        if kind != "result":
            raise TrompeError(content)
        result: T = content
        return result

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        with suppress(BrokenPipeError), self._scratch, self._process, self._log:
            self.kill()

    def _receive(self) -> tuple[str, Any]:
        assert self._process.stdout
        watchdog = threading.Timer(MAX_SILENCE_SECONDS, self._time_out)
        watchdog.start()
        try:
            answer: tuple[str, Any] = pickle.load(self._process.stdout)
            return answer
        finally:
            watchdog.cancel()

    def _time_out(self) -> None:
        self._hung = True
        self.kill()

    def _why_it_stopped(self) -> str:
        self.kill()
        if self._hung:
            return f"it made no progress for {MAX_SILENCE_SECONDS} s; export it again, or simplify it"
        self._log.seek(0)
        last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2][:200]
        detail = ": ".join(filter(None, [f"exit status {self._process.returncode}", last_line]))
        return f"its process crashed or ran out of memory ({detail}); export it again, or simplify it"


class WorkerPool:
    """Gives each call a worker to itself. Any thread may call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._closed = False

    def call(self, function: Callable[..., T], *arguments: object, progress: Progress | None = None) -> T:
        """As `Worker.call`."""
        with self._lock:
            if self._closed:
                raise TrompeError("the run was stopped")
            worker = self._idle.pop() if self._idle else Worker()
            self._busy.add(worker)
        try:
            return worker.call(function, *arguments, progress=progress)
        finally:
            with self._lock:
                self._busy.remove(worker)
                if worker.is_alive and not self._closed:
                    self._idle.append(worker)
                else:
                    worker.close()

    def close(self) -> None:
        """Stop every worker, and take no more calls."""
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.kill()
            while self._idle:
                self._idle.pop().close()


def _send(pipe: Any, message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    """Answer calls until the caller exits, which closes the pipes."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # What native libraries print must not mix with the answers.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = "result", function(*arguments, lambda *done: _send(answers, ("progress", done)))
        except TrompeError as error:
            answer = "fault" if isinstance(error, GpuExhausted) else "error", str(error)
        except MemoryError:
            answer = "fault", "out of memory; simplify the model, or bake fewer at a time"
        except Exception as error:
            answer = "fault", f"trompe failed on it ({error!r}); bake it by itself to see where"
        _send(answers, answer)


if __name__ == "__main__":
    _serve()
