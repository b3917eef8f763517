"""The commands on nets: `convert` and `solve`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tez2gspn.cli import console, options
from tez2gspn.cli.batch import Batch, require_replaceable
from tez2gspn.cli.models import present
from tez2gspn.formats import registry
from tez2gspn.report.records import net_size
from tez2gspn.report.run import Run
from tez2gspn.solvers import engines
from tez2gspn.support.errors import Source
from tez2gspn.support.files import is_ours, write_whole
from tez2gspn.transforms.from_uml.to_job import Overrides

_WHICH_FORMAT = (
    "Other tools take no timing or inhibitor arcs from plain PNML: use --to pnpro for Storm and "
    "GreatSPN's editor, greatspn for its simulators, pipe for PIPE, line for LINE."
)


@click.command()
@options.models
@click.option("--to", type=click.Choice(list(registry.FORMATS)), default="pnml", show_default=True,
              help="The format to write.")  # fmt: skip
@options.output
@options.of_model
@options.as_json
def convert(paths: tuple[Path, ...], to: str, output: str | None, **given: Any) -> None:
    """Write nets for other tools.

    MODEL is a .uml file, a folder to search, or a net file. Storm and GreatSPN's editor read
    pnpro, GreatSPN's simulators greatspn, PIPE pipe, LINE line, and Graphviz dot.
    """
    common = options.common(given)
    batch = Batch(paths, common, registry.is_net)

    def work(path: Path) -> None:
        net, job = batch.net(path)
        if not job and (common.overrides != Overrides() or common.unfold):
            fault = "--cv, --unfold, --with-am and workloads change a model, not a net"
            raise Source(str(path)).error(fault, "convert the model instead")
        destination = batch.destination(path, output, registry.FORMATS[to].suffix)
        files, warnings = registry.render(net, to, destination)
        main, *_ = written = [target for target, content in files.items() if content is not None]
        for target in files:
            require_replaceable(target, [path], chosen=bool(output) or is_ours(main))
        write_whole(files)
        console.warn(warnings := (*net.warnings, *warnings))
        if common.as_json:
            warnings = (*(job.warnings if job else ()), *warnings)
            wrote = {"net": {"file": str(main), **net_size(net)}, "files": list(map(str, written))}
            console.emit({"model": str(path), **wrote, "warnings": warnings})
        else:
            console.say(f"{path}: wrote {', '.join(map(str, written))}")
        if to == "pnml" and path == batch.paths[-1]:
            console.note(_WHICH_FORMAT)

    batch.each(work)


@click.command()
@click.argument("paths", metavar="NET...", nargs=-1, required=True,
                type=click.Path(path_type=Path, dir_okay=False))  # fmt: skip
@options.values
@options.of_engine
@options.as_json
def solve(paths: tuple[Path, ...], **given: Any) -> None:
    """Solve a net file, ours or another tool's.

    NET is PNML (ISO, DICE, LINE or PIPE), PNPRO, or GreatSPN's .net. --set fills its templates
    and constants. The answer is each place's mean tokens and each transition's throughput.
    """
    common = options.common(given)
    batch = Batch(paths, common, is_net=lambda _: True)

    def work(path: Path) -> None:
        net, _ = batch.net(path)
        with console.progress() as progress:
            wanted = replace(common.options, progress=progress, every_node=True)
            result = engines.solve(engines.Problem(net), common.engine, wanted)
        console.warn(result.warnings)
        present(Run(path, result, net=net), common, gap=path != batch.paths[-1])

    batch.each(work)
