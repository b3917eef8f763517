"""The `tez2gspn` command."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from tez2gspn.cli import console
from tez2gspn.support.errors import SPELLING, Tez2GspnError, nearest

# Where each command is, and its line in --help. Only the one that is typed is imported.
_COMMANDS = {
    "run": ("models:run", "Predict response time, throughput and utilization."),
    "check": ("models:check", "List every problem of a model at once, without solving it."),
    "params": ("models:params", "Print a model's variables as a TOML file to fill in."),
    "import": ("logs:import_", "Make models from the logs of real runs."),
    "advise": ("logs:advise", "Say what to change in a job, best first."),
    "compare": ("logs:compare", "Say why two runs of a job took different times."),
    "survey": ("logs:survey", "Find the costly, slower and failed queries in many logs."),
    "sweep": ("studies:sweep", "Solve a model over a range or a grid of values."),
    "size": ("studies:size", "Find the smallest value that meets a deadline."),
    "convert": ("nets:convert", "Write nets for other tools."),
    "solve": ("nets:solve", "Solve a net file, ours or another tool's."),
    "inspect": ("nets:inspect", "Prove what a net can and cannot do."),
}
_EXAMPLES = """\b
Examples:
  tez2gspn survey logs/ --html week.html
  tez2gspn advise history.txt
  tez2gspn import history.txt -o model.uml
  tez2gspn model.uml --set nodes=8 --set data=3 --html report.html
  tez2gspn sweep model.uml --vary nodes=2:16:2
  tez2gspn size model.uml --vary nodes=1:64 --deadline 90s --price 0.27
  tez2gspn etl.uml query.uml --together --set etl.users=1 --set query.users=5 --think 1min
  tez2gspn convert model.uml --cv 1 --to pnpro
  tez2gspn run --help       (each command lists its own options)
"""


class Commands(click.Group):
    """Makes `run` the default command, and turns our errors into messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name][0].split(":")
        command: click.Command = getattr(import_module(f"tez2gspn.cli.{module}"), name)
        command.params.sort(key=import_module("tez2gspn.cli.options").place_in_help)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*_COMMANDS, "-h", "--help", "--version"):
            meant = nearest(args[0], _COMMANDS, cutoff=0.7)
            if meant and args[0].isalpha() and not os.path.exists(args[0]):
                ctx.fail(f"there is no command or file {args[0]}; did you mean {meant}?")
            args = ["run", *args]
        return super().parse_args(ctx, args)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        spelling = SPELLING.set(console.as_flag)
        try:
            return super().main(*args, **kwargs)
        except Tez2GspnError as error:
            from tez2gspn.cli.failures import for_a_terminal

            console.fail(for_a_terminal(error))
        except OSError as error:
            # Files tell of their own faults, so this is as a rule standard output.
            console.fail(
                [f"{error.filename or 'output'}: {(error.strerror or str(error)).lower()}"]
            )
            sys.stdout = io.StringIO()  # or Python would try to flush it again as it exits
        except MemoryError:
            console.fail(["out of memory; solve a smaller model, or use fewer --threads"])
        finally:
            SPELLING.reset(spelling)
        sys.exit(1)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            console.fail(["interrupted"])
            ctx.exit(130)


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    subcommand_metavar="[COMMAND] MODEL...",
    epilog=_EXAMPLES,
)
@click.version_option(package_name="tez2gspn")
def commands() -> None:
    """Predict how long Tez, Hive and MapReduce jobs take, from a log or a UML model."""


def main() -> None:
    gc.set_threshold(100_000)  # a net is many small objects that all stay; scanning them is waste
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its pool is slow to start, and of no use
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name that the terminal cannot spell
    try:
        commands(prog_name="tez2gspn")
    finally:
        gc.freeze()  # or Python spends half a second collecting Numba's objects as it exits
