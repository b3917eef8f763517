"""A slowdown's factor at a given load, for the simulator and the state-space search."""

from tez2gspn.solvers.native.kernels import Record, Records, inline


@inline
def factor_at(curve: Record, points: Records, load: int) -> float:
    low, high = curve.points_from, curve.points_to - 1
    if load <= points[low].load:
        return float(points[low].factor)
    if load >= points[high].load:
        return float(points[high].factor)
    while high - low > 1:
        middle = (low + high) >> 1
        if points[middle].load <= load:
            low = middle
        else:
            high = middle
    part = (load - points[low].load) / (points[high].load - points[low].load)
    return float(points[low].factor + part * (points[high].factor - points[low].factor))
