"""A net's arcs as a sparse matrix, for linear programs."""

from collections.abc import Mapping, Sequence
from typing import Any

from tez2gspn.metamodels.net import Net


def by_place(net: Net, columns: Sequence[Mapping[str, float]]) -> Any:
    """A row for each place of the net, and these columns."""
    from scipy import sparse

    row = {place.id: number for number, place in enumerate(net.places)}
    matrix = sparse.lil_array((len(row), len(columns)))
    for column, entries in enumerate(columns):
        for place, value in entries.items():
            matrix[row[place], column] = value
    return matrix.tocsr()


def incidence(net: Net) -> Any:
    """What each transition adds to each place."""
    return by_place(net, [t.changes for t in net.transitions])
