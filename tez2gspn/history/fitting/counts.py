"""How many tasks a vertex has, as Tez's split grouping and Hive's reducer estimate would choose.

Each rule is anchored to the logged run: with nothing changed, it gives the count that was logged.
"""

import math
from collections import defaultdict

from tez2gspn.history import settings
from tez2gspn.history.fitting.draft import Draft, mean, number
from tez2gspn.history.observed import Observed
from tez2gspn.support.errors import listed


class Counts:
    def __init__(self, run: Observed, slots: int, prefixes: dict[str, str], draft: Draft) -> None:
        self._observed, self._run, self._slots = run, run.run, slots
        self._prefixes, self._draft = prefixes, draft
        self._consumers = {consumer for _, consumer in run.edges}
        self._owners = _shared_counts(run)
        self._notes: dict[str, list[str]] = defaultdict(list)

    def variable(self, name: str) -> str:
        owner = self._owners[name]
        variable = f"{self._prefixes[owner]}_tasks"
        if variable not in self._draft.variables:
            self._draft.declare(variable, self._rule(owner))
        return f"${variable}"

    def notes(self) -> list[str]:
        notes = [text.format(listed(names, 6)) for text, names in self._notes.items()]
        for name, count in self._observed.counts.items():
            if (planned := self._planned(name)) not in (0, count):
                notes.append(
                    f"Tez changed the parallelism of {name} from {planned:,} to {count:,} tasks "
                    f"at run time, and the model has {count:,}."
                )
        return notes

    def _planned(self, name: str) -> int:
        return next((tasks for _, tasks in self._run.vertices[name].parallelism if tasks > 0), 0)

    def _rule(self, name: str) -> str:
        run, count = self._run, self._observed.counts[name]
        size = round(mean(self._observed.vertices[name].input_bytes) * count)
        if run.framework == "mapreduce":
            if size and name not in self._consumers:
                self._draft.declare(f"{self._prefixes[name]}_bytes", f"{size}*$data")
            return str(count) if name in self._consumers else _in_proportion(count)
        if run.vertices[name].has_initializer:
            return self._splits(name, count, size)
        if name in self._consumers and run.is_hive:
            return self._reducers(count, size)
        if self._planned(name) > count:  # auto-parallelism only ever lowers a count
            return f"min({self._planned(name)}, {_in_proportion(count)})"
        return str(count)

    def _splits(self, name: str, count: int, size: int) -> str:
        """Tez wants some waves of tasks, within two sizes, and divides no split."""
        run, declare = self._run, self._draft.declare
        if settings.whole(run, "tez.grouping.split-count", default=0):
            return str(count)
        waves = round(settings.positive(run, "tez.grouping.split-waves", default=1.7), 3)
        least = settings.whole(run, "tez.grouping.min-size", default=50 * 2**20)
        most = settings.whole(run, "tez.grouping.max-size", default=2**30)
        wanted = max(
            size // most + 1, min(math.floor(self._slots * waves + 1e-9), size // least + 1)
        )
        if not size or count >= 2 * wanted + (wanted == 1):  # packing adds fewer groups than that
            why = "split grouping does not explain them" if size else "the log has no input sizes"
            self._notes[f"The tasks of {{}} follow the data but not the slots: {why}."].append(name)
            return _in_proportion(count)

        total = declare(f"{self._prefixes[name]}_bytes", f"{size}*$data")
        groups = (
            f"max(floor({total}/{declare('split_max', most)})+1, "
            f"min(floor($slots*{declare('split_waves', waves)}), "
            f"floor({total}/{declare('split_min', least)})+1))"
        )
        raw = run.vertices[name].raw_splits
        if count < wanted and not raw > count:  # there were too few splits to group
            return f"min({_in_proportion(count)}, {groups})"
        if count > wanted:  # groups are not quite full, and what is left over makes one more
            groups = f"ceil({count - 1}/{wanted}*{groups})+1"
        elif count < wanted:
            groups = f"ceil({count}/{wanted}*{groups})"
        return f"min({_in_proportion(int(raw))}, {groups})" if raw >= count else groups

    def _reducers(self, count: int, size: int) -> str:
        """Hive divides its estimate of the input. That is not logged, but the count bounds it."""
        run, declare = self._run, self._draft.declare
        each = settings.whole(run, "hive.exec.reducers.bytes.per.reducer", default=256_000_000)
        most = max(settings.whole(run, "hive.exec.reducers.max", default=1009), count)
        # A lone reducer may be fixed by the plan, as for ORDER BY. A large input shows that it is.
        if settings.whole(run, "mapreduce.job.reduces", default=0) or (
            count == 1 and not 0 < size <= each
        ):
            return str(count)
        estimate = size if (count - 1) * each < size <= count * each else (count - 0.5) * each
        return (
            f"min({declare('max_reducers', most)}, "
            f"ceil({number(estimate)}*$data/{declare('bytes_per_reducer', each)}))"
        )


def _in_proportion(count: int) -> str:
    return f"ceil({count}*$data)"


def _shared_counts(run: Observed) -> dict[str, str]:
    """For each vertex, the one whose variable holds its tasks: one-to-one ends share theirs."""
    owner = {name: name for name in run.vertices}
    for (producer, consumer), kind in run.edges.items():
        if kind == "ONE_TO_ONE":
            kept, merged = owner[producer], owner[consumer]
            owner = {name: kept if old == merged else old for name, old in owner.items()}
    return owner
