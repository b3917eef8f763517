"""What every reader of a net file shares: checked numbers, nodes, and arcs between them."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from tez2gspn.metamodels import distributions, expressions
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.measures import Measures
from tez2gspn.metamodels.net import Net, Place, Transition
from tez2gspn.support import limits
from tez2gspn.support.errors import Source, option, quoted
from tez2gspn.support.names import Names, printable
from tez2gspn.support.reading import Element, local_name

COLOURS = "coloured nets are not supported", "unfold it into a plain net first"
GUARDS = "guards are not supported", "express the condition with arcs"
DEPENDENT = "marking-dependent values are not supported", "use a constant, and servers for a rate"


class Assembly:
    def __init__(self, path: Path, settings: Settings, wanted: str | None = None) -> None:
        self.path, self._settings, self.wanted = path, settings, wanted
        self.constants: dict[str, Fraction] = {}
        self.places: dict[str, Place] = {}
        self.transitions: dict[str, Transition] = {}
        self.warnings: list[str] = []
        self._arcs: dict[str, tuple[Counter[str], Counter[str], dict[str, int]]] = {}
        self._names = Names(numbered="{} ({})")

    def at(self, xml: Element) -> Source:
        name = xml.get("id") or xml.get("name") or local_name(xml)
        return Source(str(self.path), xml.sourceline, name[:80])

    def define(self, name: str, text: str | None, source: Source, hint: str | None = None) -> None:
        """A constant, which a setting overrides; one with no text of its own needs a setting."""
        if name in self._settings and self._settings[name].text:
            text, source = (
                self._settings[name].text,
                replace(self._settings[name].source, element=name),
            )
        elif text is None:
            remedy = f"add {option('values', {name: hint or 'NUMBER'})}"
            raise source.error("the template has no value", remedy)
        self.constants[name] = self.number(text, "value", source)

    def number(self, text: str | None, what: str, source: Source) -> Fraction:
        """A number, or arithmetic over the constants."""
        text = (text or "").strip()
        if text.isascii() and text.isdigit() and len(text) < 20:
            return Fraction(int(text))
        if "#" in text:
            raise source.error(f"its {what} is {quoted(text)}, and {DEPENDENT[0]}", DEPENDENT[1])
        try:
            return expressions.evaluate(
                expressions.parse(text), self.constants.get, bare_names=True
            )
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

    def law(self, law: distributions.Distribution, source: Source) -> distributions.Distribution:
        try:
            law = distributions.simplified(law)
        except ValueError as error:
            raise source.error(f"its delay is impossible: {error}", "correct it") from None
        if law == distributions.INSTANT:
            raise source.error("its delay is 0", "make it an immediate transition")
        return law

    def exponential(self, rate: str | None, source: Source) -> distributions.Exponential:
        return distributions.Exponential(float(1 / self.positive(rate, "rate", source)))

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
            replace(t, takes=dict(takes), puts=dict(puts), inhibitors=inhibitors)
            for t in self.transitions.values()
            for takes, puts, inhibitors in [self._arcs[t.id]]
        )
        name = printable(" ".join((name or self.path.stem).split()))
        source, places = Source(str(self.path)), tuple(self.places.values())
        return Net(name, places, transitions, measures, source, tuple(self.warnings))


def children(xml: Element | None, name: str) -> list[Element]:
    return [] if xml is None else xml.findall("{*}" + name)


def label(xml: Element, name: str) -> str | None:
    """The text of a PNML label, which ISO keeps in `text` and PIPE in `value`."""
    text = xml.findtext(f"{{*}}{name}/{{*}}text") or xml.findtext(f"{{*}}{name}/{{*}}value")
    return (text or xml.findtext("{*}" + name) or "").strip() or None
