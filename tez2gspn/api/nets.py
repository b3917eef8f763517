"""The functions of the public API. Each raises `Tez2GspnError` on bad input."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from tez2gspn.formats import registry
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Net
from tez2gspn.profiles.vsl import variables
from tez2gspn.solvers import engines
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Result
from tez2gspn.studies.loading import open_model, settings_from
from tez2gspn.support.files import write_whole
from tez2gspn.transforms.from_uml.to_job import Overrides
from tez2gspn.transforms.to_net.assembly import to_net


def load(
    path: str | PathLike[str],
    values: Mapping[str, object] | None = None,
    *,
    params: str | PathLike[str] | None = None,
    scenario: str | None = None,
    cv: float | None = None,
    with_am: bool = False,
    users: int | None = None,
    think: float | None = None,
    arrival_rate: float | None = None,
) -> Job:
    """Read a Papyrus model. `values` win over the TOML file `params`; times are in seconds."""
    loaded = open_model(Path(path), scenario)
    settings = settings_from(Path(params) if params else None, variables.given(values or {}))
    variables.require_known(settings, loaded.model.variable_names)
    return loaded.job(settings, Overrides(cv, with_am, users, think, arrival_rate))


def transform(job: Job, *, unfold: bool = False) -> Net:
    """Apply the patterns P1 to P10. `unfold` keeps a lane for each task of a one-to-one edge."""
    return to_net(job, unfold)


def solve(
    subject: Job | Net,
    engine: str = "sim",
    *,
    precision: float = Options.precision,
    runs: int | None = None,
    max_seconds: float = Options.max_seconds,
    seed: int = Options.seed,
    threads: int | None = None,
    max_states: int = Options.max_states,
) -> Result:
    """Solve with `sim`, `exact` or, for a job, `fluid`.

    A job's result has its output variables; a net's has every place and transition.
    """
    is_net = isinstance(subject, Net)
    options = Options(precision, runs, max_seconds, seed, threads, max_states, every_node=is_net)
    return engines.solve(engines.Problem(subject), engine, options)


def write(net: Net, path: str | PathLike[str], to: str = "pnml") -> tuple[str, ...]:
    """Write the net in a format of `tez2gspn convert`, and return any warnings."""
    files, warnings = registry.render(net, to, Path(path))
    write_whole(files)
    return warnings


def read(path: str | PathLike[str], values: Mapping[str, object] | None = None) -> Net:
    """Read a net file, ours or another tool's. `values` fill its templates and constants."""
    settings = variables.given(values or {})
    net, names = registry.read(Path(path), settings)
    variables.require_known(settings, names)
    return net


def to_snakes(net: Net) -> Any:
    """The net without times or priorities, as a `snakes.nets.PetriNet` with the same ids."""
    from tez2gspn.formats import snakes

    return snakes.to_snakes(net)
