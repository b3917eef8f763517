"""Whether a mix's net had too few copies of a class, so that admitted jobs waited for one."""

from dataclasses import replace

from tez2gspn.metamodels.measures import WITHOUT_COPY
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Result
from tez2gspn.support.errors import Source, listed, option

_OF_THE_INTERVAL = 0.1  # an error this much smaller than the precision leaves the coverage as it is


def of(result: Result, options: Options) -> list[str]:
    """The classes whose response time that wait has changed."""
    share = 0 if result.engine == "exact" else _OF_THE_INTERVAL * min(options.precision, 0.05)
    return [
        name
        for name, job in result.jobs.items()
        if (wait := result.measures.get(_key(name)))
        and wait.mean > share * job.response_time.mean + 1e-9
    ]


def told(result: Result, source: Source, options: Options) -> Result:
    """With a warning in place of those measures."""
    warnings, keys = result.warnings, set(map(_key, result.jobs))
    if short := of(result, options):
        fault = f"the net has too few copies of {listed(short)}, so their times are too long"
        remedy = f"solve the models, which adds copies, with enough {option('max_seconds')}"
        warnings += (source.says(fault, remedy),)
    measures = {key: measure for key, measure in result.measures.items() if key not in keys}
    return replace(result, measures=measures, warnings=warnings)


def _key(name: str) -> str:
    return f"jobs.{name}.{WITHOUT_COPY}"
