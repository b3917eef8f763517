"""Predict the performance of Apache Tez applications with stochastic Petri nets.

The names in `__all__` are the public API, and keep working from release to release. The modules
below this one may change. Each name is imported when it is first used, so that a command starts
quickly.
"""

from importlib import import_module

TYPE_CHECKING = False  # type checkers know this name, and `typing` is slow to import
if TYPE_CHECKING:
    from tez2gspn.api.logs import advise as advise
    from tez2gspn.api.logs import compare as compare
    from tez2gspn.api.logs import import_log as import_log
    from tez2gspn.api.logs import survey as survey
    from tez2gspn.api.models import check as check
    from tez2gspn.api.models import load as load
    from tez2gspn.api.models import params as params
    from tez2gspn.api.models import save as save
    from tez2gspn.api.nets import inspect as inspect
    from tez2gspn.api.nets import read as read
    from tez2gspn.api.nets import to_snakes as to_snakes
    from tez2gspn.api.nets import transform as transform
    from tez2gspn.api.nets import write as write
    from tez2gspn.api.runs import size as size
    from tez2gspn.api.runs import solve as solve
    from tez2gspn.api.runs import sweep as sweep
    from tez2gspn.metamodels.application import Edge as Edge
    from tez2gspn.metamodels.application import Vertex as Vertex
    from tez2gspn.metamodels.cluster import Container as Container
    from tez2gspn.metamodels.cluster import Host as Host
    from tez2gspn.metamodels.cluster import Queue as Queue
    from tez2gspn.metamodels.distributions import Deterministic as Deterministic
    from tez2gspn.metamodels.distributions import Exponential as Exponential
    from tez2gspn.metamodels.distributions import Gamma as Gamma
    from tez2gspn.metamodels.distributions import Normal as Normal
    from tez2gspn.metamodels.distributions import Triangular as Triangular
    from tez2gspn.metamodels.distributions import Uniform as Uniform
    from tez2gspn.metamodels.job import Job as Job
    from tez2gspn.metamodels.mix import Mix as Mix
    from tez2gspn.metamodels.net import Net as Net
    from tez2gspn.metamodels.scheduling import Preemption as Preemption
    from tez2gspn.metamodels.scheduling import Scheduling as Scheduling
    from tez2gspn.metamodels.workload import Closed as Closed
    from tez2gspn.metamodels.workload import Once as Once
    from tez2gspn.metamodels.workload import Open as Open
    from tez2gspn.questions.sizing.answer import Sizing as Sizing
    from tez2gspn.questions.sweep.answer import Sweep as Sweep
    from tez2gspn.solvers.result import Measure as Measure
    from tez2gspn.solvers.result import Result as Result
    from tez2gspn.support.errors import Tez2GspnError as Tez2GspnError

_HOMES = {
    "api.logs": "advise compare import_log survey",
    "api.models": "check load params save",
    "api.nets": "inspect read to_snakes transform write",
    "api.runs": "size solve sweep",
    "metamodels.application": "Edge Vertex",
    "metamodels.cluster": "Container Host Queue",
    "metamodels.distributions": "Deterministic Exponential Gamma Normal Triangular Uniform",
    "metamodels.job": "Job",
    "metamodels.mix": "Mix",
    "metamodels.net": "Net",
    "metamodels.scheduling": "Preemption Scheduling",
    "metamodels.workload": "Closed Once Open",
    "questions.sizing.answer": "Sizing",
    "questions.sweep.answer": "Sweep",
    "solvers.result": "Measure Result",
    "support.errors": "Tez2GspnError",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name):
        if name not in _HOME_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)

    def __dir__():
        return [*globals(), *__all__]
