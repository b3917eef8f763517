"""The commands on nets: `solve`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tez2gspn.cli import console, options
from tez2gspn.cli.batch import Batch
from tez2gspn.cli.models import present
from tez2gspn.formats import registry
from tez2gspn.report.run import Run
from tez2gspn.solvers.engines import solve_net


@click.command()
@click.argument("path", metavar="NET", type=options.PATH)
@options.values
@options.of_engine
@options.as_json
def solve(path: Path, **given: Any) -> None:
    """Solve a net file: mean tokens and throughputs."""
    common = options.common(given)

    def work(path: Path) -> None:
        net = registry.read(path, common.settings)
        with console.progress() as progress:
            wanted = replace(common.options, progress=progress, every_node=True)
            result = solve_net(net, common.engine, wanted)
        console.warn(result.warnings)
        present(Run(path, result, net=net), common)

    Batch([path], common, is_net=lambda _: True).each(work, common.settings)
