"""Real Hive on real data, on a scale model of a YARN cluster. See README.md."""

from hive.cluster import Cluster, Job
from hive.queries import QUERIES, Query
from hive.results import Run
from hive.server import BenchError
from hive.workshop import Bench

__all__ = ["QUERIES", "Bench", "BenchError", "Cluster", "Job", "Query", "Run"]
