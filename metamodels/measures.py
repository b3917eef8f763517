"""What a net declares that it wants measured. An engine knows nothing else about jobs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final

Name = tuple[str, ...]
"""Where a measure stands in a result, such as `("hosts", "cluster", "utilization")`."""

PHASES: Final = ("waiting", "preparing", "idle", "working")
"""The stages of a task's life whose times are measured."""

WITHOUT_COPY: Final = "without_copy"
"""The time for which a job of a mix is admitted, and waits for a copy of its class's subnet."""


def throughput_of(primary: Name) -> Name:
    """The name of the rate at which the primary spans of this name end."""
    return *primary[:-1], "throughput"


def on_time_of(primary: Name) -> Name:
    """The name of the share of those spans that meet their deadline."""
    return *primary[:-1], "on_time"


def owner_of(primary: Name) -> str:
    """What the spans of this name belong to, such as a class of a mix. It may be nothing."""
    return primary[-2] if len(primary) > 1 else ""


@dataclass(frozen=True, slots=True)
class Span:
    """The time from a firing of one of `begin` to a firing of one of `end`.

    Several may be open at once, and then they end in the order in which they began. An end that
    finds none open is passed over. Spans of one `name` are measured together; an empty name
    measures nothing.

    A span that `continues` another, which its `begin` ends, is timed from that one's beginning:
    so a job's run continues its wait. A `primary` span is what the question is about. It gets
    percentiles, its interval decides when a simulation stops, and it has a throughput.
    """

    id: str
    name: Name
    begin: tuple[str, ...]
    end: tuple[str, ...]
    continues: str | None = None
    primary: bool = False


@dataclass(frozen=True, slots=True)
class Reward:
    """A rate reward: `constant`, plus the tokens of each place of `terms` times its coefficient.

    It is averaged over time, or else summed up and divided among the spans that are named `per`.
    """

    name: Name
    terms: Mapping[str, float]
    constant: float = 0.0
    per: Name | None = None


@dataclass(frozen=True, slots=True)
class VertexFacts:
    """What a report says of a vertex beside its measures. `job` is its class in a mix."""

    name: str
    tasks: int
    cores: int
    host: str
    producers: tuple[str, ...]
    job: str = ""


@dataclass(frozen=True, slots=True)
class VertexMeasure(VertexFacts):
    """A vertex with the transitions of its spans, and the places of each of its phases."""

    start: tuple[str, ...] = ()
    end: str = ""
    phases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class HostMeasure:
    """A host's size, and the places that hold what is free of it."""

    name: str
    cores: int
    free_cores: str
    memory: float | None = None
    free_memory: str | None = None


@dataclass(frozen=True)
class Measures:
    """A net's spans and rewards, and its vertices in rank order.

    A span comes after the one that it continues.
    """

    spans: tuple[Span, ...]
    rewards: tuple[Reward, ...] = ()
    facts: tuple[VertexFacts, ...] = ()

    @cached_property
    def span(self) -> Mapping[str, Span]:
        return {span.id: span for span in self.spans}

    @cached_property
    def names(self) -> list[Name]:
        """The spans' names, each once, and those of the primary spans first."""
        spans = sorted(self.spans, key=lambda span: not span.primary)
        return list(dict.fromkeys(span.name for span in spans))

    @cached_property
    def primary(self) -> list[Name]:
        return list(dict.fromkeys(span.name for span in self.spans if span.primary))

    @cached_property
    def waits(self) -> list[Span]:
        """The spans that others continue, and that continue none: where a job first is."""
        continued = {span.continues for span in self.spans}
        return [span for span in self.spans if span.id in continued and not span.continues]

    @cached_property
    def tasks(self) -> int:
        """How many tasks the net has. It tells a simulation how much work to expect."""
        return sum(v.tasks for v in self.facts)

    def primary_of(self, name: Name) -> Name | None:
        """The primary name beside or below which a measure stands."""
        owners = (name[:length] for length in range(len(name) + 1))
        return next(
            (self._primary_by_owner[o] for o in owners if o in self._primary_by_owner), None
        )

    @cached_property
    def _primary_by_owner(self) -> Mapping[Name, Name]:
        return {name[:-1]: name for name in reversed(self.primary)}

    # What follows is how release 1.0 showed the net of one job. Programs may use it; we do not.

    @property
    def begin(self) -> str:
        return next(span for span in self.spans if span.primary).begin[0]

    @property
    def end(self) -> str:
        return next(span for span in self.spans if span.primary).end[0]

    @property
    def submit(self) -> str | None:
        return self.waits[0].begin[0] if self.waits else None

    @property
    def queue(self) -> str | None:
        return self.submit and "queue"

    @property
    def hosts(self) -> tuple[HostMeasure, ...]:
        pools: dict[str, list[Any]] = {}
        for reward in self.rewards:
            match reward.name, list(reward.terms.items()):
                case ("hosts", host, "utilization" | "memory"), [(place, share)]:
                    pools.setdefault(host, []).extend([round(-1 / share, 6), place])
        return tuple(HostMeasure(host, int(cores), *rest) for host, (cores, *rest) in pools.items())

    @property
    def vertices(self) -> tuple[VertexMeasure, ...]:
        nodes = {span.name: span.end for span in self.spans}
        nodes |= {reward.name: tuple(reward.terms) for reward in self.rewards}
        return tuple(
            VertexMeasure(
                v.name,
                v.tasks,
                v.cores,
                v.host,
                v.producers,
                start=nodes["vertices", v.name, "start"],
                end=nodes["vertices", v.name, "end"][0],
                phases={phase: nodes["vertices", v.name, "phases", phase] for phase in PHASES},
            )
            for v in self.facts
            if not v.job
        )
