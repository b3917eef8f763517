"""The commands on history logs, such as `import` and `advise`. Each loads NumPy as it runs."""

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from tez2gspn.api.asking import ask
from tez2gspn.cli import console, options
from tez2gspn.cli.failures import alone
from tez2gspn.loading.arguments import as_share
from tez2gspn.loading.request import Request
from tez2gspn.report.document import Document
from tez2gspn.support.errors import Tez2GspnError


@click.command("import")
@click.argument("paths", metavar="LOG...", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", metavar="MODEL.uml|FOLDER/", default="model.uml", show_default=True,
              help="One model of all the runs, or a folder with one for each job.")  # fmt: skip
@options.of_logs
@click.option("--name", metavar="TITLE", help="The model's title.  [default: the run's id]")
@click.option("--force", is_flag=True, help="Replace the model if it exists.")
@options.html
@options.of_simulation
@options.as_json
def import_(
    paths: tuple[Path, ...], output: str, name: str | None, force: bool, as_json: bool, **given: Any
) -> None:
    """Make models from the logs of real runs.

    LOG is Tez's history.txt or protobuf history, the output of yarn logs, the download of the Tez
    UI or ATSImportTool, Timeline JSON, or MapReduce's .jhist. It may be compressed, a folder, a zip
    or tar archive, or - for standard input. Runs of one job are pooled.
    """
    from tez2gspn.questions import imports
    from tez2gspn.report import imports as report

    try:
        as_table = imports.is_folder(output)
    except Tez2GspnError as error:
        raise click.BadParameter(str(error), param_hint="-o") from None
    request = options.request(paths, given)
    with alone(Path(output), as_json):
        imported = ask(lambda asked: imports.import_logs(asked, output, name, force), request)
    console.warn(imported.warnings)
    console.wrote(request.html)
    first = imported.models[0]
    if as_json:
        for model in imported.models:
            console.emit(model.record())
        return
    console.show(report.document(imported) if as_table else report.of_one(first))
    path, nodes = shlex.quote(str(first.path)), int(first.job.variables["nodes"])
    goal = float(f"{0.8 * first.predicted:.2g}")
    if as_table:
        console.say("")
    console.say(
        "You can set nodes, node_memory, container_memory, slots, reuse, data, "
        "and each vertex's tasks and work. Next:"
    )
    console.say(f"  tez2gspn advise {path}")
    console.say(f"  tez2gspn {path} --set nodes={2 * nodes}")
    console.say(f"  tez2gspn size {path} --vary nodes=1:{8 * nodes} --deadline {goal:g}s")


@click.command()
@options.models
@options.price
@options.of_model
@options.of_replay
@options.of_simulation
@options.html
@options.as_json
def advise(paths: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Say what to change in a job, best first, with the settings that do it.

    It tries reducer counts, split sizes, slow start, reuse, container sizes and nodes. Give a
    model, or the logs of one job. From a log it also names a slow node, spills and garbage
    collection. With --replay and --queues, it tries the queues' settings on all the logged runs.
    """
    from tez2gspn.questions.advice import answer, queues
    from tez2gspn.report import advice, queue_advice

    request = options.request(paths, given)
    if request.replay:
        _answer(queues.advise, queue_advice.document, request, paths[0], as_json)
    else:
        _answer(answer.advise, advice.document, request, paths[0], as_json)


@click.command()
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@click.option("--dag", metavar="ID", multiple=True,
              help="The DAG, where a log has several. Twice: OLD's, then NEW's.")  # fmt: skip
@options.names
@options.of_simulation
@options.html
@options.as_json
def compare(old: Path, new: Path, as_json: bool, **given: Any) -> None:
    """Say why two runs of a job took different times.

    OLD and NEW are their logs, in any form that import takes. Each cause is given in seconds, and
    so is what is left unexplained.
    """
    from tez2gspn.questions.compare import answer
    from tez2gspn.report.compare import document

    _answer(answer.compare, document, options.request([old, new], given), new, as_json)


@click.command()
@click.argument("paths", metavar="LOG...", nargs=-1, required=True, type=options.PATH)
@click.option("--since", metavar="DATE", help="The first day or time to take, in UTC.")
@click.option("--until", metavar="DATE", help="The last one.")
@click.option("--csv", metavar="FILE", type=options.PATH, help="Write a row for each run.")
@click.option("--fail-if-slower", metavar="PERCENT",
              help="Exit with 1 if a query has become this much slower: 25%.")  # fmt: skip
@options.price
@options.names
@options.runs
@options.seed
@options.threads
@options.html
@options.as_json
def survey(paths: tuple[Path, ...], csv: Path | None, as_json: bool, **given: Any) -> None:
    """Say where the cluster went, which queries got slower or failed, and what to change.

    LOG is a folder of any logs that import takes, such as those of a week.
    """
    from tez2gspn.questions.survey import answer
    from tez2gspn.report.survey import document

    with options.as_usage():
        period = answer.Period.of(given.pop("since"), given.pop("until"))
        gate = as_share(given.pop("fail_if_slower"), "fail_if_slower")
    question = partial(answer.survey, period=period, csv=csv, gate=gate, may_spawn=True)
    if not _answer(question, document, options.request(paths, given), paths[0], as_json).passed:
        console.fail([f"a query has become at least {100 * (gate or 0):g} % slower"])
        raise click.exceptions.Exit(1)


def _answer(
    question: Callable[[Request], Any],
    document: Callable[[Any], Document],
    request: Request,
    label: Path,
    as_json: bool,
) -> Any:
    with alone(label, as_json):
        answer = ask(question, request)
    console.warn(answer.warnings)
    console.wrote(request.html)
    if as_json:
        console.emit(answer.record())
    else:
        console.show(document(answer))
    return answer
