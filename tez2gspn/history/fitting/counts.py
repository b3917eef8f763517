"""How many tasks a vertex has, as Tez's split grouping and Hive's reducer estimate would choose.

Text is first cut into splits by `split_min`, and on an object store the least size does not hold.
Where the settings do not explain the logged count, the bytes are scaled until they do: the query
may have set its own sizes, and ORC's are those of the columns read, uncompressed. Splits far larger
than any setting asks for, as of gzip, keep their count.

Hive's estimate of a reducer's input is not logged, so it is taken from the logged count. The plan
fixes a lone reducer if it has a final `ORDER BY`, has no key, or started alone where any other
would not. One whose input is unknown or too large for one also stays alone.
"""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from tez2gspn.hadoop import laws, properties
from tez2gspn.history.fitting.draft import Draft, mean, median
from tez2gspn.history.observed import Observed
from tez2gspn.support.errors import listed

_LOCALITY = 1.5  # the factor by which grouping by host and rack may move a count
_OVERRIDDEN = (
    "The logged settings do not explain the tasks of {}: the query set its own, which Tez does not "
    "log, or Tez went by other sizes than the files', as for ORC. The model goes by the count."
)


class Counts:
    def __init__(self, run: Observed, slots: int, draft: Draft) -> None:
        self._observed, self._run, self._slots, self._draft = run, run.run, slots, draft
        self._configuration = run.run.configuration
        self._consumers = {consumer for _, consumer in run.edges}
        self._owners = _shared_counts(run)
        self._notes: dict[str, list[str]] = defaultdict(list)

    def variable(self, name: str) -> str:
        owner, draft = self._owners[name], self._draft
        if not draft.vertices[owner].tasks:
            law = self._law(owner)
            for role in law.steps(draft.vertices[owner]):
                draft.name(owner, role)
            own = draft.of_vertex(owner, count=law)
            for role, text in law.steps(own).items():
                draft.declare_for(owner, role, text)
            draft.declare_for(owner, "tasks", law.vsl(own))
        own = draft.vertices[owner]
        return f"${draft.of_vertex(name, tasks=own.tasks, count=own.count).tasks}"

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

    def _law(self, name: str) -> laws.Count:
        run, count = self._run, self._observed.counts[name]
        size = round(mean(self._observed.vertices[name].input_bytes) * count)
        if size:
            self._draft.declare_for(name, "bytes", f"{size}*${self._draft.vertices[name].data}")
        if self._draft.vertices[name].reads_table and oversized(self._observed, name):
            return laws.Planned(count)
        if run.framework == "mapreduce":
            return laws.Fixed(count) if name in self._consumers else laws.Proportional(count)
        if run.vertices[name].has_initializer:
            return self._splits(name, count, size)
        if name in self._consumers and run.is_hive:
            return self._reducers(name, count, size)
        if self._planned(name) > count:  # auto-parallelism only ever lowers a count
            return laws.Proportional(count, self._planned(name))
        return laws.Fixed(count)

    def _splits(self, name: str, count: int, size: int) -> laws.Count:
        configuration, raw = self._configuration, self._run.vertices[name].raw_splits
        waves = round(configuration.positive(properties.SPLIT_WAVES), 3)
        least, most = map(configuration.whole, (properties.SPLIT_MIN, properties.SPLIT_MAX))
        sizes = {"split_max": most, "split_waves": waves, "split_min": least}
        values = {"bytes": size, "slots": self._slots, "data": 1, **sizes}
        if configuration.whole(properties.SPLIT_COUNT):
            return laws.Fixed(count)
        law: laws.Count | None = None
        if size and raw >= count:
            law = self._packing(name, count, values)
        elif size:
            law = _grouping(count, values)
        if not law:
            why = "split grouping does not explain them" if size else "the log has no input sizes"
            self._notes[f"The tasks of {{}} follow the data but not the slots: {why}."].append(name)
            return laws.Proportional(count)
        for variable, value in sizes.items():
            self._draft.declare(variable, value)
        return law

    def _packing(self, name: str, count: int, values: laws.Values) -> laws.Packing:
        vertex, size = self._run.vertices[name], values["bytes"]
        raw, files = int(vertex.raw_splits), int(np.nan_to_num(vertex.files, nan=1))
        read, remote = (self._observed.counter(name, c) for c in ("read_bytes", "object_bytes"))
        law = laws.Packing(raw, is_remote=int(np.nansum(remote) > np.nansum(read) / 2))
        text = replace(law, files=files, block=self._configuration.whole(properties.BLOCK_SIZE))
        # Each file may end with a short split. The law makes no more groups than it has splits.
        cut = text.values(values)["splits"]
        if files < raw and -1 <= raw - cut <= files and count <= cut:
            law = text
        if not 1 / _LOCALITY <= count / law.value(values) <= _LOCALITY:
            self._notes[_OVERRIDDEN].append(name)
            wanted = _wanted_for(count, raw, law.values(values)["wanted"])
            bound = values["split_max" if count > law.value(values) else "split_min"]
            law = laws.Packing(raw, scale=float(f"{(wanted - 0.5) * bound / size:.6g}"))
        return _anchored(law, count, values)

    def _reducers(self, name: str, count: int, size: int) -> laws.Count:
        configuration, planned = self._configuration, max(self._planned(name), count)
        each = configuration.whole(properties.BYTES_PER_REDUCER)
        forced = configuration.whole(properties.REDUCES)
        is_auto = planned > count or bool(configuration.value(properties.AUTO_PARALLELISM))
        is_free = planned > 1 or self._is_free(name, is_auto, forced)
        if is_free is False:
            return laws.Planned(count)
        self._draft.of_vertex(name, free_count=bool(is_free))
        if (forced and planned == count) or (planned == 1 and not 0 < size <= each):
            return laws.Fixed(count)
        most = self._most_reducers()
        self._draft.declare("max_reducers", most)
        self._draft.declare("bytes_per_reducer", each)

        def estimate(tasks: int) -> float:
            return size if (tasks - 1) * each < size <= tasks * each else (tasks - 0.5) * each

        if is_auto:
            low = configuration.positive(properties.MIN_PARTITION_FACTOR)
            high = configuration.positive(properties.MAX_PARTITION_FACTOR)
            values = {"max_reducers": most, "bytes_per_reducer": each, "data": 1}
            # Tez merges early, by what it expects of the sources that have not ended.
            for real in size, (count - 0.5) * each:
                law = laws.AutoReducers(estimate(math.ceil(planned / high)), real, low, high)
                if law.value(values) == count:
                    return law
        return laws.HiveReducers(estimate(count))

    def _most_reducers(self) -> int:
        """The setting, unless the query raised it. All its reducers share the one variable."""
        counts = (
            max(self._planned(name), self._observed.counts[name])
            for name in self._consumers & {*self._owners.values()}
            if not self._run.vertices[name].has_initializer
        )
        return max(self._configuration.whole(properties.MAX_REDUCERS), *counts)

    def _is_free(self, name: str, is_auto: bool, forced: int) -> bool | None:
        """Whether settings could give a lone reducer more tasks; None if the log does not show."""
        run, sql = self._run, self._run.sql
        is_last = all(producer != name for producer, _ in run.edges)
        if forced > 1 or (is_auto and self._configuration.positive(properties.MAX_REDUCERS) > 1):
            return False  # any other would have begun with more
        if sql and sql.is_ordered and is_last:
            return False
        groups, records, unsorted = (
            np.nansum(self._observed.counter(name, which))
            for which in ("reduce_input_groups", "reduce_input_records", "input_records")
        )
        if groups == 1 < records or unsorted > records == 0:  # no key, as in a total of all rows
            return False
        return True if sql and not sql.has_lone_stage and groups > 1 else None


