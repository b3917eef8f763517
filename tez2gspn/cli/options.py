"""Options that mean the same in every command."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

from tez2gspn.cli import console
from tez2gspn.loading import arguments
from tez2gspn.loading.members import is_log
from tez2gspn.loading.request import Request
from tez2gspn.solvers.options import ENGINES, Options
from tez2gspn.support.errors import Tez2GspnError

_F = TypeVar("_F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)  # the readers say what is wrong with a file


@contextmanager
def as_usage() -> Iterator[None]:
    """An error in the block is wrong usage, which has its own exit status."""
    try:
        yield
    except Tez2GspnError as error:
        raise click.UsageError(str(error)) from None


def _time(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    with as_usage():
        return None if text is None else arguments.as_seconds(text, option.name or "")


def _assignments(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, str]:
    matches = [
        re.fullmatch(r"\s*\$?([^=\s][^=]*?)\s*=\s*(\S.*)", text, re.DOTALL) for text in texts
    ]
    if None in matches:
        raise click.BadParameter(f"{texts[matches.index(None)]!r} is not NAME=VALUE")
    return {match[1]: match[2] for match in matches if match}


def _all(*options: Callable[[_F], _F]) -> Callable[[_F], _F]:
    def apply(command: _F) -> _F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


option = click.option
models = click.argument("paths", metavar="MODEL|LOG...", nargs=-1, required=True, type=PATH)
scenario = option("--scenario", metavar="NAME", help="The activity, where a file has several.")
as_json = option("--json", "as_json", is_flag=True, help="Print one line of JSON for each result.")
HTML_HELP = "Write a report to look at."
html = option("--html", metavar="FILE", type=PATH, help=HTML_HELP)
output = option("-o", "--output", metavar="PATH",
                help="The file, or a folder for several.  [default: beside MODEL]")  # fmt: skip
values = _all(
    option("--set", "values", metavar="NAME=VALUE", multiple=True, callback=_assignments,
           help="Give a variable or an ELEMENT.TAG its value. Repeat it for more."),
    option("--params", metavar="FILE", type=PATH, help="Read variables from a TOML file."),
)  # fmt: skip
names = option("--names", is_flag=True, help="Show the names in the logs, not pseudonyms.")
of_logs = _all(
    option("--dag", metavar="ID", multiple=True,
           help="The DAG, where a log has several. Repeat it to pool."),
    option("--partial", is_flag=True, help="Use what ended of a truncated or failed run."),
    names,
)  # fmt: skip
of_model = _all(
    values,
    scenario,
    of_logs,
    option("--cv", type=float, metavar="X",
           help="Give all times this coefficient of variation: 0 is fixed, 1 exponential."),
    option("--users", type=int, metavar="N", help="Users who each submit a job and wait for it."),
    option("--think", metavar="TIME", callback=_time,
           help="A user's mean time between jobs: 90, 500ms, 2min."),
    option("--arrival-rate", metavar="RATE", help="Poisson arrivals: 18/h, or 0.005 a second."),
    option("--with-am", is_flag=True, help="Reserve the application master's cores and memory."),
    option("--unfold", is_flag=True, help="Keep a lane for each task of a one-to-one edge."),
)  # fmt: skip
max_seconds = option("--max-seconds", metavar="TIME", default=f"{Options.max_seconds:g}",
                     callback=_time, show_default=True,
                     help="Stop solving after this long.")  # fmt: skip
runs = option("--runs", type=int, metavar="N", help="Simulate this many jobs instead.")
seed = option("--seed", type=int, metavar="N", default=Options.seed, show_default=True,
              help="The same seed gives the same numbers.")  # fmt: skip
threads = option("--threads", type=int, metavar="N", help="Cores to work on.  [default: all]")
of_simulation = _all(
    option("--precision", type=float, metavar="P", default=Options.precision, show_default=True,
           help="Simulate until the 95 % interval is within this fraction of the mean."),
    runs,
    max_seconds,
    seed,
    threads,
)  # fmt: skip
max_states = option("--max-states", type=int, metavar="N", default=Options.max_states,
                    show_default=True, help="The most states that exact explores.")  # fmt: skip


def engine(default: str) -> Callable[[_F], _F]:
    text = f"Simulation, the Markov chain, or waves of fixed times.  [default: {default}]"
    return option("--engine", type=click.Choice(ENGINES), default="sim", help=text)


of_engine = _all(engine("sim"), of_simulation, max_states)
of_replay = _all(
    option("--replay", is_flag=True, help="Submit each logged run when it really came."),
    option("--queues", metavar="FILE", type=PATH, multiple=True,
           help="For a mix, read YARN's capacity-scheduler.xml; repeat for yarn-site.xml."),
)  # fmt: skip
of_mix = _all(
    option("--together", is_flag=True, help="Run the models side by side, on one cluster."),
    of_replay,
)
price = option("--price", type=float, metavar="P",
               help="What one node costs for an hour; adds the cost of a job.")  # fmt: skip


def _deadlines(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, float | None] | None:
    """By class; a bare time is for every class, and has the empty name."""
    parts = [text.rpartition("=") for text in texts]
    times = {name.strip(): _time(context, option, time) for name, _, time in parts}
    if 0 in times.values():
        raise click.BadParameter("it must be above 0")
    return times or None


deadline = option(
    "--deadline", metavar="[JOB=]TIME", multiple=True, callback=_deadlines,
    help="The time to stay within: 90, 500ms, 2min.  [default: the model's]",
)  # fmt: skip


def request(paths: Iterable[Path], given: dict[str, Any]) -> Request:
    """The shared options of a command. A value out of range is wrong usage."""
    with as_usage():
        return Request.of(list(paths), watch=console.progress, **given)


def of_one(paths: Sequence[Path], given: dict[str, Any]) -> Request:
    """The request of a command that answers for one job or one mix."""
    is_mix = given["together"] or given["replay"]
    if len(paths) > 1 and not is_mix and not any(map(is_log, paths)):
        raise click.UsageError("name one model, or add --together to run them side by side")
    return request(paths, given)


# The order of shared options in --help, after those of the command itself.
_ORDER = (
    *("values", "params", "deadline", "price", "html", "as_json", "output", "no_pnml"),
    *("users", "think", "arrival_rate", "together", "replay", "queues", "cv", "with_am"),
    *("scenario", "dag", "partial", "names"),
    *("engine", "precision", "runs", "max_seconds", "seed", "threads", "max_states", "unfold"),
)


def place_in_help(parameter: click.Parameter) -> int:
    return _ORDER.index(parameter.name) if parameter.name in _ORDER else -1
