"""The command on history logs: `import`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tez2gspn.cli import console, options
from tez2gspn.cli.batch import alone
from tez2gspn.profiles.stereotypes import PROFILE_FILE
from tez2gspn.solvers.engines import solve_job
from tez2gspn.support.errors import Source
from tez2gspn.support.files import write_whole
from tez2gspn.transforms.from_uml.model import read_model
from tez2gspn.transforms.from_uml.to_job import to_job
from tez2gspn.transforms.to_net.assembly import to_net
from tez2gspn.transforms.to_uml.project import project_files


@click.command("import")
@click.argument("paths", metavar="LOG...", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", metavar="MODEL.uml", type=options.PATH, default="model.uml",
              show_default=True, help="The model; diagrams and profile go beside it.")  # fmt: skip
@click.option("--dag", "dags", metavar="ID", multiple=True,
              help="The DAG, where a log has several. Repeat it to pool.")  # fmt: skip
@click.option("--partial", is_flag=True, help="Model what ended of a truncated or failed run.")
@click.option("--force", is_flag=True, help="Replace the model if it exists.")
@options.of_simulation
@options.as_json
def import_(
    paths: tuple[Path, ...],
    output: Path,
    dags: tuple[str, ...],
    partial: bool,
    force: bool,
    **given: Any,
) -> None:
    """Make a model from the log of a real run.

    LOG is Tez's history.txt (plain or gzip), the download of the Tez UI or ATSImportTool (zipped
    or not), or Timeline JSON. Several logs of one DAG are pooled.
    """
    if output.suffix.lower() != ".uml":
        raise click.BadParameter("the model's name must end in .uml", param_hint="-o")
    common = options.common(given)
    with alone(output, common):
        for path in (output.with_suffix(suffix) for suffix in (output.suffix, ".notation", ".di")):
            if os.path.exists(path) and not force:
                remedy = "add --force, or choose another with -o"
                raise Source(str(path)).error("the file exists", remedy)
        _import(paths, output, dags, partial, common)


def _import(
    paths: tuple[Path, ...],
    output: Path,
    dags: tuple[str, ...],
    partial: bool,
    common: options.Common,
) -> None:
    from tez2gspn.history.importing import import_logs
    from tez2gspn.report import comparison

    with console.progress() as progress:
        progress("reading the log", None)
        imported = import_logs(paths, dags, partial)
        files = project_files(imported.sketch, output)
        if not os.path.exists(profile := output.with_name(PROFILE_FILE.name)):
            files[profile] = PROFILE_FILE.read_bytes()
        write_whole(files)
        job = to_job(read_model(output), {}, common.overrides)
        result = solve_job(job, to_net(job), "sim", replace(common.options, progress=progress))
    mismatches = comparison.mismatches(imported, result, output)
    console.warn(warnings := (*imported.warnings, *result.warnings, *mismatches))
    if common.as_json:
        console.emit(comparison.record(imported, job, result, output) | {"warnings": warnings})
    else:
        console.show(comparison.report(imported, result, output))
