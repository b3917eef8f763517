"""GreatSPN's own files: the net in `.net`, an empty `.def`, and other distributions in `.dis`."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from zlib import crc32

from tez2gspn.formats import export, numbers
from tez2gspn.formats.assembly import COLOURS, DEPENDENT, GUARDS, Assembly
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition
from tez2gspn.support.errors import Source, Tez2GspnError, listed, quoted
from tez2gspn.support.files import is_ours, most_of_net
from tez2gspn.support.names import Names
from tez2gspn.support.reading import read_bytes, read_text

SUFFIXES = (".net", ".def", ".dis")
_FIXED = 127  # as a transition's kind
_FUNCTION = -510  # as a rate: the `.def` file has a function for it
_FUNCTIONS = "marking-dependent rates and general times in `.def` are not supported", DEPENDENT[1]
_TEMPLATE = -7134  # as a parameter's value: it has none
_PARAMETER = 20_000  # as an arc weight, the first marking parameter
_PIXELS = 96  # to an inch

CAPABILITIES = export.Capabilities(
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
            case other:
                rows.append((t, numbers.rate(other.mean), 0))
        if isinstance(t.delay, distributions.Gamma):
            general.append((t.id, f"ERL {t.delay.stages}"))
        elif isinstance(t.delay, distributions.Uniform):
            general.append((t.id, f"UNIF {numbers.text(t.delay.low)} {numbers.text(t.delay.high)}"))
    dis = export.render("greatspn.dis", distributions=general) if general else None
    structure = export.render(
        "greatspn.net",
        checksum=dis and _checksum(dis),
        places=net.places,
        index={place.id: number for number, place in enumerate(net.places, 1)},
        transitions=rows,
        priorities=max((t.priority for t in net.transitions if not t.delay), default=0),
    )
    return structure, export.render("greatspn.def"), dis


def wrote_distributions(path: Path) -> bool:
    """Whether the `.dis` beside this `.net` is the one that we wrote with it.

    A `.dis` has no room for a comment, so the `.net` holds its checksum.
    """
    try:
        with path.open("rb") as stream:
            return _checksum(read_bytes(path.with_suffix(".dis"))).encode() in stream.read(1024)
    except (OSError, Tez2GspnError):
        return False


def _checksum(dis: bytes) -> str:
    return f"Its .dis file has the checksum {crc32(dis):08x}."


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
    assembly.choose([[path.stem]], Source(str(path), 1))
    reader = _Reader(_Lines(path), assembly)
    reader.read()
    if os.path.isfile(path.with_suffix(".dis")):
        _read_distributions(_Lines(path.with_suffix(".dis")), assembly, reader.values)
    if reader.fixed_on_many_servers and not is_ours(path):
        names = listed(reader.fixed_on_many_servers, 4)
        fault = f"the fixed time of {names} was given infinitely many servers, as GSPNSIM does"
        remedy = "GreatSPN's editor means one server by the same line, so for that write 1 127"
        assembly.warn(Source(str(path)), fault, remedy)
    return assembly.net(None)


class _Reader:
    """Reads a `.net` file. `values` keeps each transition's number, whose sense `.dis` changes."""

    def __init__(self, lines: _Lines, assembly: Assembly) -> None:
        self._lines, self._assembly = lines, assembly
        self._markings: list[str] = []  # the names of parameters
        self._rates: list[str] = []
        self._places: list[str] = []
        self._ids = Names()  # arcs go by number, so names may repeat
        self._priorities: list[int] = []
        self.values: dict[str, str] = {}
        self.fixed_on_many_servers: list[str] = []

    def read(self) -> None:
        lines = self._lines
        if not any(words == ["|"] for words in lines):
            fault = "the file is no GreatSPN net"
            raise replace(lines.source, line=1).error(fault, "give its .net file")
        counts = [self._count(n, "count") for n in lines.next("the line of counts", 6)[1:8]]
        markings, places, rates, transitions, groups = counts[:5]
        self._markings = [self._parameter() for _ in range(markings)]
        self._places = [self._place() for _ in range(places)]
        self._rates = [self._parameter() for _ in range(rates)]
        self._priorities = [
            self._count(lines.next("a priority group", 4)[3], "priority") for _ in range(groups)
        ]
        for _ in range(transitions):
            self._transition()
        if any(len(words) > 1 for words in lines):  # the names of the drawing's layers may follow
            fault = "the file goes on after its last transition, and the rest was not read"
            self._assembly.warn(lines.source, fault, "check its line of counts")

    def _count(self, text: str, what: str, least: int = 0) -> int:
        return self._assembly.count(text, what, self._lines.source, least)

    def _parameter(self) -> str:
        name, text, *_ = self._lines.next("a parameter", 2)
        source = replace(self._lines.source, element=name[:80])
        is_template = self._assembly.number(text, "value", source) == _TEMPLATE
        self._assembly.define(name, None if is_template else text, source)
        return name

    def _value(self, text: str, parameters: list[str]) -> str:
        """A number, or the value of the parameter that it is the negative index of."""
        number = self._assembly.number(text, "value", self._lines.source)
        if number >= 0:
            return text
        if number.denominator != 1 or -number > len(parameters):
            raise self._lines.source.error(*(_FUNCTIONS if number == _FUNCTION else COLOURS))
        return str(self._assembly.constant(parameters[int(-number) - 1]))

    def _require_plain(self, rest: list[str]) -> None:
        """After the layers comes a colour domain, a guard or an arc's function."""
        if extra := [word for word in rest if not word.isdigit()]:
            raise self._lines.source.error(*(GUARDS if "[" in "".join(extra) else COLOURS))

    def _place(self) -> str:
        name, tokens, x, y, *rest = self._lines.next("a place", 6)
        self._require_plain(rest[2:])
        count = self._count(self._value(tokens, self._markings), "marking")
        name = name.partition("|")[0]
        place = Place(self._ids.unique(name), name, count, self._assembly.point(x, y, _PIXELS))
        self._assembly.add(place, self._lines.source)
        return place.id

    def _transition(self) -> None:
        assembly = self._assembly
        name, text, servers, kind, inputs, _, x, y, *rest = self._lines.next("a transition", 12)
        self._require_plain(rest[4:])
        name = self._ids.unique(name.partition("|")[0])
        source = replace(self._lines.source, element=name[:80])
        self.values[name] = text = self._value(text, self._rates)
        if servers.startswith("-"):
            raise source.error(*DEPENDENT)
        count, group = self._count(servers, "servers"), self._count(kind, "kind")
        t = Transition(name, "", servers=count or INFINITE, position=assembly.point(x, y, _PIXELS))
        if group == 0:
            t = replace(t, delay=assembly.exponential(text, source))
        elif group == _FIXED:
            t = replace(t, delay=assembly.fixed(text, source))
            self.fixed_on_many_servers += [] if count else [name]
        elif group <= len(self._priorities):
            t = assembly.immediate(t, text, str(self._priorities[group - 1]), source)
        else:
            raise source.error(f"its priority group {group} does not exist", "correct it")
        assembly.add(t, source)
        for side in ("input", "output", "inhibitor"):
            if side != "input":
                inputs = self._lines.next(f"the number of {side} arcs", 1)[0]
            for _ in range(self._count(inputs, "number of arcs")):
                self._arc(name, side)

    def _arc(self, transition: str, side: str) -> None:
        text, place, bends, *rest = self._lines.next("an arc", 3)
        self._require_plain(rest)
        index = self._count(place, "place", least=1)
        place = self._places[index - 1] if index <= len(self._places) else f"place {index}"
        weight = self._count(text.removeprefix("-"), "weight", 1)  # the sign is for the drawing
        if 0 <= weight - _PARAMETER < len(self._markings):
            value = self._assembly.constant(self._markings[weight - _PARAMETER])
            weight = self._count(str(value), "weight", least=1)
        ends = (transition, place) if side == "output" else (place, transition)
        self._assembly.arc(*ends, weight, self._lines.source, inhibits=side == "inhibitor")
        for _ in range(self._count(bends, "number of bends")):
            self._lines.next("a bend of the arc", 2)


def _read_distributions(lines: _Lines, assembly: Assembly, values: dict[str, str]) -> None:
    for name, *words in lines:
        source, t = replace(lines.source, element=name[:80]), assembly.transitions.get(name)
        if not t or not t.delay:
            raise source.error("the net has no such timed transition", "correct the name")
        match [word.upper() for word in words]:
            case ["ENABLING", _, "RANDOM", "DET"]:
                delay = assembly.fixed(values[name], source)
            case ["ENABLING", _, "RANDOM", "ERL", count]:
                stages = assembly.count(count, "stages", source, least=1)
                gamma = distributions.Gamma(stages, assembly.exponential(values[name], source).mean)
                delay = assembly.distribution(gamma, source)
            case ["ENABLING", _, "RANDOM", "UNIF", low, high]:
                delay = assembly.uniform(low, high, source)
            case _:
                fault = f"{quoted(' '.join(words))} is not supported"
                raise source.error(fault, "use ENABLING RANDOM RANDOM with DET, ERL or UNIF")
        assembly.transitions[name] = replace(t, delay=delay)
