"""The one table of stereotypes, tags, spellings and defaults."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tez2gspn.metamodels.application import Movement
from tez2gspn.metamodels.expressions import Value
from tez2gspn.metamodels.origin import Origin, VertexOrigin, roles_of
from tez2gspn.metamodels.uml.xmi_writer import AppliedProfile
from tez2gspn.metamodels.units import DATA, SHARE, TIME, Dimension
from tez2gspn.support.errors import Source


@dataclass(frozen=True)
class Tag:
    """A tag that is read. `also` holds the paper's spelling and the DICE profile's."""

    name: str
    meaning: str
    dimension: Dimension | None = None
    also: tuple[str, ...] = ()
    many: bool = False


@dataclass(frozen=True)
class Stereotype:
    """`inert` tags are inherited ones that cannot change a result."""

    name: str
    metaclass: str
    tags: tuple[Tag, ...]
    refused: tuple[str, ...] = ()
    inert: tuple[str, ...] = ()

    @cached_property
    def spellings(self) -> Mapping[str, str]:
        names = {spelling: tag.name for tag in self.tags for spelling in (tag.name, *tag.also)}
        return names | {name: name for name in self.refused}


@dataclass(frozen=True, slots=True)
class Tagged:
    """An element with its tagged values, under the names of this table."""

    name: str
    source: Source
    tags: Mapping[str, tuple[Value, ...]]


# Tags that would change the result but are not modelled, with the value that changes nothing.
NEUTRAL = {"execTime": 0, "blockT": 0, "selfDelay": 0, "hostDemandOps": 0, "rep": 1, "prob": 1}

_STEP = (
    *("cause", "root", "timing", "interOccT", "utilizationOnHost", "parentStep", "steps"),
    *("isAtomic", "concurRes", "servDemand", "servCount", "scenario", "childScenario"),
    *("inputRel", "outputRel", "connectors", "on", "start", "finish", "duration"),
    *("usedResources", "subUsage", "allocatedMemory", "usedMemory", "powerPeak", "energy"),
    "msgSize",
)
_RESULTS = ("respT", "throughput", "utilization")

SCENARIO = Stereotype(
    "TezScenario",
    "Activity",
    (
        Tag("hostDemand", "start-up time, before any task", TIME, many=True),
        Tag(
            "maxTaskParallelism",
            "most tasks that hold a container at once",
            also=("maxTaskparallelism", "maxTaskParalellism"),
        ),
        Tag("taskVirtualCores", "cores of a task whose vertex names none"),
        Tag("taskMemory", "memory of a task whose vertex names none, in MB", DATA),
        Tag("amVirtualCores", "cores of the application master"),
        Tag("amMemory", "memory of the application master, in MB", DATA),
        Tag("respT", "response time: an output variable, or a deadline", many=True),
        Tag("throughput", "throughput: an output variable", many=True),
        Tag("containerReuse", "true if a task's container is kept for later tasks"),
        Tag("reuseTime", "what a task pays for a reused container", TIME, many=True),
        Tag("idleTimeout", "mean time for which an unused container is kept", TIME),
        Tag("closeTime", "time from the last task's end to the job's", TIME, many=True),
        Tag("runVariation", "coefficient of variation of a factor on all times of one job", SHARE),
        Tag(
            "amStartTime", "time from the master's container to the start-up time", TIME, many=True
        ),
        Tag("queue", "in a mix, the name of the job's YarnQueue"),
        Tag("user", "in a mix, the YARN user who submits its jobs"),
        Tag(
            "holdTime", "in a mix, how long it keeps its containers after its end", TIME, many=True
        ),
        Tag("submitTime", "in a mix, when a job with no workload is submitted", TIME),
    ),
    refused=tuple(NEUTRAL),
    inert=(
        *_STEP,
        *("utilization", "hasSourceNode", "hasDAGNodes", "execProb", "ssAvail", "instAvail"),
        *("unreliability", "reliability", "missionTime", "availLevel", "reliabLevel"),
        *("safetyLevel", "complexity"),
    ),
)
VERTEX = Stereotype(
    "TezVertex",
    "Action",
    (
        Tag("parallelism", "number of tasks"),
        Tag("hostDemand", "time of one task", TIME, many=True),
        Tag("virtualCores", "cores of a task", also=("vCores",)),
        Tag("memory", "memory of a task, in MB", DATA),
        Tag("minSrcFraction", "ended share of the sources at which release begins", SHARE),
        Tag(
            "maxSrcFraction",
            "ended share of the sources at which all tasks are released",
            SHARE,
            also=("maxScrFraction",),
        ),
        Tag("priority", "rank among vertices of the same depth, larger first"),
        Tag("host", "the GaExecHost that runs the tasks"),
        Tag("taskWeights", "factors on the times of the tasks, in their order: {1.4, 0.9, 0.7}"),
        Tag("maxConcurrency", "most tasks of this vertex that hold a container at once"),
        Tag("releaseDelay", "time until a release takes effect", TIME, many=True),
        Tag("failureProbability", "chance that an attempt fails", SHARE),
        Tag("failureTime", "time for which an attempt works before it fails", TIME, many=True),
        Tag("cpuShare", "part of a task's time that is spent computing", SHARE),
        Tag(
            "crowding", "factors on a task's time while 1, 2, 3 tasks work on a node: {1, 1.1, 1.2}"
        ),
    ),
    refused=tuple(NEUTRAL),
    inert=(
        *_STEP,
        *_RESULTS,
        *("taskInputSize", "operation", "hasSuccessor", "hasSourceNode", "resMult"),
        *("isProtected", "isActive", "store", "provides", "sourceType", "rate"),
    ),
)
EDGE = Stereotype(
    "TezEdge",
    "ActivityEdge",
    (
        Tag("dataMovementType", "how data is routed", also=("dataMovement",)),
        Tag("hostDemand", "fetch time of each consumer task", TIME, many=True),
    ),
    refused=tuple(NEUTRAL),
    inert=(*_STEP, *_RESULTS, "priority", "host"),
)
HOST = Stereotype(
    "GaExecHost",
    "Classifier",
    (
        Tag("resMult", "number of cores"),
        Tag("memSize", "memory, in MB where it has no unit", DATA),
        Tag("cntxtSwT", "launch time of a container", TIME),
        Tag("speedFactor", "what task times are divided by"),
        Tag("utilization", "utilization: an output variable", many=True),
    ),
    inert=(
        *("throughput", "commTxOvh", "commRcvOvh", "clockOvh", "schedPriRange", "schedPolicy"),
        *("isPreemptible", "otherSchedPolicy", "schedule", "processingUnits", "host"),
        *("protectedSharedResources", "schedulableResources", "mainScheduler"),
        *("isProtected", "isActive"),
    ),
)
CLUSTER = Stereotype(
    "YarnCluster",
    "Classifier",
    (
        Tag("nodes", "number of equal nodes, each with the host's resMult and memSize"),
        Tag("heartbeat", "time between two heartbeats of a node", TIME, many=True),
        Tag("masterAllowance", "true to keep room for the master where it is not modelled"),
        Tag("slots", "number of task containers, whatever the nodes hold; 0 for no such number"),
        Tag("physicalCores", "cores of a node that really compute; more tasks slow one another"),
        Tag("pooledNodes", "number of nodes that a host with no nodes stands for"),
    ),
)
QUEUE = Stereotype(
    "YarnQueue",
    "NamedElement",
    (
        Tag("capacity", "guarantee, in percent of the cluster"),
        Tag("maximum", "most that it may hold, in percent of the cluster"),
        Tag("ordering", "fifo or fair"),
        Tag("jobs", "most jobs that it admits at once"),
    ),
)
WORKLOAD = Stereotype(
    "GaWorkloadEvent",
    "NamedElement",
    (Tag("pattern", "closed or open workload"),),
    inert=("generator", "trace", "effect", "timedEvent"),
)
CONTEXT = Stereotype(
    "GaAnalysisContext",
    "NamedElement",
    (Tag("context", "a variable, such as in$cores=16", also=("contextParams",), many=True),),
    inert=("workload", "platform", "mode"),
)


def tag_of(role: str) -> str:
    """The tag that names the variable of an origin's role: `nodeMemory` for `node_memory`."""
    first, *others = role.split("_")
    return first + "".join(map(str.capitalize, others))


