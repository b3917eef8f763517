"""What a net is seen to do: in all its markings where they are few, and else in some runs."""

from contextlib import closing, suppress
from dataclasses import dataclass, replace

from tez2gspn.metamodels.distributions import Deterministic, Exponential, Gamma, Normal
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.exact.budget import TooLargeError
from tez2gspn.solvers.exact.graph import Graph
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.blocks import OutOfTimeError, Simulator, blocks_of
from tez2gspn.solvers.tables import tabulate

_RUNS, _FIRINGS = 8, 20_000


@dataclass(frozen=True)
class Seen:
    """The transitions that fire, and whether a dead marking is reached."""

    fired: frozenset[str] = frozenset()
    dies: bool = False


@dataclass(frozen=True)
class Markings(Seen):
    """All that the net could do with any times. `most` has each place's tokens."""

    states: int = 0
    most: tuple[int, ...] = ()


def any_order_can_happen(net: Net) -> bool:
    """Whether every delay can be shorter and longer than any other."""
    return all(isinstance(t.delay, Exponential | Gamma | Normal | None) for t in net.transitions)


def can_tie(net: Net) -> bool:
    """Fixed times that end together lead to markings that one firing at a time does not."""
    return sum(t.servers or 2 for t in net.transitions if isinstance(t.delay, Deterministic)) > 1


def all_markings(net: Net, options: Options) -> Markings | None:
    """None where they are too many."""
    untimed = (
        replace(t, delay=t.delay and Exponential(1), delay_factor=None) for t in net.transitions
    )
    tables = tabulate(replace(net, transitions=tuple(untimed), measures=None))
    # Orders that end in the same marking still differ in the markings on the way.
    tables.transitions["in_conflict"][: tables.immediates] = True
    graph = Graph(tables, options)
    try:
        chain = graph.explore()
    except TooLargeError:
        return None
    fired = (t.id for t, count in zip(tables.order, graph.fired, strict=True) if count)
    dies = bool((chain.starts[1:] == chain.starts[:-1]).any())
    return Markings(frozenset(fired), dies, len(chain.tangible), tuple(graph.most.tolist()))


def some_runs(net: Net, options: Options) -> Seen:
    tables = tabulate(replace(net, measures=None))
    length = _FIRINGS + (4 * net.measures.tasks if net.measures else 0)
    chunks = (blocks_of([number], 0, length) for number in range(_RUNS))
    fired: set[str] = set()
    dies, runs = False, Simulator(tables, options).each(chunks, lambda chunk: chunk.rows[0])
    with suppress(OutOfTimeError), closing(runs):
        for row in runs:
            counts = row[state.AREAS + len(tables.places) :]
            fired.update(t.id for t, count in zip(tables.order, counts, strict=True) if count)
            dies |= bool(row[state.DIED])
    return Seen(frozenset(fired), dies)
