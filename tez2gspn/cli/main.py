"""The `tez2gspn` command."""

import gc
import io
import os
import sys
from typing import Any

import click

from tez2gspn.cli import console
from tez2gspn.cli.logs import import_
from tez2gspn.cli.models import check, params, run
from tez2gspn.cli.nets import convert, solve
from tez2gspn.cli.options import as_flag
from tez2gspn.cli.studies import size, sweep
from tez2gspn.support.errors import SPELLING, Tez2GspnError, nearest

_EXAMPLES = """\b
Examples:
  tez2gspn model.uml --set cores=32 --cv 0.25
  tez2gspn import history.txt -o model.uml
  tez2gspn sweep model.uml --vary cores=8:64:8 --html sweep.html
  tez2gspn size model.uml --vary cores=1:512 --deadline 90s
  tez2gspn convert models/ --to pnpro -o nets/
  tez2gspn run --help       (each command lists its own options)
"""


class Commands(click.Group):
    """Makes `run` the default command, and turns our errors into messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, "-h", "--help", "--version"):
            meant = nearest(args[0], self.commands, cutoff=0.7)
            if meant and args[0].isalpha() and not os.path.exists(args[0]):
                ctx.fail(f"there is no command or file {args[0]}; did you mean {meant}?")
            args = ["run", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        spelling = SPELLING.set(as_flag)
        try:
            return super().invoke(ctx)
        except Tez2GspnError as error:
            console.fail(error.args)
            ctx.exit(1)
        except KeyboardInterrupt:
            console.fail(["interrupted"])
            ctx.exit(130)
        finally:
            SPELLING.reset(spelling)


@click.group(
    cls=Commands,
    commands=[run, check, params, convert, solve, import_, sweep, size],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    subcommand_metavar="[COMMAND] MODEL...",
    epilog=_EXAMPLES,
)
@click.version_option(package_name="tez2gspn")
def commands() -> None:
    """Predict the performance of an Apache Tez application from its UML model."""


def main() -> None:
    gc.set_threshold(100_000)  # a net is many small objects that all stay; scanning them is waste
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name that the terminal cannot spell
    try:
        commands(prog_name="tez2gspn")
    finally:
        gc.freeze()  # or Python spends half a second collecting Numba's objects as it exits
