"""GreatSPN's own files: the net in `.net`, an empty `.def`, and other laws in `.dis`."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tez2gspn.formats import export, numbers
from tez2gspn.formats.assembly import COLOURS, DEPENDENT, GUARDS, Assembly
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition
from tez2gspn.support.errors import Source, quoted
from tez2gspn.support.files import most_of_net
from tez2gspn.support.reading import read_text

SUFFIXES = (".net", ".def", ".dis")
_FIXED = 127  # as a transition's kind
_MARKING_DEPENDENT = -510  # as a rate
_PARAMETER = 20_000  # as an arc weight, the first marking parameter
_PIXELS = 96  # to an inch

REACH = export.Reach(
    "GreatSPN",
    delays=(distributions.Deterministic, distributions.Uniform),
    erlang=True,
    most_servers=2**31 - 1,
    several_inputs_to_many_servers=False,  # GSPNSIM then runs more servers than are enabled
    most_priorities=126,
)


def write(net: Net) -> tuple[bytes, bytes, bytes | None]:
    """The three files; None where no `.dis` is needed."""
    rows, general = [], []
    for t in sorted(net.transitions, key=lambda t: t.delay is None):
        match t.delay:
            case None:
                rows.append((t, numbers.text(t.weight), t.priority))
            case distributions.Deterministic(delay):
                rows.append((t, numbers.text(delay), _FIXED))
            case law:
                rows.append((t, numbers.rate(law.mean), 0))
        if isinstance(t.delay, distributions.Gamma):
            general.append((t.id, f"ERL {t.delay.stages}"))
        elif isinstance(t.delay, distributions.Uniform):
            general.append((t.id, f"UNIF {numbers.text(t.delay.low)} {numbers.text(t.delay.high)}"))
    structure = export.render(
        "greatspn.net",
        places=net.places,
        index={place.id: number for number, place in enumerate(net.places, 1)},
        transitions=rows,
        priorities=max((t.priority for t in net.transitions if not t.delay), default=0),
    )
    other_laws = export.render("greatspn.dis", laws=general) if general else None
    return structure, export.render("greatspn.def"), other_laws


class _Lines:
    """The words of each line that has any."""

    def __init__(self, path: Path) -> None:
        self.source = Source(str(path), 1)
        self._lines = enumerate(read_text(path, most_of_net(path)).splitlines(), 1)

    def __iter__(self) -> Iterator[list[str]]:
        for number, line in self._lines:
            if words := line.split():
                self.source = replace(self.source, line=number)
                yield words

    def next(self, what: str, least: int) -> list[str]:
        words = next(iter(self), [])
        if len(words) < least:
            raise self.source.error(f"{what} is expected here", "save the net again from GreatSPN")
        return words


def read(path: Path, assembly: Assembly) -> Net:
    lines = _Lines(path)
    if not any(words == ["|"] for words in lines):
        raise Source(str(path), 1).error("the file is no GreatSPN net", "give its .net file")
    counts = lines.next("the line of counts", 6)[1:6]
    markings, places, rates, transitions, groups = (
        assembly.count(n, "count", lines.source) for n in counts
    )

    def parameters(count: int) -> list[str]:
        values = []
        for _ in range(count):
            name, value, *_ = lines.next("a parameter", 2)
            assembly.define(name, value, lines.source)
            values.append(str(assembly.constants[name]))
        return values

    def arc_weight(text: str) -> int:
        number = abs(assembly.number(text, "value", lines.source))  # the sign is for the drawing
        index = number - _PARAMETER
        is_parameter = index.denominator == 1 and 0 <= index < len(marking_values)
        tokens = marking_values[int(index)] if is_parameter else str(number)
        return assembly.count(tokens, "weight", lines.source, least=1)

    def value(text: str, named: list[str]) -> str:
        """A number, or the parameter that it is the index of."""
        number = assembly.number(text, "value", lines.source)
        if number >= 0:
            return text
        if number.denominator != 1 or -number > len(named):
            raise lines.source.error(*(DEPENDENT if number == _MARKING_DEPENDENT else COLOURS))
        return named[int(-number) - 1]

    def plain(rest: list[str]) -> None:
        """After the layers comes a colour domain, a guard or an arc's function."""
        if extra := [word for word in rest if not word.isdigit()]:
            raise lines.source.error(*(GUARDS if any("[" in word for word in extra) else COLOURS))

    marking_values = parameters(markings)
    place_ids = []
    for _ in range(places):
        name, tokens, x, y, *rest = lines.next("a place", 6)
        plain(rest[2:])
        count = assembly.count(value(tokens, marking_values), "marking", lines.source)
        place_ids.append(name.partition("|")[0])
        assembly.add(Place(place_ids[-1], "", count, assembly.point(x, y, _PIXELS)), lines.source)
    rate_values = parameters(rates)
    priorities = [
        assembly.count(lines.next("a priority group", 4)[3], "priority", lines.source)
        for _ in range(groups)
    ]
    given = {}
    for _ in range(transitions):
        name, text, servers, kind, inputs, _, x, y, *rest = lines.next("a transition", 12)
        plain(rest[4:])
        name, source = name.partition("|")[0], replace(lines.source, element=name[:80])
        given[name] = text = value(text, rate_values)
        if servers.startswith("-"):
            raise source.error(*DEPENDENT)
        count, group = (
            assembly.count(servers, "servers", source),
            assembly.count(kind, "kind", source),
        )
        t = Transition(
            name,
            "",
            servers=count or INFINITE,
            position=assembly.point(x, y, _PIXELS),
        )
        if group == 0:
            t = replace(t, delay=assembly.exponential(text, source))
        elif group == _FIXED:
            t = replace(
                t,
                delay=distributions.Deterministic(float(assembly.positive(text, "delay", source))),
            )
        elif group <= groups:
            t = replace(
                t,
                priority=priorities[group - 1],
                weight=float(assembly.positive(text, "weight", source)),
            )
        else:
            raise source.error(f"its priority group {group} does not exist", "correct it")
        assembly.add(t, source)
        for side in ("input", "output", "inhibitor"):
            arcs = inputs if side == "input" else lines.next(f"the number of {side} arcs", 1)[0]
            for _ in range(assembly.count(arcs, "number of arcs", lines.source)):
                weight, place, bends, *rest = lines.next("an arc", 3)
                plain(rest)
                index = assembly.count(place, "place", lines.source, least=1)
                place = place_ids[index - 1] if index <= places else f"place {index}"
                ends = (name, place) if side == "output" else (place, name)
                assembly.arc(*ends, arc_weight(weight), lines.source, inhibits=side == "inhibitor")
                for _ in range(assembly.count(bends, "number of bends", lines.source)):
                    lines.next("a bend of the arc", 2)
    if os.path.isfile(path.with_suffix(".dis")):
        _read_laws(_Lines(path.with_suffix(".dis")), assembly, given)
    return assembly.net(None)


def _read_laws(lines: _Lines, assembly: Assembly, given: dict[str, str]) -> None:
    for name, *words in lines:
        source, t = replace(lines.source, element=name[:80]), assembly.transitions.get(name)
        if not t or not t.delay:
            raise source.error("the net has no such timed transition", "correct the name")
        value = float(assembly.positive(given[name], "value", source))
        law: distributions.Distribution
        match [word.upper() for word in words]:
            case ["ENABLING", _, "RANDOM", "DET"]:
                law = distributions.Deterministic(value)
            case ["ENABLING", _, "RANDOM", "ERL", count]:
                mean = assembly.exponential(given[name], source).mean
                law = distributions.Gamma(assembly.count(count, "stages", source, least=1), mean)
            case ["ENABLING", _, "RANDOM", "UNIF", low, high]:
                law = distributions.Uniform(
                    *(float(assembly.number(n, "bound", source)) for n in (low, high))
                )
            case _:
                fault = f"{quoted(' '.join(words))} is not supported"
                raise source.error(fault, "use ENABLING RANDOM RANDOM with DET, ERL or UNIF")
        assembly.transitions[name] = replace(t, delay=assembly.law(law, source))
