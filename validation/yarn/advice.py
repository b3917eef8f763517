"""Five jobs with one known flaw each and a sound one, as they are or with advice applied."""

import json
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path

from yarn import series
from yarn.cluster import Cluster
from yarn.jobs import Job, Vertex, chain
from yarn.series import Series


@dataclass(frozen=True)
class Case:
    """A job and how it is run. A `busy` one needs the processors, and so runs alone.

    The vertices in `salted` have their heavy key spread over all their tasks.
    """

    job: Job
    tasks: dict[str, int] = field(default_factory=dict)
    salted: tuple[str, ...] = ()
    reuse: bool = True
    slow_start: tuple[float, float] = (0.25, 0.75)
    nodes: int = 3
    node_mb: int = 2560
    busy: bool = False


CASES = {
    case.job.name: case
    for case in (
        Case(chain("sound", Vertex(12, 0.5, 108), Vertex(6, 0.5, 60))),
        Case(chain("few-reducers", Vertex(12, 0.5, 60), Vertex(2, 0.5, 66))),
        Case(chain("last-wave", Vertex(7, 0.5, 112), Vertex(6, 0.5, 24))),
        Case(chain("heavy-task", Vertex(12, 0.5, 48), Vertex(6, 0.5, 60, heavy=0.4))),
        Case(chain("tiny-tasks", Vertex(2000, 0.05, 72), Vertex(6, 0.5, 30)), busy=True),
        # Three slots, because more JVMs that start at once would slow each other down.
        Case(chain("no-reuse", Vertex(21, 0.5, 42), Vertex(3, 0.5, 12)), reuse=False, node_mb=1536),
    )
}
CHANGES = ("tasks", "salted", "reuse", "slow_start", "nodes", "node_mb")


def run(scratch: Path, logs: Path, scale: float, changes: Path | None) -> None:
    wanted = _read(changes) if changes else {name: {} for name in CASES}
    suffix = f"-{changes.stem}" if changes else ""
    calm, alone = [], []
    for name, change in wanted.items():
        one = _series(CASES[name], change, name + suffix)
        (calm if one.warm and not CASES[name].busy else alone).append(one)
    for batch in filter(None, [calm, *([one] for one in alone)]):
        series.run(batch, scratch, logs, scale)


def _series(original: Case, change: dict, name: str) -> Series:
    case = replace(original, **change)
    settings = {
        "tez.am.container.reuse.enabled": case.reuse,
        "tez.shuffle-vertex-manager.min-src-fraction": case.slow_start[0],
        "tez.shuffle-vertex-manager.max-src-fraction": case.slow_start[1],
    }
    even = {name: replace(case.job.vertices[name], heavy=0) for name in case.salted}
    job = replace(case.job, vertices=case.job.vertices | even)
    return Series(
        Cluster(name, case.nodes, case.node_mb, settings=settings),
        [job.with_tasks(case.tasks)],
        # A job that was measured cold stays cold, or warm containers would flatter the advice.
        warm=original.reuse and case.reuse,
        note=json.dumps(change) if change else "",
    )


def _read(file: Path) -> dict[str, dict]:
    try:
        wanted = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as fault:
        raise SystemExit(f"{file}: {fault}") from None

    def require(names, known) -> None:
        if unknown := sorted(set(names) - set(known)):
            raise SystemExit(f"{file}: {unknown[0]!r} is none of {', '.join(known)}.")

    require(wanted, CASES)
    for name, change in wanted.items():
        require(change, CHANGES)
        require([*change.get("tasks", ()), *change.get("salted", ())], CASES[name].job.vertices)
    return wanted
