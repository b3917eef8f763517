"""The commands on models: `run`, `check` and `params`."""

from pathlib import Path
from typing import Any

import click

from tez2gspn.api import arguments, models, nets, runs
from tez2gspn.api.batch import Batch, Entry
from tez2gspn.api.commands import Predictions, checked
from tez2gspn.cli import console, options
from tez2gspn.cli.batch import each
from tez2gspn.report import records, wording
from tez2gspn.report.run import Run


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
    search. Its Petri net is written beside it, as PNML.
    """
    if output and no_pnml:
        raise click.UsageError("-o and --no-pnml contradict each other")
    wanted = options.keywords(given)
    batch, unfold = Batch(paths, options.reading(wanted)), wanted["unfold"]
    predictions = Predictions(batch, output, no_pnml, html, unfold)

    def predict(entry: Entry) -> None:
        case = entry.case()
        console.warn(told := case.subject.warnings)
        with console.progress() as progress:
            solving = arguments.options_in(wanted, progress)
            solved = predictions.run(entry, case, wanted["engine"], solving, wanted["price"])
        console.warn(solved.result.warnings[len(told) :])
        if page := predictions.pages.get(entry):
            with console.progress() as progress:
                runs.write_report(solved, page, arguments.options_in(wanted, progress), unfold)
            console.note(f"Wrote {page}.")
        present(solved, as_json, gap=entry is not batch.entries[-1])

    each(batch, predict, as_json)


def present(run: Run, as_json: bool, gap: bool = False) -> None:
    if as_json:
        console.emit(records.record(run))
    else:
        from tez2gspn.report import terminal

        console.show([*terminal.report(run), *[""] * gap])


@click.command()
@options.models
@options.of_model
@options.of_mix
@options.as_json
def check(paths: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """List every problem of a model at once, without solving it."""
    wanted = options.keywords(given)
    batch = Batch(paths, options.reading(wanted))

    def examine(entry: Entry) -> None:
        subject = entry.case().model
        console.warn(subject.warnings)
        net = nets.transform(subject, unfold=wanted["unfold"])
        if as_json:
            console.emit(checked(entry, subject, net))
        else:
            size = wording.size_of(subject)
            console.say(f"{entry.label}: {subject.name} is ready to run ({size})")

    each(batch, examine, as_json)


@click.command()
@options.models
@options.scenario
@options.of_mix
def params(paths: tuple[Path, ...], **given: Any) -> None:
    """Print a model's variables as a TOML file to fill in."""
    if len(paths) > 1 and not given["together"]:
        raise click.UsageError("give one model, or add --together")
    click.echo(models.params(paths, **options.keywords(given)), nl=False)
