"""A model and the values of its variables give a `Job`.

Only what can change the result is evaluated, so only those variables need a value. A fault
leaves a stand-in behind and the work goes on, so that one run reports every problem.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.distributions import INSTANT, Distribution
from tez2gspn.metamodels.expressions import Settings, Value
from tez2gspn.metamodels.job import Closed, Edge, Host, Job, Movement, Open, Vertex
from tez2gspn.metamodels.units import COUNT, DATA, SHARE, Dimension
from tez2gspn.profiles import stereotypes as tez
from tez2gspn.profiles.stereotypes import Tagged
from tez2gspn.profiles.vsl.nfp import Reader
from tez2gspn.profiles.vsl.variables import Scope, layered
from tez2gspn.support import limits
from tez2gspn.support.errors import NOWHERE, Problems, Tez2GspnError, option, quoted, require_within
from tez2gspn.transforms.from_uml import requests, rules
from tez2gspn.transforms.from_uml.model import Model
from tez2gspn.transforms.from_uml.wiring import Flow


@dataclass(frozen=True)
class Overrides:
    """What a run may change besides variables."""

    cv: float | None = None
    with_am: bool = False
    users: int | None = None
    think: float | None = None
    arrival_rate: float | None = None

    def __post_init__(self) -> None:
        # 0 is a fixed time; just above it, a gamma's shape would overflow.
        require_within("cv", self.cv or None, 1e-6, 100)
        require_within("users", self.users, 1, limits.USERS, whole=True)
        require_within("think", self.think or None, 1e-9, 1e12)
        require_within("arrival_rate", self.arrival_rate, 1e-12, 1e9)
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
    if missing := {name: uses for name, uses in evaluation.scope.missing.items() if uses}:
        raise MissingValuesError(missing, tuple(evaluation.problems.errors))
    evaluation.problems.raise_any()
    return job


class Evaluation:
    def __init__(self, model: Model, settings: Settings, overrides: Overrides) -> None:
        self.problems = Problems(model.errors, model.warnings)
        self.scope = Scope(layered(model.declared, settings), self.problems)
        self._model, self._overrides = model, overrides
        self._read = Reader(self.scope, self.problems)
        self._unread: set[Value] = set()

    def job(self) -> Job:
        model = self._model
        flow_tags = [edge for flow in model.flows for edge in flow.edges]
        for tagged in (model.scenario, *model.vertices, *flow_tags):
            self._refuse(tagged, tez.VERTEX.refused)
        for tagged in model.steps:
            self._refuse(tagged, tez.STEP.refused)
        cap = self._count(model.scenario, "maxTaskParallelism", 0, least=-limits.TOKENS)
        hosts, edges = self._hosts(), self._edges()
        inputs = defaultdict(set)
        for edge in edges:
            inputs[edge.consumer].add(edge.movement)
        ranked = sorted(model.vertices, key=self._rank)
        vertices = tuple(self._vertex(v, hosts, inputs[v.name]) for v in ranked)
        outputs, deadline = requests.read(model, hosts, self._read, self.problems)
        job = Job(
            name=model.scenario.name,
            vertices=vertices,
            edges=edges,
            hosts=tuple(host for host, _ in hosts.values()),
            initial_nodes=model.initial_nodes,
            final_nodes=model.final_nodes,
            startup=self._duration(model.scenario, "hostDemand"),
            cap=cap if cap > 0 else None,
            workload=self._workload(),
            outputs=outputs,
            deadline=deadline,
            variables=self.scope.values,
            source=model.scenario.source,
        )
        rules.check(job, self._unsure(), self.problems)
        return replace(job, warnings=tuple(self.problems.warnings))

    def _unsure(self) -> set[str] | None:
        """The elements whose sizes hold a stand-in; None if nothing at all went unread."""
        names = {value.source.element for value in self._unread}
        names |= {v.name for v in self._model.vertices if "parallelism" not in v.tags}
        return names if self.problems.errors or self.scope.missing else None

    def _rank(self, vertex: Tagged) -> tuple[int, Fraction]:
        return self._model.depth[vertex.name], -self._number(vertex, "priority", Fraction(0))

    def _hosts(self) -> dict[str, tuple[Host, Fraction]]:
        """The hosts in use, each with its speed."""
        model, used = self._model, set(self._model.host_of.values())
        hosts = {}
        for tagged in model.hosts:
            runs_master = self._overrides.with_am and tagged is model.hosts[0]
            if tagged.name not in used and not runs_master:
                continue
            limited = "memSize" in tagged.tags
            host = Host(
                tagged.name,
                cores=self._count(tagged, "resMult", 1),
                memory=float(self._positive(tagged, "memSize", DATA)) if limited else None,
                launch=self._duration(tagged, "cntxtSwT"),
                source=tagged.source,
            )
            if runs_master:
                cores, memory = self._container(host, "amVirtualCores", "amMemory")
                host = replace(host, reserved_cores=cores, reserved_memory=memory)
            hosts[host.name] = host, self._positive(tagged, "speedFactor", COUNT)
        return hosts or {"": (Host(""), Fraction(1))}

    def _container(
        self, host: Host, cores_tag: str, memory_tag: str, vertex: Tagged | None = None
    ) -> tuple[int, int]:
        """Cores and memory: the vertex's own, else the scenario's."""

        def size(own: str, shared: str, default: int, dimension: Dimension) -> int:
            if vertex and own in vertex.tags:
                return self._count(vertex, own, default, dimension=dimension)
            return self._count(self._model.scenario, shared, default, dimension=dimension)

        cores, memory = tez.DEFAULT_CORES, tez.DEFAULT_MEMORY
        if host.cores is not None:
            cores = size("virtualCores", cores_tag, cores, COUNT)
        if host.memory is not None:
            memory = size("memory", memory_tag, memory, DATA)
        return cores, memory

    def _vertex(
        self, tagged: Tagged, hosts: dict[str, tuple[Host, Fraction]], inputs: set[Movement]
    ) -> Vertex:
        host, speed = hosts.get(self._model.host_of.get(tagged.name, ""), (Host(""), Fraction(1)))
        tasks = self._count(tagged, "parallelism", 1, most=limits.PARALLELISM)
        cores, memory = self._container(host, "taskVirtualCores", "taskMemory", tagged)
        time = distributions.scaled(self._duration(tagged, "hostDemand"), float(1 / speed))
        low, high = self._fractions(tagged, inputs)
        return Vertex(tagged.name, tasks, time, host, cores, memory, low, high, tagged.source)

    def _fractions(self, vertex: Tagged, inputs: set[Movement]) -> tuple[Fraction, Fraction]:
        given = [
            vertex.tags[t][0] for t in ("minSrcFraction", "maxSrcFraction") if t in vertex.tags
        ]
        if not inputs or Movement.ONE_TO_ONE in inputs:
            where = "a vertex with a one-to-one input" if inputs else "a root"
            for value in given:
                self.problems.warn(value.source, f"{value.tag} has no effect on {where}")
            return Fraction(1), Fraction(1)
        pace = Movement.SCATTER_GATHER if Movement.SCATTER_GATHER in inputs else Movement.BROADCAST
        low, high = tez.DEFAULT_FRACTIONS[pace]
        low = self._number(vertex, "minSrcFraction", low, SHARE)
        high = self._number(vertex, "maxSrcFraction", max(low, high), SHARE)
        if "minSrcFraction" not in vertex.tags:
            low = min(low, high)
        if not 0 <= low <= high <= 1 and self._unread.isdisjoint(given):
            self.problems.error(
                given[0].source,
                f"slow start from {float(low):g} to {float(high):g} is not possible",
                "keep 0 <= minSrcFraction <= maxSrcFraction <= 1",
            )
        return low, high

    def _edges(self) -> tuple[Edge, ...]:
        edges: dict[tuple[str, str], Edge] = {}
        for flow in self._model.flows:
            for edge in self._readings(flow):
                first = edges.setdefault((flow.producer, flow.consumer), edge)
                if (first.movement, first.fetch) != (edge.movement, edge.fetch):
                    fault = f"line {first.source.line} gives these vertices a different edge"
                    self.problems.error(edge.source, fault, "keep one TezEdge")
        return tuple(edges.values())

    def _readings(self, flow: Flow) -> list[Edge]:
        ends = flow.producer, flow.consumer
        if not flow.edges:
            fault = "the flow has no TezEdge, and is taken as scatter-gather"
            self.problems.warn(flow.source, fault, "apply TezEdge to say what it is")
            return [Edge(*ends, Movement.SCATTER_GATHER, source=flow.source)]
        return [
            Edge(*ends, self._movement(e), self._duration(e, "hostDemand"), e.source)
            for e in flow.edges
        ]

    def _movement(self, edge: Tagged) -> Movement:
        if "dataMovementType" not in edge.tags:
            return tez.DEFAULT_MOVEMENT
        value = edge.tags["dataMovementType"][0]
        for movement in Movement:
            if movement.value.lower() == re.sub(r"[\s_-]", "", value.text).lower():
                return movement
        fault = f"{value.tag} {quoted(value.text)} is no data movement"
        self.problems.error(value.source, fault, "use OneToOne, ScatterGather or Broadcast")
        return Movement.SCATTER_GATHER

    def _workload(self) -> Closed | Open | None:
        options, source = self._overrides, self._model.scenario.source
        given = {k: v for k in ("users", "think") if (v := getattr(options, k)) is not None}
        if options.arrival_rate is not None:
            return Open(options.arrival_rate)
        found: list[dict[str, Fraction]] = []
        with self.problems.noted():
            for value in self._model.workloads if len(given) < 2 else ():
                found.append(self._read.workload(value, [*given, "arrival_rate"] if given else []))
                if found[-1] != found[0]:
                    raise value.source.error("the job has two different workloads", "keep one")
            parts = (found[0] if found else {}) | given
            if "users" in parts:
                return Closed(int(parts["users"]), float(parts.get("think", 0)))
            if "think" in parts:
                raise source.error("a think time needs users", f"add {option('users')}")
            if parts:
                return Open(float(parts["arrival_rate"]))
        return None

    def _refuse(self, tagged: Tagged, refused: tuple[str, ...]) -> None:
        for value in (v for tag in refused for v in tagged.tags.get(tag, ())):
            if not requests.is_neutral(value, self._read):
                remedy = "remove it, and put any time in the hostDemand of a Tez stereotype"
                fault = f"{value.tag} would change the result, and is not modelled here"
                self.problems.error(value.source, fault, remedy)

    def _duration(self, tagged: Tagged, tag: str) -> Distribution:
        if values := tagged.tags.get(tag):
            with self.problems.noted():
                law, cv = self._read.duration(values), self._overrides.cv
                return law if cv is None else distributions.with_cv(law.mean, cv)
        return INSTANT

    def _count(
        self,
        tagged: Tagged,
        tag: str,
        default: int,
        least: int = 1,
        most: int = limits.TOKENS,
        dimension: Dimension = COUNT,
    ) -> int:
        for value in tagged.tags.get(tag, ())[:1]:
            with self.problems.noted():
                return self._read.count(value, least, most, dimension)
            self._unread.add(value)
        return default

    def _number(
        self, tagged: Tagged, tag: str, default: Fraction, dimension: Dimension = COUNT
    ) -> Fraction:
        for value in tagged.tags.get(tag, ())[:1]:
            with self.problems.noted():
                return self._read.number(value, dimension)
            self._unread.add(value)
        return default

    def _positive(self, tagged: Tagged, tag: str, dimension: Dimension) -> Fraction:
        for value in tagged.tags.get(tag, ())[:1]:
            with self.problems.noted():
                return self._read.positive(value, dimension)
            self._unread.add(value)
        return Fraction(1)
