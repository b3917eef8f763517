"""The commands on nets: `convert`, `solve` and `inspect`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tez2gspn.api import nets
from tez2gspn.api.batch import Conversions
from tez2gspn.cli import console, options
from tez2gspn.cli.failures import Warnings, each
from tez2gspn.loading.batch import Batch, Entry
from tez2gspn.questions import inspection, records
from tez2gspn.questions.prediction import predict
from tez2gspn.report import inspection as inspection_report
from tez2gspn.report import run as run_report
from tez2gspn.report.document import Document

_WHICH_FORMAT = (
    "Other tools take no timing or inhibitor arcs from plain PNML: use --to pnpro for Storm and "
    "GreatSPN's editor, greatspn for its simulators, pipe for PIPE, line for LINE."
)
_net = click.option("--net", metavar="NAME", help="The net, where a file has several.")


def _show(document: Document, entry: Entry, batch: Batch) -> None:
    console.show(document)
    if entry is not batch.entries[-1]:
        console.say("")


@click.command()
@options.models
@click.option("--to", type=click.Choice(list(nets.FORMATS)),
              help="The format; Storm reads pnpro.  "
                   "[default: by the suffix of -o, or pnml]")  # fmt: skip
@options.output
@options.of_model
@options.of_mix
@_net
@options.as_json
def convert(
    paths: tuple[Path, ...], to: str | None, output: str | None, as_json: bool, **given: Any
) -> None:
    """Write nets for other tools.

    MODEL is a .uml file, a folder to search, a log or a net. Storm and GreatSPN's editor read
    pnpro, GreatSPN's simulators greatspn, PIPE pipe, LINE line, and Graphviz dot.
    """
    request = options.request(paths, given)
    batch = Batch(request, nets.is_net)
    conversions = Conversions(batch, output, to)
    told = Warnings()

    def work(entry: Entry) -> None:
        subject = entry.case(request).subject
        told.tell(entry, subject.warnings)
        net = nets.problem_of(subject, request.unfold).net
        files, warnings = conversions.write(entry, net)
        told.tell(entry, warnings)
        query = nets.storm_query(net) if conversions.to == "pnpro" else None
        if as_json:
            wrote = {
                "net": {"file": str(files[0]), **records.net_size(net)},
                "files": [*map(str, files)],
            }
            wrote |= {"query": query} if query else {}
            warnings = *subject.warnings, *warnings
            console.emit({"model": entry.label, **wrote, "warnings": warnings})
        else:
            console.say(f"{entry.label}: wrote {', '.join(map(str, files))}")
            if query:
                console.say(f"Storm's query for the response time: {query}")
        if conversions.to == "pnml" and entry is batch.entries[-1]:
            console.note(_WHICH_FORMAT)

    each(batch, work, as_json, told.close)


@click.command()
@click.argument("paths", metavar="NET...", nargs=-1, required=True,
                type=click.Path(path_type=Path, dir_okay=False))  # fmt: skip
@_net
@options.values
@options.engine("exact for another tool's net with few states, or else sim")
@options.of_simulation
@options.max_states
@options.deadline
@options.as_json
def solve(paths: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Solve a net file, ours or another tool's.

    NET is PNML (ISO, DICE, LINE or PIPE), PNPRO, or GreatSPN's .net. --set fills its templates
    and constants. The answer is each place's mean tokens and each transition's throughput.
    Giving --runs, --seed or --precision asks for a simulation.
    """
    source = click.get_current_context().get_parameter_source
    typed = {name: v for name, v in given.items() if source(name) is not ParameterSource.DEFAULT}
    request = options.request(paths, typed)
    batch = Batch(request, is_net=lambda _: True)

    def work(entry: Entry) -> None:
        case = entry.case(request)
        solved = predict(nets.problem_of(case.subject), case.label, request)
        console.warn(solved.result.warnings)
        if as_json:
            console.emit(records.record(solved))
        else:
            _show(run_report.document(solved), entry, batch)

    each(batch, work, as_json)


@click.command()
@options.models
@options.of_model
@options.of_mix
@_net
@click.option("--max-states", type=int, metavar="N",
              help="The most markings to search.  "
                   "[default: 50,000, and fewer in a large net]")  # fmt: skip
@options.max_seconds
@options.as_json
def inspect(paths: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Prove what a net can and cannot do.

    MODEL is a .uml file, a folder to search, a log or a net. The answer is its invariants, the
    bounds of its places, its dead transitions, whether it can deadlock, and a model's bottleneck.
    """
    request = options.request(paths, given)
    batch = Batch(request, nets.is_net)

    def work(entry: Entry) -> None:
        problem = nets.problem_of(entry.case(request).subject, request.unfold)
        found = inspection.inspect(problem, entry.label, request, given["max_states"])
        console.warn(found.warnings)
        if as_json:
            console.emit(found.record())
        else:
            _show(inspection_report.document(found), entry, batch)

    each(batch, work, as_json)
