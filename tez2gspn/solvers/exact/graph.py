"""The reachability graph: gives the search its memory, and keeps it within the limits."""

from time import perf_counter

import numpy as np

from tez2gspn.solvers.exact import search
from tez2gspn.solvers.exact.budget import Budget
from tez2gspn.solvers.exact.markov import Chain
from tez2gspn.solvers.exact.search import Search
from tez2gspn.solvers.native.kernels import Records
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.rewards import Floats
from tez2gspn.solvers.tables import Tables

_CALL_SECONDS = 0.05  # short, so that the time limit and Ctrl-C are heard
_NO_SOLUTION = np.zeros(0)


class Graph:
    def __init__(self, tables: Tables, options: Options) -> None:
        self._tables, self._options = tables, options
        initial = np.concatenate([tables.places["initial"], tables.spans["open"]])
        self._cursor = np.zeros((), search.CURSOR)
        self._cursor["places"], self._cursor["immediates"] = len(tables.places), tables.immediates
        self._cursor["longest_burst"] = tables.longest_burst
        room = 2**12
        self._s = Search(
            tables.transitions,
            tables.arcs,
            tables.changes,
            tables.marks,
            initial,
            marking=initial.copy(),
            successor=initial.copy(),
            code=np.empty(room * 16 + 40 * len(initial), np.uint8),
            code_starts=np.zeros(room, np.int64),
            slots=np.zeros(2 * room, np.uint64),
            tangible=np.zeros(room, np.bool_),
            edge_starts=np.zeros(room, np.int64),
            targets=np.empty(room + len(tables.order), np.int32),
            rates=np.empty(room + len(tables.order)),
            tokens=np.zeros(len(initial)),
            firings=np.zeros(len(tables.order)),
            at=self._cursor,
        )
        search.advance.prepare((self._s, _NO_SOLUTION, 0), options.progress)
        search.rehash.prepare((self._s.slots, self._s.slots), options.progress)
        self.budget = Budget(tables.net, options)

    @property
    def size(self) -> int:
        """The bytes that are in use."""
        s, states = self._s, int(self._s.at["states"])
        return int(s.code_starts[states] + s.slots.nbytes + 17 * states + 12 * s.at["edges"])

    def explore(self) -> Chain:
        self._walk(_NO_SOLUTION)
        s, states, edges = self._s, int(self._s.at["states"]), int(self._s.at["edges"])
        return Chain(
            s.edge_starts[: states + 1], s.targets[:edges], s.rates[:edges], s.tangible[:states]
        )

    def sums(self, solution: Floats) -> tuple[Floats, Floats]:
        """The mean of each place and each span's counter, and each transition's throughput."""
        self._cursor["expanded"] = 0
        self._walk(solution)
        return self._s.tokens, self._s.firings

    def _walk(self, solution: Floats) -> None:
        at, tables, batch = self._s.at, self._tables, 1
        while not at["states"] or at["expanded"] < at["states"]:
            began = perf_counter()
            status = search.advance(self._s, solution, batch)
            is_quick = perf_counter() - began < _CALL_SECONDS
            batch = batch * (1 + (status != search.FULL)) if is_quick else batch // 2 + 1
            if status in (search.LOOP, search.OVERFLOW):
                last = tables.order[int(at["last"])].name
                raise tables.endless_loop(last) if status == search.LOOP else tables.unbounded(last)
            self.budget.check(int(at["states"]), 1.5 * self.size)  # an array is copied to grow
            if status == search.FULL:
                self._grow()
            self._options.progress(f"exploring {int(at['states']):,} states", None)

    def _grow(self) -> None:
        s, states = self._s, int(self._s.at["states"])
        used = s.code_starts[states]
        names = ["targets", "rates"]
        if used + 20 * len(s.initial) >= len(s.code):
            names = ["code"]
        elif states + 2 >= len(s.code_starts):
            names = ["code_starts", "tangible", "edge_starts"]
            slots = np.zeros(2 * len(s.slots), np.uint64)
            search.rehash(s.slots, slots)
            s = s._replace(slots=slots)
        self._s = s._replace(**{name: _doubled(getattr(s, name)) for name in names})


def _doubled(array: Records) -> Records:
    larger = np.empty(2 * len(array), array.dtype)
    larger[: len(array)] = array
    return larger
