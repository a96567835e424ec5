"""`trompe check`: an impostor's scores against its model, as a table or as JSON."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trompe.app.inputs import open_model
from trompe.app.outputs import is_signed, require_writable
from trompe.app.terminal import ExitCode, byte_size, complain, progress_bar, say
from trompe.arguments import number
from trompe.impostors.check import check
from trompe.impostors.load import load_impostor
from trompe.render.picture_files import picture_format


def check_files(
    impostor_path: Path,
    model_path: Path,
    *,
    load_options: Mapping[str, Any],
    as_json: bool,
    sheet: Path | None,
    max_error: float | None,
    compression: str | None,
) -> ExitCode:
    if max_error is not None:
        number("--max-error", max_error, 0, 1)
    impostor = load_impostor(impostor_path)
    model = open_model(model_path, load_options, impostor)
    if sheet:
        picture_format(sheet)
        require_writable(sheet, [impostor_path, *model.sources], replaces=is_signed)

    with progress_bar(f"Checking {impostor_path.name}") as progress:
        report = check(impostor, model, compression=compression, progress=progress)
    if sheet:
        report.save_sheet(sheet)
    passed = max_error is None or report.error <= max_error
    if as_json:
        say(
            json.dumps(
                {**report.to_dict(), "compression": compression, "max_error": max_error, "passed": passed}
            )
        )
    else:
        for line in report.lines():
            say(line)
        if compression:
            say(f"That is as {compression.upper()}, in {byte_size(impostor.compressed_nbytes)} on the GPU.")
        if sheet:
            say(f"Wrote {sheet}.")
    if passed:
        return ExitCode.OK
    complain(
        f"{impostor_path}: its error of {report.error:.4f} is over {max_error:g}; "
        f"bake it again with --max-error {max_error:g}"
        + (f" --compression {compression}" if compression else "")
    )
    return ExitCode.OVER_MAX_ERROR
