"""The document of an inspection."""

from collections.abc import Sequence

from tez2gspn.questions.inspection import Inspection, Invariant
from tez2gspn.report import wording
from tez2gspn.report.document import Block, Document, Section, Table, Text
from tez2gspn.support.errors import listed, option
from tez2gspn.support.figures import counted, rate_unit

_MOST_INVARIANTS, _MOST_TERMS, _MOST_BOUNDS = 12, 6, 12


def document(found: Inspection) -> Document:
    free = [name for name, bound in found.bounds.items() if bound is None]
    bounded = f"no bound is proved for {listed(free, 6)}" if free else "yes"
    dead = [listed(found.dead, 6)] * bool(found.dead)
    dead += [f"not seen to fire: {listed(found.unsettled, 6)}"] * bool(found.unsettled)
    deadlock = {True: "can happen", False: "none", None: "none was seen"}[found.deadlock]
    by = {key: f"by {how}" if how else "not settled" for key, how in found.proved_by.items()}
    rows = [
        ("Bounded", by["bounds"], bounded),
        ("Dead transitions", by["dead"], "; ".join(dead) or "none"),
        ("Deadlock", by["deadlock"], deadlock),
    ]
    if limit := found.bottleneck:
        most = rate_unit(limit.throughput).plain(limit.throughput, 4)
        if any(t.slowdown for t in found.net.transitions):
            most += ", before contention"
        rows.append(("Bottleneck", "by structure", f"{limit.name}: at most {most}"))
    sections: list[list[Block]] = [
        [Table(("", "", ""), rows, left=(0, 1, 2))],
        _invariants("place", found.place_invariants),
        _invariants("transition", found.transition_invariants),
        _bounds(found),
        [Text(note, "aside") for note in _notes(found)],
    ]
    where = f"{found.model}: " if found.model else ""
    heading = f"{where}{found.net.name} ({wording.size_of_net(found.net)})"
    return Document(heading, list(map(Section, sections)), warnings=found.warnings)


def _invariants(kind: str, invariants: Sequence[Invariant]) -> list[Block]:
    """The shortest first, and one for each meaning."""
    by_meaning: dict[object, Invariant] = {}
    for number, one in enumerate(sorted(invariants, key=_length)):
        by_meaning.setdefault(one.meaning or number, one)
    shown = list(by_meaning.values())[:_MOST_INVARIANTS]
    blocks: list[Block] = [Text(counted(len(invariants), f"{kind} invariant"), "strong")]
    for one in shown:
        terms = [name if n == 1 else f"{n} {name}" for name, n in one.weights.items()]
        if len(terms) > _MOST_TERMS + 1:
            terms[_MOST_TERMS:] = [f"({len(terms) - _MOST_TERMS} more)"]
        law = " + ".join(terms) + ("" if one.total is None else f" = {one.total}")
        blocks += (
            [Text(f"  {one.meaning}"), Text(f"    {law}", "aside")]
            if one.meaning
            else [Text(f"  {law}")]
        )
    return blocks + _more(len(invariants) - len(shown))


def _length(one: Invariant) -> tuple[int, int]:
    return len(one.meaning or ""), len(one.weights)


def _bounds(found: Inspection) -> list[Block]:
    bounds = sorted({n for n in found.bounds.values() if n is not None}, reverse=True)
    rows = [
        (f"{bound:,}", listed((name for name, n in found.bounds.items() if n == bound), 4))
        for bound in bounds[:_MOST_BOUNDS]
    ]
    table = Table(("Most tokens", "Places"), rows, left=(1,))
    return [table, *_more(len(bounds) - len(rows))] if rows else []


def _more(hidden: int) -> list[Block]:
    return [Text(f"  and {hidden:,} more, which the JSON lists", "aside")] if hidden else []


def _notes(found: Inspection) -> list[str]:
    notes = []
    if not found.all_invariants:
        notes.append("The invariants are too many to find them all, and these need not be minimal.")
    if found.states:
        return [*notes, f"The search saw all {counted(found.states, 'marking')}."]
    more = f"That needs at most {option('max_states')} of them, and no fixed times that can tie."
    return [*notes, f"No search saw all markings, so a bound may be too high. {more}"]
