"""The command on history logs: `import`."""

from pathlib import Path
from typing import Any

import click

from tez2gspn.cli import console, options
from tez2gspn.cli.batch import alone
from tez2gspn.support.errors import Tez2GspnError


@click.command("import")
@click.argument("paths", metavar="LOG...", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", metavar="MODEL.uml|FOLDER/", default="model.uml", show_default=True,
              help="One model of all the runs, or a folder with one for each job.")  # fmt: skip
@click.option("--dag", metavar="ID", multiple=True,
              help="The DAG, where a log has several. Repeat it to pool.")  # fmt: skip
@click.option("--name", metavar="TITLE", help="The model's title.  [default: the run's id]")
@click.option("--partial", is_flag=True, help="Model what ended of a truncated or failed run.")
@click.option("--force", is_flag=True, help="Replace the model if it exists.")
@options.html
@options.of_simulation
@options.as_json
def import_(paths: tuple[Path, ...], output: str, as_json: bool, **given: Any) -> None:
    """Make models from the logs of real runs.

    LOG is Tez's history.txt or protobuf history, the output of yarn logs, the download of the Tez
    UI or ATSImportTool, Timeline JSON, or MapReduce's .jhist. It may be compressed, a folder, a zip
    or tar archive, or - for standard input. Runs of one job are pooled.
    """
    from tez2gspn.api.logs import import_log, is_folder  # these load NumPy, which --help must not
    from tez2gspn.report import imports

    try:
        as_table = is_folder(output)
    except Tez2GspnError as error:
        raise click.BadParameter(str(error), param_hint="-o") from None
    keywords = options.keywords(given)
    with alone(Path(output), as_json), console.progress() as progress:
        imported = import_log(paths, output, progress=progress, **keywords)
    console.warn(imported.warnings)
    if page := keywords["html"]:
        console.note(f"Wrote {page}.")
    if as_json:
        for model in imported.models:
            console.emit(model.record())
    else:
        console.show(imports.of_folder(imported) if as_table else imports.of_one(*imported.models))
