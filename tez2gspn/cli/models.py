"""The commands on models: `run`, `check` and `params`."""

from pathlib import Path
from typing import Any

import click

from tez2gspn.api import nets
from tez2gspn.api.asking import write_page
from tez2gspn.api.batch import Predictions
from tez2gspn.cli import console, options
from tez2gspn.cli.failures import Warnings, each
from tez2gspn.loading.batch import Batch, Entry
from tez2gspn.questions import records
from tez2gspn.questions.parameters import parameter_file
from tez2gspn.report import wording
from tez2gspn.report.batch import Overview
from tez2gspn.report.run import document


@click.command()
@options.models
@options.of_model
@options.of_mix
@options.of_engine
@options.deadline
@options.price
@options.output
@click.option("--no-pnml", is_flag=True, help="Write no net.")
@click.option("--html", metavar="FILE", help=options.HTML_HELP)
@options.as_json
def run(
    paths: tuple[Path, ...],
    output: str | None,
    no_pnml: bool,
    html: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Predict response time, throughput and utilization.

    This is the default command. MODEL is a .uml file from import or from Papyrus, or a folder to
    search. Its Petri net is written beside it, as PNML. The net of a LOG is written only under -o.
    """
    if output and no_pnml:
        raise click.UsageError("-o and --no-pnml contradict each other")
    request = options.request(paths, given)
    batch = Batch(request)
    predictions = Predictions(batch, output, no_pnml, html)

    overview = Overview() if len(batch.entries) > 1 and not as_json else None
    warnings = Warnings()

    def predict(entry: Entry) -> None:
        case = entry.case(request)
        warnings.tell(entry, told := case.subject.warnings)
        solved = predictions.run(entry, case)
        warnings.tell(entry, solved.result.warnings[len(told) :])
        if page := predictions.pages.get(entry):
            write_page(page, solved, request)
            console.wrote(page)
        if overview:
            overview.add(entry.label, solved)
            console.show(document(solved, with_notes=False))
            console.say("")
        elif as_json:
            console.emit(records.record(solved))
        else:
            console.show(document(solved))

    def close() -> None:
        warnings.close()
        if overview and overview.rows:
            console.show(overview.document([entry.label for entry in batch.entries]))

    each(batch, predict, as_json, close)


@click.command()
@options.models
@options.of_model
@options.of_mix
@options.as_json
def check(paths: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """List every problem of a model at once, without solving it."""
    request = options.request(paths, given)
    batch = Batch(request)

    def examine(entry: Entry) -> None:
        subject = entry.case(request).model
        console.warn(subject.warnings)
        net = nets.transform(subject, unfold=request.unfold)
        if as_json:
            console.emit(records.checked(entry.label, subject, net))
        else:
            size = wording.size_of(subject)
            console.say(f"{entry.label}: {subject.name} is ready to run ({size})")

    each(batch, examine, as_json)


@click.command()
@options.models
@options.scenario
@options.of_logs
@options.of_mix
def params(paths: tuple[Path, ...], **given: Any) -> None:
    """Print a model's variables as a TOML file to fill in."""
    click.echo(parameter_file(options.of_one(paths, given)), nl=False)
