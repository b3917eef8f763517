"""Predict the performance of Apache Tez applications with stochastic Petri nets.

The names in `__all__` are the public API, and keep working from release to release. The modules
below this one may change.
"""

from tez2gspn.api.logs import import_log
from tez2gspn.api.nets import load, read, solve, to_snakes, transform, write
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.result import Measure, Result
from tez2gspn.support.errors import Tez2GspnError

__all__ = [
    "Job",
    "Measure",
    "Net",
    "Result",
    "Tez2GspnError",
    "import_log",
    "load",
    "read",
    "solve",
    "to_snakes",
    "transform",
    "write",
]
