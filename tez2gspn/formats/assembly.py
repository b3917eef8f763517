"""What every reader of a net file shares: checked numbers, nodes, and arcs between them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from tez2gspn.metamodels import distributions, expressions
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.measures import Measures
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition
from tez2gspn.support import limits
from tez2gspn.support.errors import Source, Tez2GspnError, listed, option, quoted, suggest
from tez2gspn.support.names import Names, printable
from tez2gspn.support.reading import Element, local_name

COLOURS = "coloured nets are not supported", "unfold it into a plain net first"
GUARDS = "guards are not supported", "express the condition with arcs"
DEPENDENT = "marking-dependent values are not supported", "use a constant, and servers for a rate"
_BRACKETS = str.maketrans("[]", "()")  # GreatSPN writes Max[a, b]


class Assembly:
    """A net as it is read. `wanted` names it, where the file has several."""

    def __init__(self, path: Path, settings: Settings, wanted: str | None = None) -> None:
        self.path, self._settings, self.wanted = path, settings, wanted
        self.constants: dict[str, Fraction | Tez2GspnError] = {}
        self.places: dict[str, Place] = {}
        self.transitions: dict[str, Transition] = {}
        self.warnings: list[str] = []
        self._arcs: dict[str, tuple[Counter[str], Counter[str], dict[str, int]]] = {}
        self._names = Names(numbered="{} ({})")

    def warn(self, source: Source, fault: str, remedy: str = "") -> None:
        self.warnings.append(source.says(fault, remedy))

    def choose(self, nets: Sequence[Sequence[str | None]], source: Source) -> int:
        """The index of the wanted net, given the names that each one goes by."""
        if not nets:
            raise source.error("the file holds no net", "give PNML, PNPRO or .net")
        names = [next(filter(None, some), self.path.stem) for some in nets]
        found = [n for n, some in enumerate(nets) if self.wanted in (None, names[n], *some)]
        if len(found) == 1:
            return found[0]
        if self.wanted is None:
            fault = f"the file holds {len(nets)} nets: {listed(map(quoted, names), 40)}"
            raise source.error(fault, f"choose one, as with {option('net', names[0])}")
        fault = f"the file holds {len(found) or 'no'} nets named {quoted(self.wanted)}"
        raise source.error(fault, "rename one" if found else suggest(self.wanted, names))

    def at(self, xml: Element) -> Source:
        name = xml.get("id") or xml.get("name") or local_name(xml)
        return Source(str(self.path), xml.sourceline, name[:80])

    def define(self, name: str, text: str | None, source: Source, hint: str | None = None) -> None:
        """A constant, which a setting overrides; one with no text of its own needs a setting.

        Its fault is kept until something uses it.
        """
        if (setting := self._settings.get(name)) and setting.text:
            source = replace(setting.source, element=name)
            self.constants[name] = self.number(setting.text, "value", source)
        elif text is None:
            remedy = f"add {option('values', {name: hint or 'NUMBER'})}"
            self.constants[name] = source.error("the template has no value", remedy)
        else:
            try:
                self.constants[name] = self.number(text, "value", source)
            except Tez2GspnError as error:
                self.constants[name] = error

    def constant(self, name: str) -> Fraction | None:
        if isinstance(value := self.constants.get(name), Tez2GspnError):
            raise value.with_traceback(None)
        return value

    def number(self, text: str | None, what: str, source: Source) -> Fraction:
        """A number, or arithmetic over the constants."""
        text = (text or "").strip()
        if text.isascii() and text.isdigit() and len(text) < 20:
            return Fraction(int(text))
        if "#" in text:
            raise source.error(f"its {what} is {quoted(text)}, and {DEPENDENT[0]}", DEPENDENT[1])
        try:
            parsed = expressions.parse(text.translate(_BRACKETS))
            return expressions.evaluate(parsed, self.constant, bare_names=True)
        except expressions.ExpressionError as error:
            remedy = error.remedy if error.remedy == expressions.DECIMAL_COMMA else "write a number"
            raise source.error(f"its {what} {quoted(text)}: {error.fault}", remedy) from None

    def count(self, text: str | None, what: str, source: Source, least: int = 0) -> int:
        number = self.number(text, what, source)
        if number.denominator != 1 or not least <= number <= limits.TOKENS:
            raise source.error(
                f"its {what} is {float(number):g}", f"give a whole number from {least} to 2^61"
            )
        return int(number)

    def positive(self, text: str | None, what: str, source: Source) -> Fraction:
        number = self.number(text, what, source)
        if number <= 0:
            raise source.error(f"its {what} is {float(number):g}", "give a number above 0")
        return number

    def distribution(
        self, delay: distributions.Distribution, source: Source
    ) -> distributions.Distribution:
        try:
            delay = distributions.simplified(delay)
        except ValueError as error:
            raise source.error(f"its delay is impossible: {error}", "correct it") from None
        if delay == distributions.INSTANT:
            raise source.error("its delay is 0", "make it an immediate transition")
        return delay

    def exponential(self, rate: str | None, source: Source) -> distributions.Exponential:
        return distributions.Exponential(float(1 / self.positive(rate, "rate", source)))

    def fixed(self, time: str | None, source: Source) -> distributions.Distribution:
        seconds = float(self.number(time, "delay", source))
        return self.distribution(distributions.Deterministic(seconds), source)

    def erlang(
        self, rate: str | None, stages: str | None, source: Source
    ) -> distributions.Distribution:
        """The `rate` is that of one stage."""
        count = self.count(stages, "number of stages", source, least=1)
        mean = float(count / self.positive(rate, "rate", source))
        return self.distribution(distributions.Gamma(count, mean), source)

    def uniform(
        self, low: str | None, high: str | None, source: Source
    ) -> distributions.Distribution:
        bounds = (float(self.number(text, "bound", source)) for text in (low, high))
        return self.distribution(distributions.Uniform(*bounds), source)

    def servers(self, text: str, source: Source) -> int:
        count = {"inf": INFINITE, "infinite": INFINITE, "single": 1}.get(text.strip().lower())
        return self.count(text, "servers", source, least=1) if count is None else count

    def immediate(
        self, t: Transition, weight: str | None, priority: str | None, source: Source
    ) -> Transition:
        share = float(self.positive(weight or "1", "weight", source))
        return replace(t, weight=share, priority=self.count(priority or "1", "priority", source))

    def position(self, xml: Element | None, scale: float = 1) -> tuple[float, float]:
        return (0, 0) if xml is None else self.point(xml.get("x", "0"), xml.get("y", "0"), scale)

    def point(self, x: str, y: str, scale: float) -> tuple[float, float]:
        """A drawing is no reason to refuse a net."""
        try:
            point = float(x) * scale, float(y) * scale
        except ValueError:
            return 0, 0
        return point if abs(point[0]) + abs(point[1]) < 1e12 else (0, 0)

    def add(self, node: Place | Transition, source: Source) -> None:
        if not node.id or node.id in self.places or node.id in self.transitions:
            raise source.error("its id is missing, or is another node's", "give it one of its own")
        name = self._names.unique(printable(" ".join((node.name or node.id).split())))
        if isinstance(node, Place):
            self.places[node.id] = replace(node, name=name)
        else:
            # One form for what has no meaning, so that equal nets compare equal.
            unused = {"priority": 1, "weight": 1.0} if node.delay else {"servers": 1}
            self.transitions[node.id] = replace(node, name=name, **unused)
            self._arcs[node.id] = Counter(), Counter(), {}

    def arc(
        self, tail: str, head: str, weight: int, source: Source, inhibits: bool = False
    ) -> None:
        if tail in self.places and head in self.transitions:
            takes, _, inhibitors = self._arcs[head]
            if inhibits:
                inhibitors[tail] = min(weight, inhibitors.get(tail, weight))
                return
            arcs, place = takes, tail
        elif tail in self.transitions and head in self.places and not inhibits:
            arcs, place = self._arcs[tail][1], head
        else:
            wanted = (
                "lead from a place to a transition" if inhibits else "join a place and a transition"
            )
            fault = f"the arc from {quoted(tail)} to {quoted(head)} does not {wanted}"
            raise source.error(fault, "correct its ends")
        arcs[place] += weight
        if arcs[place] > limits.TOKENS:
            raise source.error("its weight would overflow a marking", "make it smaller")

    def net(self, name: str | None, measures: Measures | None = None) -> Net:
        transitions = tuple(
            replace(self.transitions[id_], takes={**takes}, puts={**puts}, inhibitors=inhibitors)
            for id_, (takes, puts, inhibitors) in self._arcs.items()
        )
        name = printable(" ".join((name or self.path.stem).split()))
        source, places = Source(str(self.path)), tuple(self.places.values())
        return Net(name, places, transitions, measures, source, tuple(self.warnings))


def children(xml: Element | None, name: str) -> list[Element]:
    return [] if xml is None else xml.findall("{*}" + name)


def blocks(xml: Element, tool: str) -> list[Element]:
    return [block for block in children(xml, "toolspecific") if block.get("tool") == tool]


def label(xml: Element, name: str) -> str | None:
    """The text of a PNML label, which ISO keeps in `text` and PIPE in `value`."""
    text = xml.findtext(f"{{*}}{name}/{{*}}text") or xml.findtext(f"{{*}}{name}/{{*}}value")
    return (text or xml.findtext("{*}" + name) or "").strip() or None
