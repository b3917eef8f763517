"""Logs as a mix in which each run is a class, which is submitted when it really was."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path

from tez2gspn.hadoop.scheduler.capacity import Scheduler, read_scheduler
from tez2gspn.history import day, importing, naming
from tez2gspn.history.readers.reading import source_of
from tez2gspn.history.run import Run
from tez2gspn.loading import hosts, trust
from tez2gspn.loading.members import Member
from tez2gspn.loading.mix import MixSetup
from tez2gspn.loading.request import Request
from tez2gspn.metamodels.distributions import Deterministic
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import DEFAULT_QUEUE, Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.workload import Logged
from tez2gspn.support.errors import NOWHERE, Problems, Source, Tez2GspnError, option
from tez2gspn.support.figures import counted
from tez2gspn.support.names import Names
from tez2gspn.transforms.from_uml.to_job import Overrides
from tez2gspn.transforms.to_uml.project import model_of

_Own = Mapping[str, tuple[Settings, Overrides]]
_MOST_TWICE = 500  # runs; replaying more a second time would take too long
_REFUSED = {
    **dict.fromkeys(
        ("users", "think", "arrival-rate", "arrival_rate", "start"),
        "each run is submitted when it really was",
    ),
    **dict.fromkeys(("slots", "share"), "the nodes and the queues decide what a run gets"),
    "node_cores": "each task takes as long as it did beside the others",
}


@dataclass(frozen=True)
class ReplaySetup(MixSetup):
    """`logged` has each class's submission, and the seconds from that to its DAG's start."""

    logs: tuple[Path, ...] = ()
    logged: Mapping[str, tuple[Logged, float]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    digest: bytes = b""
    _last: list[tuple[object, dict[str, Job]]] = field(default_factory=list, compare=False)

    @property
    def models(self) -> list[Path]:
        return list(self.logs)

    @property
    def digests(self) -> dict[Path, bytes]:
        return dict.fromkeys(self.logs, self.digest)

    def reported(self, settings: Settings) -> list[str]:
        return self.queues_in_use(settings)

    def names(self, settings: Settings) -> list[str]:
        return [n for n in super().names(settings) if n.rpartition(".")[2] not in _REFUSED]

    def require_known(self, settings: Settings) -> None:
        for key, value in settings.items():
            if why := _REFUSED.get(key.rpartition(".")[2]):
                raise value.source.error(f"in a replay {why}", "leave this out")
        super().require_known(settings)

    def trusted(self, settings: Settings, overrides: Overrides) -> Mix:
        return self.tagged(settings).subject(settings, overrides)

    def unchanged(self, settings: Settings, overrides: Overrides) -> Mix | None:
        """A replay misses the logs by a little, which must not pass for a change's effect."""
        if settings and len(self.classes) <= _MOST_TWICE:
            with suppress(Tez2GspnError):  # the settings may be what lets the runs go at all
                return self.trusted({}, overrides)
        return None

    def _jobs(self, own: _Own) -> dict[str, Job]:
        """A study of the queues asks for the same jobs again and again."""
        key = own, [member.beside for member in self.classes.values()]
        if not (self._last and self._last[0][0] == key):
            jobs = hosts.on_one_host(super()._jobs(own))
            self._last[:] = [(key, self._as_logged(jobs))]
        return dict(self._last[0][1])

    def _as_logged(self, jobs: Mapping[str, Job]) -> dict[str, Job]:
        """What is to be said of all runs is said once, and none keeps an origin of its own."""
        found = [each for job in jobs.values() if (each := trust.assess(job))]
        kinds = dict.fromkeys(kind for each in found for kind in each.kinds if kind != "same")
        notes = [trust.error_note(["replay", *kinds])]
        doubts = next((each.warnings for each in found if each.warnings), ())
        logged = {}
        for name, job in jobs.items():
            workload, lead = self.logged[name]
            logged[name] = replace(
                job,
                workload=workload,
                application=replace(job.application, startup=Deterministic(job.startup.mean + lead))
                if lead
                else job.application,
                origin=None,
                notes=tuple(notes),
                warnings=(*self.warnings, *doubts),
            )
        return logged


