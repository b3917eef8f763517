"""The variables and notes of a model that is being written, and how its values are spelt."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tez2gspn.history.run import Floats
from tez2gspn.metamodels.origin import Origin, VertexOrigin, roles_of


@dataclass
class Draft:
    """`prefixes` has what the names of each vertex's variables begin with."""

    prefixes: dict[str, str]
    variables: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    vertices: dict[str, VertexOrigin] = field(default_factory=dict)

    def declare(self, name: str, value: float | str) -> str:
        """The variable, as an expression names it. It keeps the first value that it is given."""
        self.variables.setdefault(name, value if isinstance(value, str) else number(value))
        return f"${name}"

    def name(self, vertex: str, role: str) -> str:
        """The vertex's own variable for this role."""
        self.of_vertex(vertex, **{role: (name := f"{self.prefixes[vertex]}_{role}")})
        return name

    def declare_for(self, vertex: str, role: str, value: float | str) -> str:
        return self.declare(self.name(vertex, role), value)

    def of_vertex(self, name: str, **facts: Any) -> VertexOrigin:
        """Add to what is known of a vertex's origin."""
        self.vertices[name] = replace(self.vertices.get(name, VertexOrigin()), **facts)
        return self.vertices[name]

    def origin(self, framework: str) -> Origin:
        played: dict[str, Any] = {role: role for role in roles_of(Origin) if role in self.variables}
        return Origin(framework, self.vertices, **played)


def number(value: float, decimals: int = 3) -> str:
    return np.format_float_positional(round(value, decimals) + 0.0, trim="-")


def fixed(seconds: float | str) -> str:
    text = seconds if isinstance(seconds, str) else number(seconds)
    return f"(expr={text}, unit=s, statQ=determ)"


def known(values: Floats | Iterable[float]) -> Floats:
    array = values if isinstance(values, np.ndarray) else np.fromiter(values, float)
    return array[np.isfinite(array)]


def mean(values: Floats | Iterable[float], otherwise: float = 0.0) -> float:
    """The mean of the values that are known."""
    return float(some.mean()) if len(some := known(values)) else otherwise


def median(values: Floats | Iterable[float], otherwise: float = 0.0) -> float:
    return float(np.median(some)) if len(some := known(values)) else otherwise