def _role_tags(kind: type[Origin] | type[VertexOrigin]) -> list[Tag]:
    return [
        Tag(tag_of(name), "the variable for: " + role.meaning.format("the vertex"))
        for name, role in roles_of(kind).items()
    ]


ORIGIN = Stereotype(
    "TezOrigin",
    "Activity",
    (Tag("framework", "what ran: hive, tez or mapreduce"), *_role_tags(Origin)),
)
VERTEX_ORIGIN = Stereotype(
    "TezVertexOrigin",
    "Action",
    (
        Tag("count", "the law that its number of tasks follows"),
        Tag("readsTable", "true if its tasks read splits of files"),
        Tag("heavyKey", "true if its longest task also had the most input"),
        Tag("freeCount", "true if settings are known to decide its count, and not the plan"),
        *_role_tags(VertexOrigin),
    ),
)
STEREOTYPES = (
    *(SCENARIO, VERTEX, EDGE, HOST, WORKLOAD, CONTEXT, CLUSTER, QUEUE),
    *(ORIGIN, VERTEX_ORIGIN),
)

PROFILE_FILE = Path(__file__).with_name("Tez.profile.uml")
PROFILE = AppliedProfile(
    "Tez", "http:///schemas/Tez/tez2gspn/1", PROFILE_FILE.name, "_Tez", "_Tez.definition"
)

# MARTE's own step is not read, so on a part of the job it must not carry what a Tez one would.
STEP = Stereotype(
    "GaStep",
    "NamedElement",
    (),
    refused=(*NEUTRAL, "hostDemand"),
    inert=(*_STEP, *_RESULTS),
)

DEFAULT_MOVEMENT = Movement.ONE_TO_ONE  # Papyrus saves nothing for an enumeration's first literal
