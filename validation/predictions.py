"""Predictions from logs, to hold against what was measured. `sets` has the measurements."""

import csv
import statistics
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import tez2gspn
from tez2gspn.history.fit import fit
from tez2gspn.history.observed import observe
from tez2gspn.history.readers.reading import read_runs
from tez2gspn.support.errors import Problems
from tez2gspn.support.files import write_whole
from tez2gspn.transforms.to_uml.project import project_files

HERE = Path(__file__).resolve().parent
OWN = HERE / "yarn" / "logs"
YARN = HERE.parent / "tests" / "data" / "yarn-logs"
PRECISION = 0.003
_FOLDER = tempfile.TemporaryDirectory()


@dataclass(frozen=True)
class Point:
    """`factor` is how many times larger or smaller than in the log the changed variable is."""

    group: str
    measured: float
    predicted: float
    factor: float = 1

    @property
    def error(self):
        return self.predicted / self.measured - 1


def factor(one, other):
    return max(float(one) / float(other), float(other) / float(one))


def mean_error(points):
    return statistics.fmean(abs(point.error) for point in points)


def rows(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


@cache
def runs_in(log):
    return [observe(run, False, Problems()) for run in read_runs([log])]


@cache
def _model(*runs):
    model = Path(tempfile.mkdtemp(dir=_FOLDER.name), "model.uml")
    write_whole(project_files(fit([runs_in(log)[dag - 1] for log, dag in runs])[0], model))
    return model


def job_from(logs, values=None, dag=1, **options):
    """The job that one log, or a list of them, imports to."""
    logs = logs if isinstance(logs, list) else [logs]
    return tez2gspn.load(_model(*((log, dag) for log in logs)), values, **options)


def response_time(job, engine="sim"):
    return tez2gspn.solve(job, engine, precision=PRECISION).response_time


def predict(job, engine="sim"):
    return response_time(job, engine).mean
