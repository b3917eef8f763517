"""A model and the values of its variables give a `Job`.

Only what can change the result is evaluated, so only those variables need a value. A fault
leaves a stand-in behind and the work goes on, so that one run reports every problem.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from tez2gspn.metamodels.application import ANY_HOST, IDLE_TIMEOUT, Edge, Vertex
from tez2gspn.metamodels.cluster import USUAL, Host, Queue
from tez2gspn.metamodels.expressions import Settings, Value, Variable
from tez2gspn.metamodels.job import DEFAULT_QUEUE, Job, MisfitError
from tez2gspn.metamodels.origin import Origin
from tez2gspn.metamodels.units import COUNT, SHARE
from tez2gspn.metamodels.workload import Closed, Once, Open, Workload
from tez2gspn.profiles import stereotypes as tez
from tez2gspn.profiles.stereotypes import Tagged
from tez2gspn.profiles.vsl.nfp import Reader
from tez2gspn.profiles.vsl.variables import Scope, layered
from tez2gspn.support import limits
from tez2gspn.support.errors import NOWHERE, Problems, Source, Tez2GspnError, option, require_within
from tez2gspn.transforms.from_uml import requests
from tez2gspn.transforms.from_uml.dag import read_edges, read_vertex
from tez2gspn.transforms.from_uml.model import Model
from tez2gspn.transforms.from_uml.resources import container, cut_to_slots, read_host, read_queues
from tez2gspn.transforms.from_uml.retagging import retagged
from tez2gspn.transforms.from_uml.skew import with_heavy_tasks
from tez2gspn.transforms.from_uml.tags import Tags

_MASTER_TAGS = "amVirtualCores", "amMemory", "amStartTime"


@dataclass(frozen=True)
class Overrides:
    """What a run may change besides variables. `start`, `queue`, `user` count only `in_mix`."""

    cv: float | None = None
    with_am: bool = False
    users: int | None = None
    think: float | None = None
    arrival_rate: float | None = None
    in_mix: bool = False
    start: float | None = None
    queue: str | None = None
    user: str | None = None

    def __post_init__(self) -> None:
        # 0 is a fixed time; just above it, a gamma's shape would overflow.
        require_within("cv", self.cv or None, 1e-6, 100)
        require_within("users", self.users, 1, limits.USERS, whole=True)
        require_within("think", self.think or None, 1e-9, 1e12)
        require_within("arrival_rate", self.arrival_rate, 1e-12, 1e9)
        require_within("start", self.start, 0, 1e12)
        if self.start is not None and (self.users, self.think, self.arrival_rate) != (None,) * 3:
            fault = "a class with a start is submitted once"
            raise NOWHERE.error(fault, "give it a start, or else users or an arrival rate")
        if self.arrival_rate is not None and (self.users, self.think) != (None, None):
            raise NOWHERE.error("a workload is closed or open", "give users or an arrival rate")


class MissingValuesError(Tez2GspnError):
    """Variables that have no value, each with its uses, after any other problems."""

    def __init__(self, uses: dict[str, list[Value]], others: tuple[str, ...]) -> None:
        remedy = f"give it one with {option('values')} or {option('params')}"
        super().__init__(
            *others,
            *(
                values[0].source.says(f"{values[0].tag} uses ${name}, which has no value", remedy)
                for name, values in uses.items()
            ),
        )
        self.uses, self.others = uses, others


def to_job(model: Model, settings: Settings, overrides: Overrides) -> Job:
    evaluation = Evaluation(model, settings, overrides)
    job = evaluation.job()
    evaluation.raise_any()
    assert job
    return job


def to_queues(model: Model, settings: Settings) -> list[Queue]:
    """The queues that the model's file draws."""
    evaluation = Evaluation(model, settings, Overrides(in_mix=True))
    queues = evaluation.queues()
    evaluation.raise_any()
    return queues


