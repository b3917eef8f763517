"""What the tests of the readers share: a small run, and ways to compare what logs give."""

from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
from log_formats import DATA
from logbook import run, simple_history

from tez2gspn.history.importing import import_logs
from tez2gspn.history.readers.reading import read_runs
from tez2gspn.support.errors import Problems
from tez2gspn.transforms.to_uml.project import project_files

FAULTS = DATA / "faults" / "logs"
YARN = DATA / "yarn-logs"
TASKS = {"Map 1": [(2, 3, 7), (2, 3, 7), (2, 8, 12)], "Reducer 2": [(7, 8, 17)]}
EDGES = [("Map 1", "Reducer 2", "SCATTER_GATHER")]
CONFIG = {"tez.task.resource.memory.mb": "2048"}


def records(dag=1, tasks=TASKS, config=CONFIG, **more):
    """A run of 17 s on two slots."""
    return list(run(tasks, EDGES, config, dag=dag, **more))


PLAIN = simple_history(records())


def read(*paths):
    """The runs, and all the warnings as one text."""
    runs = read_runs(paths, problems := Problems())
    return runs, "\n".join(problems.warnings)


def model_text(*paths, dags=()):
    sketch = import_logs([*map(Path, paths)], dags).sketch
    return project_files(sketch, path := Path("m.uml"))[path].decode()


def facts(value, without=("source", "files", "format", "names")):
    """A run as plain values that can be compared, in which nan is None."""
    if is_dataclass(value):
        names = [field.name for field in fields(value) if field.name not in without]
        return {name: facts(getattr(value, name), without) for name in names}
    if isinstance(value, dict):
        return {key: facts(inner, without) for key, inner in value.items()}
    if isinstance(value, tuple | list | np.ndarray):
        return [facts(inner, without) for inner in value]
    return None if value != value else value
