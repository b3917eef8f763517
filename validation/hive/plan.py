"""Reads a plan, and runs it so that its settings take turns."""

import time
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from hive.cluster import FORMATS, SIZES, Cluster
from hive.queries import QUERIES
from hive.settings import Shape
from hive.threads import side_by_side
from hive.workshop import Bench

PLANS = Path(__file__).with_name("plans")


@dataclass(frozen=True)
class Setting:
    name: str
    queries: list[str]
    repeats: int = 3
    nodes: int = 2
    node_slots: int = 2
    data: int = 1
    format: str = "orc"
    cold: bool = False
    sets: dict = field(default_factory=dict)

    def __post_init__(self):
        choices = [(self.data, SIZES), (self.format, FORMATS)]
        for value, known in [*choices, *((query, QUERIES) for query in self.queries)]:
            if value not in known:
                raise ValueError(f"{value} is none of {', '.join(map(str, known))}")
        if any(isinstance(value, dict) for value in self.sets.values()):
            raise ValueError("a key with dots needs quotes")

    @property
    def shape(self) -> Shape:
        return Shape(self.nodes, self.node_slots)


def read(name: str) -> list[Setting]:
    """`name` is a file, or one of the plans that come with the bench."""
    file = Path(name) if name.endswith(".toml") else PLANS / f"{name}.toml"
    tables = tomllib.loads(file.read_text())
    return [Setting(name, **table) for name, table in tables.items()]


def turns(settings: list[Setting]) -> Iterator[tuple[Setting, str]]:
    """The runs that will be compared are neighbours, so the machine's drift hits them alike."""
    queries = dict.fromkeys(query for setting in settings for query in setting.queries)
    for repeat in range(max((setting.repeats for setting in settings), default=0)):
        for query in queries:
            for setting in settings:
                if query in setting.queries and repeat < setting.repeats:
                    yield setting, query


def run(bench: Bench, settings: list[Setting]) -> None:
    warm = list(turns([setting for setting in settings if not setting.cold]))
    # They come last, because a cold run ends its cluster's warm containers.
    cold = list(turns([setting for setting in settings if setting.cold]))
    with ExitStack() as stack:
        clusters: dict[Shape, Cluster] = {}
        for shape in dict.fromkeys(setting.shape for setting in settings):
            _say(f"starting {shape}")
            clusters[shape] = stack.enter_context(bench.cluster(*shape))

        def warm_up(cluster: Cluster) -> None:
            for setting, query in warm:
                if setting.shape == cluster.shape:
                    cluster.warm(query, setting.format)

        _say("warming up")
        side_by_side(warm_up, clusters.values())
        for number, (setting, query) in enumerate(warm + cold, 1):
            cluster = clusters[setting.shape]
            options = setting.sets, setting.data, setting.format, setting.cold, setting.name
            done = cluster.run(query, *options)
            if done.row["kind"] == "outlier":
                done = cluster.run(query, *options)
            _say(f"{number}/{len(warm + cold)} {done.row['kind']} {done.log.name}")


def _say(text: str) -> None:
    print(time.strftime("%X"), text, flush=True)
