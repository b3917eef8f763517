"""The commands that solve one model many times: `sweep` and `size`."""

from pathlib import Path
from typing import Any

import click

from tez2gspn.api.studying import Question
from tez2gspn.cli import console, options
from tez2gspn.cli.batch import alone
from tez2gspn.report import sizing as sizing_report
from tez2gspn.report import sweep as sweep_report
from tez2gspn.report.sizing import Sized
from tez2gspn.report.sweep import Swept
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


def _label(paths: tuple[Path, ...], given: dict[str, Any]) -> str:
    if len(paths) > 1 and not given["together"]:
        raise click.UsageError("name one model, or add --together to run them side by side")
    return ", ".join(map(str, paths))


def _write_page(question: Question, answer: Swept | Sized) -> None:
    if question.page:
        with console.progress() as progress:
            question.write_page(answer, progress)
        console.note(f"Wrote {question.page}.")


@click.command()
@options.models
@_vary
@options.of_model
@options.of_mix
@options.of_engine
@options.price
@click.option("--csv", metavar="FILE", type=options.PATH, help="Write each row here as it comes.")
@click.option("--resume", is_flag=True, help="Skip the points that the --csv file already has.")
@click.option("--scheduler", metavar="ADDRESS", help="Solve on this Dask cluster.")
@options.html
@options.as_json
def sweep(
    paths: tuple[Path, ...],
    vary: dict[str, str],
    resume: bool,
    scheduler: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Solve a model over a range or a grid of values.

    Several --vary make a grid. All points share their random numbers, so curves are smooth.
    """
    csv, html, label = given["csv"], given["html"], _label(paths, given)
    if resume and not csv:
        raise click.UsageError("--resume needs the --csv file of the sweep that was interrupted")
    if csv and html and csv.absolute() == html.absolute():
        raise click.UsageError("--csv and --html name the same file")
    keywords = options.keywords(given)

    def tell(outcome: Any) -> None:
        if as_json:
            console.emit(sweep_report.record(question.study, outcome))

    with alone(label, as_json):
        question = Question.of(paths, vary, **keywords)
        swept = question.sweep(resume, scheduler, console.progress, tell, may_spawn=True)
        console.warn(swept.warnings)
        if not as_json:
            console.show(sweep_report.report(swept))
        if swept.best:
            _write_page(question, swept)
    if not swept.best:
        raise Source(label).error("no point could run", "see the reason in each row")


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
    deadline: dict[str, float] | None,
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
    label, keywords = _label(paths, given), options.keywords(given)
    with alone(label, as_json):
        question = Question.of(paths, vary, **keywords)
        with console.progress() as progress:
            sized = question.size(deadline, percentile, largest, progress)
        console.warn(sized.warnings)
        _write_page(question, sized)
    if as_json:
        console.emit(sizing_report.record(sized))
    else:
        console.show(sizing_report.report(sized))
    if not sized.search.answer.meets:
        raise sized.failure
