"""The commands that solve one model many times: `sweep` and `size`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tez2gspn.cli import console, options
from tez2gspn.cli.batch import alone, require_replaceable
from tez2gspn.cli.models import write_page
from tez2gspn.profiles.vsl.variables import require_known
from tez2gspn.report import sizing as sizing_report
from tez2gspn.report import sweep as sweep_report
from tez2gspn.report.run import Run
from tez2gspn.studies import sizing
from tez2gspn.studies.axes import axes_of
from tez2gspn.studies.journal import Journal
from tez2gspn.studies.loading import open_model
from tez2gspn.studies.study import Study
from tez2gspn.studies.sweep import row_of, solve_points
from tez2gspn.support.errors import Source


def _varied(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
    pairs = [text.partition("=") for text in texts]
    wanted = {name.strip().removeprefix("$"): values.strip() for name, _, values in pairs}
    if len(wanted) < len(texts):
        raise click.BadParameter("a name is given twice; list its values with commas")
    return wanted


_vary = click.option(
    "--vary", metavar="NAME=VALUES", multiple=True, callback=_varied,
    help="A variable, or users, think, arrival-rate or cv, with values such as 8,16,32 or 1:64 "
    "or 4:64:4 or 1:64:x2.  [default: the model's own ranges]",
)  # fmt: skip


def _study(
    path: Path, vary: dict[str, str], common: options.Common, *outputs: Path | None
) -> Study:
    loaded = open_model(path, common.scenario)
    require_known(common.settings, loaded.model.variable_names)
    for output in filter(None, outputs):
        require_replaceable(output, [loaded.path], chosen=True)
    axes = axes_of(loaded, common.settings, vary)
    c = common
    return Study(loaded, c.settings, c.overrides, axes, c.engine, c.unfold, c.options)


@click.command()
@options.model
@_vary
@options.of_model
@options.of_engine
@click.option("--csv", metavar="FILE", type=options.PATH, help="Write each row here as it comes.")
@click.option("--resume", is_flag=True, help="Skip the points that the --csv file already has.")
@click.option("--scheduler", metavar="ADDRESS", help="Solve on this Dask cluster.")
@options.html
@options.as_json
def sweep(
    path: Path,
    vary: dict[str, str],
    csv: Path | None,
    resume: bool,
    scheduler: str | None,
    html: Path | None,
    **given: Any,
) -> None:
    """Solve a model over a range or a grid of values.

    Several --vary make a grid. All points share their random numbers, so curves are smooth.
    """
    if resume and not csv:
        raise click.UsageError("--resume needs the --csv file of the sweep that was interrupted")
    if csv and html and csv.resolve() == html.resolve():
        raise click.UsageError("--csv and --html name the same file")
    common = options.common(given)
    with alone(path, common.as_json):
        study = _study(path, vary, common, csv, html)
        journal = Journal(csv, study, resume) if csv else None
        rows = dict(journal.rows) if journal else {}
        left = [point for point in study.points() if point not in rows]
        told: dict[str, None] = {}
        outcomes = solve_points(study, left, scheduler, console.progress)
        with closing(outcomes):
            for outcome in outcomes:
                rows[outcome.point] = row_of(outcome)
                if journal:
                    journal.add(rows[outcome.point])
                told |= dict.fromkeys(outcome.result.warnings if outcome.result else ())
                if common.as_json:
                    console.emit(sweep_report.record(study, outcome))
        console.warn(told)
        swept = sweep_report.Swept(study, [rows[point] for point in study.points()], tuple(told))
        if not common.as_json:
            console.show(sweep_report.report(swept))
        if html and swept.best:
            from tez2gspn.report.html.study_pages import sweep_page

            write_page(html, lambda: sweep_page(swept))
    if not swept.best:
        raise Source(str(path)).error("no point could run", "see the reason in each row")


@click.command()
@options.model
@_vary
@options.time_option(
    "--deadline", "The time to stay within: 90, 500ms, 2min.  [default: the model's]"
)
@click.option("--percentile", type=click.FloatRange(0, 100, min_open=True, max_open=True),
              metavar="P", help="Hold this percentile to the deadline, not the mean.")  # fmt: skip
@click.option("--largest", is_flag=True, help="Find the largest value, as for users and rates.")
@options.of_model
@options.of_engine
@options.html
@options.as_json
def size(
    path: Path,
    vary: dict[str, str],
    deadline: float | None,
    percentile: float | None,
    largest: bool,
    html: Path | None,
    **given: Any,
) -> None:
    """Find the smallest value that meets a deadline.

    The exit status is 1 if no value in the range does.
    """
    if deadline is not None and deadline <= 0:
        raise click.BadParameter("it must be above 0", param_hint="--deadline")
    if percentile is not None and not percentile >= 1:
        raise click.BadParameter("give it in percent, such as 95", param_hint="--percentile")
    if len(vary) > 1:
        raise click.UsageError("size takes one --vary; fix the others with --set, or use sweep")
    common = options.common(given)
    with alone(path, common.as_json):
        study = _study(path, vary, common, html)
        if len(study.axes) > 1:
            raise Source(str(path)).error("it declares several ranges", "choose one with --vary")
        with console.progress() as progress:
            watched = replace(study, options=replace(study.options, progress=progress))
            found = sizing.size(watched, deadline, percentile, largest)
        console.warn(found.warnings)
        assert found.answer.result
        sized = sizing_report.Sized(study, found, Run(path, found.answer.result, found.answer.job))
        if html:
            from tez2gspn.api.exhibits import exhibits
            from tez2gspn.report.html.study_pages import sizing_page

            write_page(
                html, lambda: sizing_page(sized, exhibits(sized.run, study.options, study.unfold))
            )
    if common.as_json:
        console.emit(sizing_report.record(sized))
    else:
        console.show(sizing_report.report(sized))
    if not found.answer.meets:
        raise sized.failure