def _grouping(count: int, values: laws.Values) -> laws.Count | None:
    """For a log that does not count the splits. None where packing cannot have made so many."""
    wanted = laws.Grouping().value(values)
    if count < wanted:  # there were too few splits to group
        return laws.Grouping(count)
    if count == wanted:
        return laws.Grouping(0, wanted, count)
    if count >= max(2 * wanted, 3):
        return None
    # Groups fell short by about half a split, which tells its size.
    each = max(round(wanted / (count - wanted) / 2), 1)
    return _anchored(laws.Packing(count * each, is_guessed=1), count, values)


def _anchored(law: laws.Packing, count: int, values: laws.Values) -> laws.Packing:
    return replace(law, ratio=round(count / law.value(values), 7))


def oversized(run: Observed, name: str) -> bool:
    """Whether its usual task read one split that was far larger than any setting asks for."""
    configuration, vertex = run.run.configuration, run.run.vertices[name]
    limits = [properties.BLOCK_SIZE, properties.FILE_SPLIT_MIN, properties.FILE_SPLIT_MAX]
    most = 4 * max(map(configuration.whole, limits))
    if run.run.framework == "tez":
        most = max(most, 2 * configuration.whole(properties.SPLIT_MAX))
    return (
        median(run.vertices[name].input_bytes) > most and not vertex.raw_splits > run.counts[name]
    )


def _wanted_for(count: int, splits: int, near: int) -> int:
    """The groups that Tez must have wanted to make about `count`, nearest to a guess."""
    candidates = range(max(count // 2, 1), count + 1)
    return min(candidates, key=lambda w: (abs(laws.packed(splits, w) - count), abs(w - near)))


def _shared_counts(run: Observed) -> dict[str, str]:
    """For each vertex, the one whose variable holds its tasks: one-to-one ends share theirs."""
    owner = {name: name for name in run.vertices}
    for (producer, consumer), kind in run.edges.items():
        if kind == "ONE_TO_ONE":
            kept, merged = owner[producer], owner[consumer]
            owner = {name: kept if old == merged else old for name, old in owner.items()}
    return owner
