"""The measures that our nets declare. A span or reward added here appears in every result."""

from collections.abc import Iterable, Iterator, Sequence

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.measures import PHASES, Name, Reward, Span, VertexFacts
from tez2gspn.transforms.to_net.builder import Draft
from tez2gspn.transforms.to_net.dag import BuiltDag, BuiltVertex
from tez2gspn.transforms.to_net.patterns.p7_host import Resources


def span(
    name: Name, begin: Draft, *end: Draft, continues: Span | None = None, primary: bool = False
) -> Span:
    """A span that is known by the transition that ends it."""
    ends = tuple(draft.id for draft in end)
    return Span(
        f"to.{ends[0]}", name, (begin.id,), ends, continues.id if continues else None, primary
    )


def vertex_spans(job: Name, began: Draft, dag: BuiltDag) -> Iterator[Span]:
    """From the job's beginning to each vertex's first container, and to its last task's end."""
    for name, built in dag.vertices.items():
        starts = [start for lane in built.tasks.lanes for start in lane.starts]
        starts += [prelaunch for early in built.early for prelaunch in early.prelaunches]
        yield span((*job, "vertices", name, "start"), began, *starts)
        yield span((*job, "vertices", name, "end"), began, built.finish)


def vertex_rewards(job: Name, copies: Sequence[BuiltDag]) -> Iterator[Reward]:
    """The seconds that one task spends in each phase."""
    for name, built in copies[0].vertices.items():
        for phase in PHASES:
            places = (place for dag in copies for place in _places(dag.vertices[name], phase))
            yield Reward(
                (*job, "vertices", name, "phases", phase),
                dict.fromkeys(places, 1 / built.tasks.vertex.tasks),
                per=(*job, "response_time"),
            )


def host_rewards(resources: Resources, dags: Iterable[BuiltDag]) -> Iterator[Reward]:
    """The shares of a host's cores that are held and that are busy, and of its memory."""
    host = resources.host
    if resources.cores and (cores := host.total_cores):
        yield Reward(("hosts", host.name, "utilization"), {resources.cores: -1 / cores}, 1.0)
        busy = {
            place: built.tasks.vertex.cores / cores
            for dag in dags
            for built in dag.vertices.values()
            if built.tasks.vertex.host.name == host.name
            for place in (*_places(built, "preparing"), *_places(built, "working"))
        }
        yield Reward(("hosts", host.name, "busy"), busy)
    if resources.memory and (memory := host.total_memory):
        name = "hosts", host.name, "memory"
        yield Reward(name, {resources.memory: -1 / memory}, int(memory) / memory)


def share_held(name: Name, accounts: Sequence[tuple[str, int, float]]) -> Reward:
    """From places that hold what is left of so many tokens, each token a part of such a whole."""
    terms = {place: -1 / whole for place, _, whole in accounts}
    return Reward(name, terms, sum(tokens / whole for _, tokens, whole in accounts))


def vertex_facts(job: Job, name: str = "") -> Iterator[VertexFacts]:
    for v in job.vertices:
        producers = tuple(edge.producer for edge in job.inputs[v.name])
        yield VertexFacts(v.name, v.tasks, v.cores, v.host.name, producers, name)


def _places(built: BuiltVertex, phase: str) -> list[str]:
    lanes = built.tasks.lanes
    return {
        "waiting": [*(lane.queued for lane in lanes), *(early.released for early in built.early)],
        "preparing": [place for lane in lanes for place in lane.preparing],
        "idle": [lane.idle for lane in lanes if lane.idle],
        "working": [place for lane in lanes for place in lane.working],
    }[phase]
