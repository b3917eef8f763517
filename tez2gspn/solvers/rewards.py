"""A net's declared measures as linear forms over its marking, and the `Result` of their means."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tez2gspn.metamodels.net import PHASES, Measures, Net
from tez2gspn.solvers.result import (
    HostResult,
    Measure,
    ResponseTime,
    Result,
    VertexResult,
    critical_path,
)

Floats: TypeAlias = NDArray[np.float64]


class Forms:
    """Linear forms, each a constant and a list of (place index, coefficient)."""

    def __init__(self, forms: Sequence[tuple[float, list[tuple[int, float]]]]) -> None:
        terms = [[(0, 0.0), *terms] for _, terms in forms]  # reduceat cannot sum nothing
        self._constants = np.array([constant for constant, _ in forms])
        self._places = np.array([place for some in terms for place, _ in some], np.intp)
        self._coefficients = np.array([factor for some in terms for _, factor in some])
        self._starts = np.cumsum([0, *map(len, terms)])[:-1]

    def of(self, areas: Floats, durations: Floats) -> Floats:
        """Each form's integral over time, for each row of the places' integrals."""
        sums = np.add.reduceat(areas[:, self._places] * self._coefficients, self._starts, axis=1)
        return np.asarray(sums + np.outer(durations, self._constants))


class Rewards:
    """`shares` are to be averaged over time; `seconds`, over jobs."""

    def __init__(self, net: Net, measures: Measures) -> None:
        self._measures = measures
        index = {place.id: number for number, place in enumerate(net.places)}
        busy: dict[str, list[tuple[int, float]]] = {host.name: [] for host in measures.hosts}
        seconds = [(0.0, [(index[measures.queue], 1.0)] if measures.queue else [])]
        for v in measures.vertices:
            seconds += [(0.0, [(index[p], 1 / v.tasks) for p in v.phases[ph]]) for ph in PHASES]
            active = (*v.phases["preparing"], *v.phases["working"])
            busy.get(v.host, []).extend((index[place], v.cores) for place in active)
        shares = []
        for host in measures.hosts:
            shares.append((1.0, [(index[host.free_cores], -1 / host.cores)]))
            shares.append((0.0, [(place, cores / host.cores) for place, cores in busy[host.name]]))
            if host.memory and host.free_memory:
                whole = int(host.memory) / host.memory
                shares.append((whole, [(index[host.free_memory], -1 / host.memory)]))
        self.shares, self.seconds = Forms(shares), Forms(seconds)

    def result(
        self,
        engine: str,
        response_time: ResponseTime,
        throughput: Measure,
        shares: Sequence[Measure],
        seconds: Sequence[Measure],
        milestones: Sequence[Measure],
    ) -> Result:
        m = self._measures
        share, second, milestone = (iter(values) for values in (shares, seconds, milestones))
        queueing = next(second)
        hosts = {
            h.name: HostResult(next(share), next(share), next(share) if h.free_memory else None)
            for h in m.hosts
        }
        vertices = {
            v.name: VertexResult(
                v.tasks, next(milestone), next(milestone), {ph: next(second) for ph in PHASES}
            )
            for v in m.vertices
        }
        return Result(
            engine,
            response_time,
            queueing if m.queue else None,
            throughput,
            hosts,
            vertices,
            critical_path({v.name: v.producers for v in m.vertices}, vertices),
        )


def measures_of(means: Floats, half_widths: Floats | None = None) -> list[Measure]:
    """None of our measures is negative; a difference of sums can be, by a rounding error."""
    widths = np.zeros_like(means) if half_widths is None else half_widths
    cleaned = np.where(means < 0, 0.0, means)
    return [Measure(*pair) for pair in zip(cleaned.tolist(), widths.tolist(), strict=True)]
