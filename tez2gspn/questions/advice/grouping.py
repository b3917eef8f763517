"""The settings by which Tez groups the splits of every table that a job reads.

Sizes keep up with the data, but give a known count only where the log shows that Tez went by the
files' bytes. Otherwise a split count is advised, which wins over any sizes. Groups hold whole
splits, so the number asked for leaves each group some room.
"""

import math
from collections.abc import Iterator, Sequence

from tez2gspn.hadoop import laws, properties
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.origin import VertexOrigin
from tez2gspn.questions.advice import tasks
from tez2gspn.questions.advice.moves import Move
from tez2gspn.questions.advice.subject import Subject, Values

_MARGIN = 0.1  # of a split; with less to spare in a group, splits that differ a little may not fit
_NEAR = 12  # how many other numbers of groups are tried, for one that packs for certain


def moves(subject: Subject, readers: Sequence[Vertex]) -> Iterator[Move]:
    tables = [Table(v, subject.of_vertex(v.name), subject.by_role(v.name)) for v in readers]
    longest = tasks.longest(subject.result, readers)
    for main in (table for table in tables if table.vertex in longest):
        for count in subject.targets([main.vertex]):
            options = (
                move
                for wanted in main.wanted_for(count)
                for move in (_by_sizes(subject, tables, main, wanted), _by_count(tables, wanted))
                if move and main.own.tasks in move.values
            )
            if best := min(options, key=lambda move: main.rank(move, count), default=None):
                yield best


class Table:
    """A vertex that reads one. `splits` is 0 where the log does not count them."""

    def __init__(self, vertex: Vertex, own: VertexOrigin, values: Values) -> None:
        self.vertex, self.own, self.values = vertex, own, values
        self.splits = int(values.get("splits", 0))
        self.packing = own.count if isinstance(own.count, laws.Packing) else None
        self.law = own.count if isinstance(own.count, laws.Packing | laws.Grouping) else None

    @property
    def goes_by_bytes(self) -> bool:
        """Whether it is text, or a logged size gave its count. ORC's sizes may be anything."""
        if not self.packing or self.packing.is_guessed or self.packing.scale != 1:
            return False
        waves = math.floor(self.values["slots"] * self.values["split_waves"])
        return bool(self.packing.block) or self.splits > self.values["wanted"] != waves

    def wanted_for(self, count: int) -> list[int]:
        """Numbers of groups to ask for, that make at most `count` tasks and as many as can be."""
        if self.packing and self.packing.block and count > self.splits:
            return [count]
        if not self.splits:
            if isinstance(self.law, laws.Grouping) and self.law.made < self.law.wanted:
                count = count * self.law.wanted // self.law.made
            return sorted({max(count - 1, 1), *(math.ceil(count * n / 10) for n in range(5, 11))})
        most = min(count, self.splits)
        each = math.ceil(self.splits / most)
        first = most if each == 1 else self.splits // each
        return list(range(first, max(first - _NEAR, self.splits // (each + 1)), -1)) or [first]

    def packs_surely(self, splits: int, wanted: int) -> bool:
        if not self.packing or self.packing.is_guessed or abs(self.packing.ratio - 1) > _MARGIN:
            return False
        spare = splits / wanted % 1
        return splits < 2 * wanted * (1 - _MARGIN) or _MARGIN <= spare <= 1 - _MARGIN or wanted == 1

    def rank(self, move: Move, count: int) -> tuple[bool, bool, int, float, bool]:
        off = abs(math.log(move.values[self.own.tasks] / count))
        by_count = properties.SPLIT_COUNT in move.settings
        is_unsure = self.vertex.name in move.uncertain and self.packs_surely(self.splits, 1)
        is_off = off > 0.5 or move.values[self.own.tasks] > count or is_unsure
        # A size that Tez measures otherwise can miss by any factor, and a count by two at most.
        is_risky = not (by_count or self.goes_by_bytes) and count < self.vertex.tasks
        return is_off, is_risky, len(move.uncertain), off, by_count


def _by_sizes(subject: Subject, tables: list[Table], main: Table, wanted: int) -> Move | None:
    is_scaled = main.packing and main.packing.scale != 1
    if is_scaled or not (main.law and subject.follows(main.own.tasks)):
        return None
    size = main.values["bytes"]
    is_cut = main.packing and main.packing.block and wanted > main.splits
    each = laws.tidy(size / (wanted if is_cut else wanted - 0.5), math.ceil)
    sizes, values, uncertain = {"split_min": each, "split_max": each}, {}, []
    for table in tables:
        made = {"tasks": table.vertex.tasks}
        if table.law:
            made = table.law.values({**table.values, **sizes})
        if made["tasks"] != table.vertex.tasks:
            values[table.own.tasks] = made["tasks"]
        is_sure = table.goes_by_bytes and table.packs_surely(made["splits"], made["wanted"])
        if not (is_sure or (table.splits == 1 and not table.goes_by_bytes)):
            uncertain.append(table.vertex.name)
    settings = {properties.SPLIT_MIN: str(each), properties.SPLIT_MAX: str(each)}
    return Move("splits", subject.named(sizes) | values, settings, uncertain=tuple(uncertain))


def _by_count(tables: list[Table], wanted: int) -> Move:
    """Where the splits were not counted, there may be no more than the tasks."""
    values, uncertain = {}, []
    for table in tables:
        made = min(wanted, table.vertex.tasks)
        if table.packing:
            made = table.packing.tasks(table.splits, wanted)
        if made != table.vertex.tasks:
            values[table.own.tasks] = made
        if not (table.splits and table.packs_surely(table.splits, wanted)):
            uncertain.append(table.vertex.name)
    return Move("splits", values, {properties.SPLIT_COUNT: str(wanted)}, uncertain=tuple(uncertain))
