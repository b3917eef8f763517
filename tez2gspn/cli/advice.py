"""The commands that say what to change and what changed: `advise` and `compare`."""

from pathlib import Path
from typing import Any

import click

from tez2gspn.cli import console, options
from tez2gspn.cli.batch import alone


@click.command()
@click.argument("paths", metavar="MODEL|LOG...", nargs=-1, required=True, type=options.PATH)
@click.option("--dag", metavar="ID", multiple=True,
              help="The DAG, where a log has several. Repeat it to pool.")  # fmt: skip
@click.option("--partial", is_flag=True, help="Use what ended of a truncated or failed run.")
@options.price
@options.of_model
@options.of_simulation
@options.html
@options.as_json
def advise(paths: tuple[Path, ...], **given: Any) -> None:
    """Say what to change in a job, best first, with the settings that do it.

    It tries reducer counts, split sizes, slow start, reuse, container sizes and nodes. Give a
    model, or the logs of one job. From a log it also names a slow node, spills and garbage
    collection.
    """
    from tez2gspn.api import advice as api
    from tez2gspn.report.advice import report

    keywords = options.keywords(given)
    with alone(paths[0], given["as_json"]), console.progress() as progress:
        advice = api.advise(paths, progress=progress, **keywords)
    console.warn(advice.warnings)
    if page := given["html"]:
        console.note(f"Wrote {page}.")
    if given["as_json"]:
        console.emit(advice.record())
    else:
        console.show(report(advice))


@click.command()
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@click.option("--dag", metavar="ID", multiple=True,
              help="The DAG, where a log has several. Twice: OLD's, then NEW's.")  # fmt: skip
@options.of_simulation
@options.html
@options.as_json
def compare(old: Path, new: Path, **given: Any) -> None:
    """Say why two runs of a job took different times.

    OLD and NEW are their logs, in any form that import takes. Each cause is given in seconds, and
    so is what is left unexplained.
    """
    from tez2gspn.api import advice as api
    from tez2gspn.report.differences import report

    keywords = options.keywords(given)
    with alone(new, given["as_json"]), console.progress() as progress:
        compared = api.compare(old, new, progress=progress, **keywords)
    console.warn(compared.warnings)
    if page := given["html"]:
        console.note(f"Wrote {page}.")
    if given["as_json"]:
        console.emit(compared.record())
    else:
        console.show(report(compared))
