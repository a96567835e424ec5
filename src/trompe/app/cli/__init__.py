"""The `trompe` command. These modules hold options and help, and import the work from `commands/` late."""

import sys
from typing import Annotated

import typer
from typer import Option

from trompe.app.cli.decals import decal
from trompe.app.cli.exports import export, runtime
from trompe.app.cli.impostors import bake, check
from trompe.app.cli.models import info, tree
from trompe.app.cli.scenes import demo, render, view
from trompe.app.terminal import (
    ExitCode,
    complain,
    keeping_interrupts,
    say,
    surviving_failed_output,
    warnings_as_lines,
)
from trompe.errors import TrompeError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    # Rich's help takes longer to import than all the rest takes to run.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def doctor() -> None:
    """Test this machine, and say what to install if need be."""
    from trompe.app.commands.doctor import examine

    examine()


for command in (tree, info, bake, check, decal, view, render, export, runtime, demo, doctor):
    app.command()(command)


@surviving_failed_output()
def main() -> None:
    try:
        with keeping_interrupts(), warnings_as_lines():
            app(prog_name="trompe")
    except TrompeError as error:
        complain(error)
        sys.exit(ExitCode.FAILED)
    except ImportError as error:
        complain(f"a package does not load ({error}); run `trompe doctor`")
        sys.exit(ExitCode.FAILED)
    except MemoryError:
        complain("out of memory; use a smaller model, picture or forest")
        sys.exit(ExitCode.FAILED)
    except KeyboardInterrupt:
        sys.exit(ExitCode.INTERRUPTED)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"trompe {version('trompe')}")
        raise typer.Exit


@app.callback()
def trompe(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Flat pictures that pass for geometry. Start with `trompe demo`."""