class Evaluation:
    def __init__(self, model: Model, settings: Settings, overrides: Overrides) -> None:
        model = retagged(model, layered(settings))
        self.problems = Problems(model.errors, model.warnings)
        self._settings = layered(model.declared, settings)
        for name, value in layered(settings).items():
            if overrides.cv is not None and name.endswith((".taskWeights", ".runVariation")):
                self.problems.warn(value.source, f"{option('cv')} takes the place of {name}")
        self._origin = model.origin and replace(model.origin, given=frozenset(layered(settings)))
        self._roles = model.origin.roles if model.origin else {}
        self.scope = Scope(self._settings, self.problems, self._roles)
        self._model, self._overrides = model, overrides
        self._tags = Tags(Reader(self.scope, self.problems), self.problems, overrides.cv)
        self._with_am = overrides.with_am or overrides.in_mix
        used = set(model.host_of.values())
        self._hosts_in_use = [
            h for h in model.hosts if h.name in used or (self._with_am and h is model.hosts[0])
        ]
        self.outputs, self._deadline = requests.read(
            model, self._hosts_in_use, self._tags.reader, self.problems
        )

    def raise_any(self) -> None:
        if missing := {name: uses for name, uses in self.scope.missing.items() if uses}:
            raise MissingValuesError(missing, tuple(self.problems.errors))
        self.problems.raise_any()

    def job(self) -> Job | None:
        """None where the problems leave no job."""
        model, tags = self._model, self._tags
        flow_tags = [edge for flow in model.flows for edge in flow.edges]
        for tagged in (model.scenario, *model.vertices, *flow_tags):
            self._refuse(tagged, tez.VERTEX.refused)
        for tagged in model.steps:
            self._refuse(tagged, tez.STEP.refused)
        cap = tags.limit(model.scenario, "maxTaskParallelism")
        hosts = {h.name: read_host(tags, h) for h in self._hosts_in_use}
        edges = read_edges(tags, model.flows)
        vertices = self._vertices(hosts, edges)
        first = next(iter(hosts.values()), ANY_HOST)
        of_master = self._master(first)
        master = of_master["master"] if self._with_am or first.master_allowance else None
        pools = [
            cut_to_slots(tags, h, hosts[h.name], vertices, master if h.name == first.name else None)
            for h in self._hosts_in_use
        ]
        parts = {**self._scenario(), "workload": self._workload(), "cap": cap, **of_master}
        if self._origin:
            self._check_origin(self._origin)
            if self.problems.errors:  # a misfit would only repeat them in the terms of the tags
                return None
            vertices = [with_heavy_tasks(v, self._origin, self.scope.values) for v in vertices]
        try:
            return Job(
                model.scenario.name,
                vertices,
                edges,
                pools,
                model.initial_nodes,
                model.final_nodes,
                outputs=self.outputs,
                deadline=self._deadline,
                variables=self.scope.values,
                warnings=tuple(self.problems.warnings),
                source=model.scenario.source,
                with_am=self._with_am,
                origin=self._origin,
                **parts,
            )
        except Tez2GspnError as error:
            self._note(error)
            return None

    def queues(self) -> list[Queue]:
        return read_queues(self._tags, self._model)

    def _vertices(self, hosts: dict[str, Host], edges: tuple[Edge, ...]) -> list[Vertex]:
        model, tags = self._model, self._tags
        speeds = {h.name: tags.positive(h, "speedFactor", COUNT) for h in self._hosts_in_use}
        inputs = defaultdict(set)
        for edge in edges:
            inputs[edge.consumer].add(edge.movement)
        vertices = []
        for v in sorted(model.vertices, key=self._rank):
            name = model.host_of.get(v.name, "")
            host, speed = hosts.get(name, ANY_HOST), speeds.get(name, 1)
            vertices.append(read_vertex(tags, model.scenario, v, host, speed, inputs[v.name]))
        return vertices

    def _check_origin(self, origin: Origin) -> None:
        """Also a value that no tag needs must be in range, and a container must fit on a node."""
        aside = Scope(self._settings, Problems(), self._roles)
        for name in sorted(origin.given & self._roles.keys() - self.scope.values.keys()):
            with self.problems.noted():
                aside.evaluate(Variable(name), self._settings[name])
        size, room = (
            float(self.scope.values.get(name, 0))
            for name in (origin.container_size, origin.node_memory)
        )
        if size > room > 0:
            self.problems.error(
                Source(self._model.scenario.source.file),
                f"a container of {size:,.0f} MB does not fit on a node of {room:,.0f} MB",
                f"lower {origin.container_memory}, or raise {origin.node_memory}",
            )

    def _note(self, error: Tez2GspnError) -> None:
        """Note what the job refused, unless that may only be the fault of a stand-in."""
        unsure = {value.source.element for value in self._tags.unread}
        unsure |= {
            v.name
            for v in self._model.vertices
            if not v.tags.keys() >= {"parallelism", "hostDemand"}
        }
        if isinstance(error, MisfitError):
            pairs = zip(error.args, error.about, strict=True)
            self.problems.add_errors(text for text, about in pairs if unsure.isdisjoint(about))
        elif not (self.problems.errors or self.scope.missing):
            self.problems.add_errors(error.args)

    def _scenario(self) -> dict[str, Any]:
        scenario, tags, overrides = self._model.scenario, self._tags, self._overrides
        parts: dict[str, Any] = {
            "startup": tags.duration(scenario, "hostDemand"),
            "close_time": tags.duration(scenario, "closeTime"),
            "hold_time": tags.duration(scenario, "holdTime"),
            "reuse": tags.flag(scenario, "containerReuse"),
        }
        if parts["reuse"]:
            parts["reuse_time"] = tags.duration(scenario, "reuseTime")
            parts["idle_timeout"] = tags.mean(scenario, "idleTimeout", IDLE_TIMEOUT)
        if overrides.cv is None:
            parts["run_variation"] = tags.within(scenario, "runVariation", 100, SHARE) or 0
        if overrides.in_mix:
            drawn = tags.first(scenario, "queue", DEFAULT_QUEUE, lambda value: value.text)
            parts["queue"] = overrides.queue or drawn
            user = tags.first(scenario, "user", "", lambda value: value.text)
            parts["user"] = overrides.user or user or None
        return parts

    def _master(self, host: Host) -> dict[str, Any]:
        """Read on the side where it has no effect, since the job may yet be put in a mix."""
        scenario, overrides = self._model.scenario, self._overrides
        if not (self._with_am or scenario.tags.keys() & _MASTER_TAGS):
            return {"master": USUAL}
        problems = Problems()
        scope = Scope(self._settings, problems)
        aside = Tags(Reader(scope, problems), problems, overrides.cv)
        sizes = self._tags if self._with_am or host.master_allowance else aside
        times = self._tags if self._with_am else aside
        return {
            "master": container(sizes, scenario, host, _MASTER_TAGS[:2]),
            "master_start": times.duration(scenario, "amStartTime"),
            "master_is_known": not (problems.errors or scope.missing),
        }

    def _rank(self, vertex: Tagged) -> tuple[int, Fraction]:
        return self._model.depth[vertex.name], -self._tags.number(vertex, "priority", Fraction(0))

    def _workload(self) -> Workload | None:
        options, source = self._overrides, self._model.scenario.source
        given = {k: v for k in ("users", "think") if (v := getattr(options, k)) is not None}
        if options.start is not None:
            return Once(options.start)
        if options.arrival_rate is not None:
            return Open(options.arrival_rate)
        with self.problems.noted():
            parts: dict[str, Any] = given
            if len(given) < 2:
                parts = self._drawn_workload([*given, "arrival_rate"] if given else []) | given
            if "users" in parts:
                return Closed(int(parts["users"]), float(parts.get("think", 0)))
            if "think" in parts:
                raise source.error("a think time needs users", f"add {option('users')}")
            if parts:
                return Open(float(parts["arrival_rate"]))
        if options.in_mix:
            return Once(self._tags.mean(self._model.scenario, "submitTime", 0))
        return None

    def _drawn_workload(self, skip: list[str]) -> dict[str, Fraction]:
        found = []
        for value in self._model.workloads:
            found.append(self._tags.reader.workload(value, skip))
            if found[-1] != found[0]:
                raise value.source.error("the job has two different workloads", "keep one")
        return found[0] if found else {}

    def _refuse(self, tagged: Tagged, refused: tuple[str, ...]) -> None:
        for value in (v for tag in refused for v in tagged.tags.get(tag, ())):
            if not requests.is_neutral(value, self._tags.reader):
                remedy = "remove it, and put any time in the hostDemand of a Tez stereotype"
                fault = f"{value.tag} would change the result, and is not modelled here"
                self.problems.error(value.source, fault, remedy)
