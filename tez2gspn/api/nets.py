"""Petri nets: making them from jobs, and reading and writing their files."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from tez2gspn.formats import greatspn, registry
from tez2gspn.formats.pnpro import storm_query as storm_query
from tez2gspn.formats.registry import FORMATS as FORMATS
from tez2gspn.formats.registry import is_net as is_net
from tez2gspn.loading import arguments
from tez2gspn.loading.arguments import File, Time, Values
from tez2gspn.loading.request import Request
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.profiles.vsl import variables
from tez2gspn.questions import inspection
from tez2gspn.questions.inspection import Inspection
from tez2gspn.solvers.engines import Problem
from tez2gspn.solvers.options import Options
from tez2gspn.support.errors import Source, option
from tez2gspn.support.files import Outputs, head_of, is_ours, write_whole

_BY_SUFFIX = {".pnpro": "pnpro", ".net": "greatspn", ".dot": "dot"}


def transform(job: Job | Mix, *, unfold: bool = False) -> Net:
    """Make the Petri net of a job or a mix.

    Args:
        job: A `Job` or a `Mix`.
        unfold: Keep a lane for each task of a one-to-one edge, even where that changes no result.
    """
    if not isinstance(job, Job | Mix):
        raise arguments.wrong("job", job, "give a Job or a Mix, such as load returns")
    return problem_of(job, unfold).net


def write(net: Net | Job | Mix, path: File, to: str | None = None) -> tuple[str, ...]:
    """Write a net to a file, and return any warnings. A model is never replaced.

    Nor is the file that the net was read from, unless that is our own PNML, which loses nothing.

    Args:
        net: A `Net`, or the job or mix whose net is meant.
        path: The file.
        to: "pnml", "dice", "pipe", "line", "pnpro", "greatspn" or "dot". By default the suffixes
            .pnpro, .net and .dot say which, and any other is PNML.
    """
    net, path = problem_of(net, name="net").net, arguments.as_path(path)
    to = format_for(path, arguments.as_text(to, "to"))
    is_saved_back = to == format_for(path, None) == "pnml" and is_ours(path)
    outputs = Outputs([] if is_saved_back else [net.source.file])
    return export(net, to, outputs.claim(main_file(path, to)), outputs).warnings


def read(
    path: File, values: Values | None = None, *, params: File | None = None, net: str | None = None
) -> Net:
    """Read a net file, ours or another tool's.

    Args:
        path: A PNML, PNPRO or GreatSPN .net file.
        values: Values of its templates and constants, by name.
        params: A TOML file of such values. `values` win over it.
        net: The name of the net, where the file has several.
    """
    request = Request.of([arguments.as_path(path)], values, params=params, net=net)
    found, names = registry.read(request.paths[0], request.settings, request.net)
    variables.require_known(request.settings, names)
    return found


def inspect(
    subject: Job | Mix | Net,
    *,
    max_states: int | None = None,
    max_seconds: Time = Options.max_seconds,
    unfold: bool = False,
) -> Inspection:
    """Find a net's invariants, bounds, dead transitions, deadlock and bottleneck.

    Args:
        subject: A `Net`, or the job or mix whose net is meant.
        max_states: The most markings to search; 50,000 by default, and fewer in a large net.
        max_seconds: End the search after this long.
        unfold: As for `transform`.
    """
    problem = problem_of(subject, unfold)
    request = Request.of([], max_states=max_states, max_seconds=max_seconds)
    return inspection.inspect(problem, subject.source.file, request, max_states)


def to_snakes(net: Net) -> Any:
    """The net without times or priorities, as a `snakes.nets.PetriNet` with the same ids.

    Args:
        net: A `Net`.
    """
    from tez2gspn.formats import snakes

    return snakes.to_snakes(problem_of(net, name="net").net)


def problem_of(subject: object, unfold: object = False, name: str = "subject") -> Problem:
    if not isinstance(subject, Job | Mix | Net):
        raise arguments.wrong(name, subject, "give a Job, a Mix or a Net, as load and read return")
    if (unfold := arguments.as_flag(unfold, "unfold")) and isinstance(subject, Net):
        fault = f"{option('unfold')} changes a model, not a net"
        raise subject.source.error(fault, "give the model instead")
    return Problem(subject, unfold)


def format_for(path: File | None, to: str | None) -> str:
    return to if to is not None else _BY_SUFFIX.get(Path(path or "").suffix.lower(), "pnml")


def main_file(path: Path, to: str) -> Path:
    """GreatSPN's files share a name, which may be given with any of their suffixes or with none."""
    if to != "greatspn" or not path.name:
        return path
    return path.with_name(
        f"{path.stem if path.suffix.lower() in greatspn.SUFFIXES else path.name}.net"
    )


class Exported(NamedTuple):
    files: list[Path]
    warnings: tuple[str, ...]


def export(net: Net, to: str, main: Path, outputs: Outputs) -> Exported:
    """Write the file `main`, which has been claimed, and those that its format has beside it."""
    files, warnings = registry.render(net, to, main)
    for path, content in list(files.items())[1:]:
        is_stale = path.suffix == ".dis" and greatspn.wrote_distributions(main)
        if content is not None:
            is_same = head_of(path, len(content) + 1) == content
            outputs.claim(path, chosen=is_stale or is_same, owner=str(main))
        elif not is_stale:
            del files[path]
            if os.path.isfile(path):
                fault = "tez2gspn did not write this file, and leaves it, but it would be read with"
                warnings += (Source(str(path)).says(f"{fault} {main.name}", "move it"),)
    write_whole(files)
    return Exported([path for path, content in files.items() if content is not None], warnings)
