"""Tez, Hive on Tez and MapReduce: the properties by which each does the same things."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from tez2gspn.hadoop import properties as p

MAP, REDUCE = "Map", "Reduce"
"""The vertices of a MapReduce job. The names of Hive's begin with these too."""


class TaskProperties(NamedTuple):
    """Of the properties for `memory`, the first that is set counts."""

    memory: tuple[str, ...]
    concurrency: str
    speculation: str


@dataclass(frozen=True)
class Framework:
    """`statement` is how a user writes a property and its value."""

    name: str
    tasks: TaskProperties
    reducers: TaskProperties | None
    master_memory: str
    sort_buffer: str
    statement: str = "{}={}"

    def of(self, vertex: str) -> TaskProperties:
        return self.reducers if self.reducers and vertex == REDUCE else self.tasks


TEZ = Framework(
    "tez",
    TaskProperties((p.TASK_MEMORY,), p.CONCURRENCY, p.SPECULATION),
    None,
    p.MASTER_MEMORY,
    p.SORT_BUFFER,
)
HIVE = replace(
    TEZ,
    name="hive",
    tasks=TEZ.tasks._replace(memory=(p.HIVE_MEMORY, p.MAP_MEMORY)),
    statement="SET {}={};",
)
MAPREDUCE = Framework(
    "mapreduce",
    TaskProperties((p.MAP_MEMORY,), p.MAP_LIMIT, p.MAP_SPECULATION),
    TaskProperties((p.REDUCE_MEMORY,), p.REDUCE_LIMIT, p.REDUCE_SPECULATION),
    p.MR_MASTER_MEMORY,
    p.MR_SORT_BUFFER,
)
FRAMEWORKS = {framework.name: framework for framework in (TEZ, HIVE, MAPREDUCE)}
