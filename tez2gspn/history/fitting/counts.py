"""How many tasks a vertex has, as Tez's split grouping and Hive's reducer estimate would choose."""

from collections import defaultdict

from tez2gspn.hadoop import laws, properties
from tez2gspn.history.fitting.draft import Draft, mean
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
        owner, draft = self._owners[name], self._draft
        variable = f"{self._prefixes[owner]}_tasks"
        if variable not in draft.variables:
            law = self._law(owner)
            draft.declare(variable, law.vsl(draft.of_vertex(owner, count=law)))
        is_map = self._run.framework == "mapreduce" and name not in self._consumers
        draft.of_vertex(
            name,
            tasks=variable,
            count=draft.vertices[owner].count,
            reads_table=is_map or self._run.vertices[name].has_initializer,
        )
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

    def _law(self, name: str) -> laws.Count:
        run, count = self._run, self._observed.counts[name]
        size = round(mean(self._observed.vertices[name].input_bytes) * count)
        if run.framework == "mapreduce":
            if name in self._consumers:
                return laws.Fixed(count)
            if size:
                self._declare_bytes(name, size)
            return laws.Proportional(count)
        if run.vertices[name].has_initializer:
            return self._splits(name, count, size)
        if name in self._consumers and run.is_hive:
            return self._reducers(count, size)
        if self._planned(name) > count:  # auto-parallelism only ever lowers a count
            return laws.Proportional(count, self._planned(name))
        return laws.Fixed(count)

    def _declare_bytes(self, name: str, size: int) -> None:
        own = self._draft.of_vertex(name, bytes=f"{self._prefixes[name]}_bytes")
        self._draft.declare(own.bytes, f"{size}*$data")

    def _splits(self, name: str, count: int, size: int) -> laws.Count:
        configuration = self._run.configuration
        if configuration.whole(properties.SPLIT_COUNT):
            return laws.Fixed(count)
        waves = round(configuration.positive(properties.SPLIT_WAVES), 3)
        least, most = map(configuration.whole, (properties.SPLIT_MIN, properties.SPLIT_MAX))
        sizes = {"split_max": most, "split_waves": waves, "split_min": least}
        wanted = laws.Grouping().value({"bytes": size, "slots": self._slots, **sizes})
        if not size or count >= 2 * wanted + (wanted == 1):  # packing adds fewer groups than that
            why = "split grouping does not explain them" if size else "the log has no input sizes"
            self._notes[f"The tasks of {{}} follow the data but not the slots: {why}."].append(name)
            return laws.Proportional(count)
        self._declare_bytes(name, size)
        for variable, value in sizes.items():
            self._draft.declare(variable, value)
        raw = self._run.vertices[name].raw_splits
        if count < wanted and not raw > count:  # there were too few splits to group
            return laws.Grouping(count)
        return laws.Grouping(int(raw) if raw >= count else 0, wanted, count)

    def _reducers(self, count: int, size: int) -> laws.Count:
        configuration = self._run.configuration
        each = configuration.whole(properties.BYTES_PER_REDUCER)
        # A lone reducer may be fixed by the plan, as for ORDER BY. A large input shows that it is.
        if configuration.whole(properties.REDUCES) or (count == 1 and not 0 < size <= each):
            return laws.Fixed(count)
        self._draft.declare(
            "max_reducers", max(configuration.whole(properties.MAX_REDUCERS), count)
        )
        self._draft.declare("bytes_per_reducer", each)
        fits = (count - 1) * each < size <= count * each
        return laws.HiveReducers(size if fits else (count - 0.5) * each)


def _shared_counts(run: Observed) -> dict[str, str]:
    """For each vertex, the one whose variable holds its tasks: one-to-one ends share theirs."""
    owner = {name: name for name in run.vertices}
    for (producer, consumer), kind in run.edges.items():
        if kind == "ONE_TO_ONE":
            kept, merged = owner[producer], owner[consumer]
            owner = {name: kept if old == merged else old for name, old in owner.items()}
    return owner