def open_replay(request: Request, varied: Iterable[str] = ()) -> ReplaySetup:
    """`varied` are the names that a study will set."""
    given = request.overrides
    if given.users or given.think is not None or given.arrival_rate or request.scenario:
        others = ", ".join(map(option, ("users", "think", "arrival_rate", "scenario")))
        raise NOWHERE.error(f"in a replay {_REFUSED['users']}", f"leave out {others}")
    scheduler = read_scheduler(request.queues) if request.queues else None
    problems, source = Problems(), source_of(request.paths[0])
    with request.watch() as progress:
        progress("reading the logs", None)
        runs, left_out = importing.observe_all(
            request.paths, request.dags, request.partial, problems
        )
        progress("fitting each run", None)
        entries = day.entries(runs)
    keys = (key.removeprefix("queue.") for key in (*request.settings, *varied))
    typed = {key.rpartition(".")[0] for key in keys}
    typed |= {v.text for k, v in request.settings.items() if k.rpartition(".")[2] == "queue"}
    names, members, logged = Names(), {}, {}
    for entry in entries:
        run, name = entry.run, names.unique(entry.run.id)
        moved = bool({"queue", f"{name}.queue"} & request.settings.keys())
        who = {
            "queue": _queue(run, request.names, scheduler, typed, moved),
            "user": naming.user_of(run, request.names) if run.names.user else run.id,
        }
        sketch = replace(entry.sketch, scenario={**entry.sketch.scenario, **who})
        members[name] = Member(Path(run.source.file), model_of(sketch, run.source.file), {})
        logged[name] = entry.workload, entry.lead
    warnings = _warnings(source, left_out, list(problems.warnings), scheduler)
    if len({entry.run.id.split("_")[1:2][0] for entry in entries if "_" in entry.run.id}) > 1:
        fault = "the runs' ids are from several starts of YARN, and are taken to be of one cluster"
        warnings.append(source.says(fault, "if they are not, replay each cluster's logs apart"))
    digest = blake2b(repr([(e.sketch, e.workload, e.lead) for e in entries]).encode()).digest()
    return ReplaySetup(members, {}, scheduler, (), request.paths, logged, tuple(warnings), digest)


def _queue(
    run: Run, names: bool, scheduler: Scheduler | None, typed: Collection[str], moved: bool
) -> str:
    """Its real name only where that was asked for, or where the user gave it."""
    real = run.names.queue or DEFAULT_QUEUE
    parent, _, last = real.rpartition(".")
    shown = last if last in (DEFAULT_QUEUE, *typed) else naming.queue_of(run, names)
    if not scheduler:
        return shown
    if scheduler.leaf(real) in scheduler.leaves:
        return scheduler.leaf(real)
    if scheduler.creator(parent or "root"):
        return f"{parent or 'root'}.{shown}"
    if last in scheduler.leaves or moved:
        return last if last in scheduler.leaves else shown
    remedy = f"give the file that the cluster had; {option('names', True)} shows the logs' names"
    raise scheduler.source.error(f"it has no leaf for {shown}, the queue of {run.id}", remedy)


def _warnings(source: Source, left_out: int, told: list[str], file: Scheduler | None) -> list[str]:
    found: list[str] = []
    if left_out:
        fault = f"{counted(left_out, 'run')} that did not succeed or cannot be modelled left out"
        remedy = (
            f"the others get more room than they had; {option('partial', True)} takes what ended"
        )
        found.append(source.says(f"the replay has {fault}", remedy))
    if told:
        found.append(told[0])
    if told[1:]:
        more = counted(len(told) - 1, "more warning")
        found.append(source.says(f"the logs have {more}", "import lists them"))
    if not file:
        fault = "the logs lack the queues' settings, so queues are equal and users have no limit"
        found.append(source.says(fault, f"give the cluster's own files with {option('queues')}"))
    return found
