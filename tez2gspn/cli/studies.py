"""The commands that solve one model many times: `sweep` and `size`."""

from pathlib import Path
from typing import Any

import click

from tez2gspn.api.asking import ask
from tez2gspn.cli import console, options
from tez2gspn.cli.failures import alone
from tez2gspn.loading.request import Request
from tez2gspn.questions.sizing import answer as sizings
from tez2gspn.questions.study import Study
from tez2gspn.questions.sweep import answer as sweeps
from tez2gspn.questions.sweep.points import Outcome
from tez2gspn.report import sizing as sizing_report
from tez2gspn.report import sweep as sweep_report
from tez2gspn.support.errors import Source


def _varied(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
    pairs = [text.partition("=") for text in texts]
    wanted = {name.strip().removeprefix("$"): values.strip() for name, _, values in pairs}
    if len(wanted) < len(texts):
        raise click.BadParameter("a name is given twice; list its values with commas")
    return wanted


_vary = click.option(
    "--vary", metavar="NAME=VALUES", multiple=True, callback=_varied,
    help="What --set takes, or users, think, arrival-rate or cv, with values such as 8,16,32 or "
    "1:64 or 4:64:4 or 1:64:x2.  [default: the model's own ranges]",
)  # fmt: skip


@click.command()
@options.models
@_vary
@options.of_model
@options.of_mix
@options.of_engine
@options.price
@click.option("--points", metavar="FILE", type=options.PATH, help="Solve each row of a CSV file.")
@click.option("--csv", metavar="FILE", type=options.PATH, help="Write each row here as it comes.")
@click.option("--resume", is_flag=True, help="Skip the points that the --csv file already has.")
@click.option("--scheduler", metavar="ADDRESS", help="Solve on this Dask cluster.")
@options.html
@options.as_json
def sweep(
    paths: tuple[Path, ...],
    vary: dict[str, str],
    points: Path | None,
    csv: Path | None,
    resume: bool,
    scheduler: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Solve a model over a range, a grid or a table of values.

    Several --vary make a grid. All points share their random numbers, so curves are smooth.
    """
    html = given["html"]
    if resume and not csv:
        raise click.UsageError("--resume needs the --csv file of the sweep that was interrupted")
    if csv and html and csv.absolute() == html.absolute():
        raise click.UsageError("--csv and --html name the same file")
    request = options.of_one(paths, given)

    def each(study: Study, outcome: Outcome) -> None:
        if as_json:
            console.emit(sweeps.record(study, outcome))

    def tell(swept: sweeps.Sweep) -> None:
        console.warn(swept.warnings)
        if not as_json:
            console.show(sweep_report.document(swept))
        if not swept.best:
            failure = Source(request.label).says("no point could run", "see each row's reason")
            console.fail([failure])
            raise click.exceptions.Exit(1)

    def question(asked: Request) -> sweeps.Sweep:
        return sweeps.sweep(asked, vary, csv, resume, scheduler, each, True, points)

    with alone(request.label, as_json):
        ask(question, request, tell)
    console.wrote(html)


@click.command()
@options.models
@_vary
@options.deadline
@click.option("--percentile", type=click.FloatRange(0, 100, min_open=True, max_open=True),
              metavar="P", help="Hold this percentile to the deadline, not the mean.")  # fmt: skip
@click.option("--largest", is_flag=True, help="Find the largest value, as for users and rates.")
@options.of_model
@options.of_mix
@options.of_engine
@options.price
@options.html
@options.as_json
def size(
    paths: tuple[Path, ...],
    vary: dict[str, str],
    percentile: float | None,
    largest: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the smallest value that meets a deadline.

    With several --vary it finds the cheapest setting. The exit status is 1 if nothing in the range
    meets the deadline.
    """
    if percentile is not None and not percentile >= 1:
        raise click.BadParameter("give it in percent, such as 95", param_hint="--percentile")
    request = options.of_one(paths, given)

    def tell(sized: sizings.Sizing) -> None:
        console.warn(sized.warnings)
        if as_json:
            console.emit(sizings.record(sized))
        else:
            console.show(sizing_report.document(sized))

    with alone(request.label, as_json):
        sized = ask(lambda asked: sizings.size(asked, vary, percentile, largest), request, tell)
    console.wrote(request.html)
    if not sized.values:
        raise sized.failure
