"""The commands on models: `run`, `check` and `params`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tez2gspn.cli import console, options
from tez2gspn.cli.batch import Batch, require_replaceable
from tez2gspn.formats import registry
from tez2gspn.report import parameters, terminal, wording
from tez2gspn.report.records import net_size, record
from tez2gspn.report.run import Run
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.studies.loading import open_model
from tez2gspn.support.errors import Tez2GspnError
from tez2gspn.support.files import write_whole
from tez2gspn.transforms.to_net.assembly import to_net


@click.command()
@options.models
@options.of_model
@options.of_engine
@options.output
@click.option("--no-pnml", is_flag=True, help="Write no net.")
@options.html
@options.as_json
def run(
    paths: tuple[Path, ...], output: str | None, no_pnml: bool, html: Path | None, **given: Any
) -> None:
    """Predict response time, throughput and utilization.

    This is the default command. MODEL is a .uml file from Papyrus, or a folder to search.
    Its net is written as PNML.
    """
    if output and no_pnml:
        raise click.UsageError("-o and --no-pnml contradict each other")
    common = options.common(given)
    batch = Batch(paths, common)

    def predict(path: Path) -> None:
        job, net, written, warnings = batch.job(path), None, None, []
        problem = Problem(job, common.unfold)
        try:
            if common.engine != "fluid" or not no_pnml:
                net = problem.net
            if net and not no_pnml:
                target = batch.destination(path, output, ".pnml")
                require_replaceable(target, [path], chosen=bool(output))
                write_whole(registry.render(net, "pnml", target)[0])
                written = target
        except Tez2GspnError as error:
            # Nobody asked for this file, so the lack of it does not stand in the way of results.
            if output or (net is None and common.engine != "fluid"):
                raise
            warnings = [f"{error} (no net was written)"]
        with console.progress() as progress:
            result = solve(problem, common.engine, replace(common.options, progress=progress))
        result = replace(result, warnings=(*result.warnings, *warnings))
        console.warn(result.warnings[len(job.warnings) :])
        solved = Run(path, result, job, net, written)
        if html:
            from tez2gspn.api.exhibits import exhibits
            from tez2gspn.report.html.pages import run_page

            page = batch.destination(path, str(html), ".html")
            require_replaceable(page, filter(None, [path, written]), chosen=True)
            write_page(
                page, lambda: run_page(solved, exhibits(solved, common.options), common.options)
            )
        present(solved, common, gap=path != batch.paths[-1])

    batch.each(predict)


def write_page(path: Path, render: Callable[[], str]) -> None:
    with console.progress() as progress:
        progress("drawing the report", None)
        write_whole({path: render().encode()})
    console.note(f"Wrote {path}.")


def present(run: Run, common: options.Common, gap: bool = False) -> None:
    if common.as_json:
        console.emit(record(run))
    else:
        console.show([*terminal.report(run), *[""] * gap])


@click.command()
@options.models
@options.of_model
@options.as_json
def check(paths: tuple[Path, ...], **given: Any) -> None:
    """List every problem of a model at once, without solving it."""
    common = options.common(given)
    batch = Batch(paths, common)

    def examine(path: Path) -> None:
        job = batch.job(path)
        net = to_net(job, common.unfold)
        if common.as_json:
            found = {"variables": job.variables, "net": net_size(net), "warnings": job.warnings}
            console.emit({"model": str(path), "scenario": job.name, **found})
        else:
            console.say(f"{path}: {job.name} is ready to run ({wording.size_of(job)})")

    batch.each(examine)


@click.command()
@options.model
@options.scenario
def params(path: Path, scenario: str | None) -> None:
    """Print a model's variables as a TOML file to fill in."""
    click.echo("\n".join(parameters.template(open_model(path, scenario))))
