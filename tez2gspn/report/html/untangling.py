"""Moves a drawing's nodes about a grid until its arcs are short, and clear of each other.

This is simulated annealing. It uses whole numbers only, so that every machine draws alike.
"""

import math
import random
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Cell = tuple[int, int]
Link = tuple[int, int, int]
"""The numbers of two nodes, and how much it matters that the first stands left of the second."""

_Ints = NDArray[np.int64]
_LENGTH, _BACKWARDS, _CROSSING, _COLLISION = 2, 4, 12, 24  # the penalties
_HEAT = 30  # the most that chance adds to a cell's penalty in the first sweep
_COLUMNS = 9


@lru_cache(maxsize=256)  # many vertices have the same subnet
def untangle(cells: tuple[Cell, ...], links: tuple[Link, ...], sweeps: int) -> list[Cell]:
    """The best cells found in so many `sweeps`, in each of which every node moves once."""
    at, arcs = np.array(cells, np.int64), np.array(links, np.int64).reshape(-1, 3)
    columns = max(_COLUMNS, int(at[:, 0].max()) + 1)
    rows = max(int(at[:, 1].max()) + 1, math.ceil(2.5 * len(at) / columns))
    grid = np.array([(x, y) for y in range(rows) for x in range(columns)], np.int64)
    chance, total, least, best = random.Random(0), 0, 0, at.copy()
    for sweep in range(sweeps):
        heat = _HEAT * max(sweeps - sweep - 3, 0) // sweeps
        for node in range(len(at)):
            penalties = _penalties(node, at, arcs, grid)
            noise = np.frombuffer(chance.randbytes(len(grid)), np.uint8).astype(np.int64)
            old, new = (
                at[node, 1] * columns + at[node, 0],
                np.argmin(256 * penalties + heat * noise),
            )
            total += penalties[new] - penalties[old]
            at[node] = grid[new]
            if total < least:
                least, best = total, at.copy()
    used = [np.unique(axis, return_inverse=True)[1].tolist() for axis in best.T]
    return list(zip(*used, strict=True))


def _penalties(node: int, at: _Ints, arcs: _Ints, grid: _Ints) -> _Ints:
    """For each cell of the grid, what the node would add to the drawing's penalty there."""
    is_own = (arcs[:, :2] == node).any(axis=1)
    own, rest, others = arcs[is_own], arcs[~is_own], np.delete(at, node, axis=0)
    leaves = own[:, 0] == node
    # The axes are: the cell, the node's arc, another arc or node, and x or y.
    here, there = grid[:, None, None], at[np.where(leaves, own[:, 1], own[:, 0])][None, :, None]
    tails, heads = at[rest[:, 0]], at[rest[:, 1]]
    span = (there - here)[:, :, 0]
    onward = span[..., 0] * np.where(leaves, 1, -1)
    crosses = (_side(here, there, tails) * _side(here, there, heads) < 0) & (
        _side(tails, heads, here) * _side(tails, heads, there) < 0
    )
    collisions = _grazes(here, there, others).sum((1, 2)) + _grazes(tails, heads, here).sum((1, 2))
    penalties: _Ints = (
        _LENGTH * np.minimum(span**2, 3 * abs(span)).sum((1, 2))
        + _BACKWARDS * (own[:, 2] * (1 - np.sign(onward))).sum(1)
        + _CROSSING * crosses.sum((1, 2))
        + _COLLISION * collisions
        + 10**9 * (grid[:, None] == others).all(2).any(1)
    )
    return penalties


def _side(a: _Ints, b: _Ints, point: _Ints) -> _Ints:
    """The cross product: its sign says on which side of the line from a to b the point lies."""
    line, to_point = b - a, point - a
    return line[..., 0] * to_point[..., 1] - line[..., 1] * to_point[..., 0]


def _grazes(a: _Ints, b: _Ints, point: _Ints) -> NDArray[np.bool_]:
    """Whether the line from a to b passes within a third of a cell of the point."""
    line, to_point = b - a, point - a
    length = line[..., 0] ** 2 + line[..., 1] ** 2
    along = line[..., 0] * to_point[..., 0] + line[..., 1] * to_point[..., 1]
    return (along > 0) & (along < length) & (9 * _side(a, b, point) ** 2 < length)
