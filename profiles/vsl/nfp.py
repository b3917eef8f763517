"""Non-functional properties: tagged values read as counts, sizes, durations and workloads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from tez2gspn.metamodels import distributions, expressions
from tez2gspn.metamodels.distributions import Distribution
from tez2gspn.metamodels.expressions import Expression, ExpressionError, Form, Value, Word
from tez2gspn.metamodels.units import COUNT, FREQUENCY, TIME, Dimension
from tez2gspn.profiles.vsl.variables import Scope, reading
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, listed, nearest, quoted, suggest

_FIELDS = ("value", "unit", "expr", "statq", "source", "dir", "precision", "mode", "best", "worst")
_DISTRIBUTIONS: dict[str, tuple[type[Distribution], tuple[str, ...]]] = {
    "exp": (distributions.Exponential, ("mean",)),
    "gamma": (distributions.Gamma, ("k", "mean")),
    "uniform": (distributions.Uniform, ("min", "max")),
    "triangular": (distributions.Triangular, ("min", "max", "mode")),
    "normal": (distributions.Normal, ("mean", "standdev")),
}
_OTHER_NAMES = {"erlang": "gamma", "exponential": "exp", "gauss": "normal", "gaussian": "normal"}
_ARITHMETIC = ("+", "-", "*", "/", *expressions.FUNCTIONS, "()", "{}", "=")
_PLAIN_LIST = re.compile(r"\{(?:\d{1,9}(?:\.\d{1,12})?(?:, |(?=\})))++\}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Nfp:
    """A value with its qualifiers: `(expr=$t, unit=ms, statQ=mean, source=est)`."""

    expression: Expression
    unit: str | None = None
    statistic: str = "mean"
    source: str = "est"


def arguments(
    operands: Sequence[Expression], names: Sequence[str], positional: int
) -> dict[str, Expression]:
    """Operands by name. The first `positional` may go without theirs."""
    named: dict[str, Expression] = {}
    by_position = True
    for index, operand in enumerate(operands):
        field = expressions.field_of(operand)
        by_position = by_position and not field and index < positional
        if not field and not by_position:
            number = isinstance(operand, Fraction)
            raise ExpressionError(
                "it has a value too many", expressions.DECIMAL_COMMA if number else "name it"
            )
        name, value = field or (names[index], operand)
        if name not in names:
            raise ExpressionError(f"it has no field {quoted(name)}", suggest(name, names))
        if name in named and _folded(named[name]) != _folded(value):
            raise ExpressionError(f"{name} is given twice", "keep one")
        named[name] = value
    return named


def _folded(expression: Expression) -> Expression:
    return Word(expression.text.lower()) if isinstance(expression, Word) else expression


def _names_a_law(expression: Expression) -> bool:
    return isinstance(expression, Form) and expression.head not in _ARITHMETIC


@lru_cache(maxsize=4096)
def nfp_in(text: str) -> Nfp:
    return nfp(expressions.parse(text))


def nfp(expression: Expression) -> Nfp:
    if not isinstance(expression, Form) or expression.head != "()":
        return Nfp(expression)
    fields = arguments(expression.operands, _FIELDS, positional=2)
    values = {fields[name] for name in ("expr", "value") if name in fields} - {Word("null")}
    if len(values) != 1:
        raise ExpressionError("it needs one of expr and value", "write (expr=5, unit=s)")

    def word(name: str) -> str | None:
        match fields.get(name):
            case None | Word("null"):
                return None
            case Word(text):
                return text
            case Fraction():
                raise ExpressionError(f"its {name} is a number", expressions.DECIMAL_COMMA)
        raise ExpressionError(f"its {name} is not one word", "write (expr=5, unit=s, statQ=mean)")

    statistic, source = word("statq") or "mean", word("source") or "est"
    return Nfp(values.pop(), word("unit"), statistic.lower(), source.lower())


class Reader:
    """Reads tagged values under one set of variables."""

    def __init__(self, scope: Scope, problems: Problems) -> None:
        self._scope = scope
        self._problems = problems

    def number(
        self, value: Value, dimension: Dimension = COUNT, part: Expression | None = None
    ) -> Fraction:
        """The value, or a part of it, in the dimension's base unit."""
        with reading(value):
            quantity = nfp_in(value.text) if part is None else nfp(part)
            unit = dimension.size(quantity.unit)
            return expressions.bounded(self._scope.evaluate(quantity.expression, value) * unit)

    def positive(
        self, value: Value, dimension: Dimension = COUNT, part: Expression | None = None
    ) -> Fraction:
        number = self.number(value, dimension, part)
        with reading(value):
            if number <= 0:
                raise ExpressionError(f"{float(number):g} is not above 0", "give a positive number")
        return number

    def within(self, value: Value, most: int, dimension: Dimension = COUNT) -> Fraction:
        number = self.number(value, dimension)
        with reading(value):
            if not 0 <= number <= most:
                raise ExpressionError(f"{float(number):g} is out of range", f"give 0 to {most}")
        return number

    def flag(self, value: Value) -> bool:
        """`true` or `false`, 1 or 0."""
        with reading(value):
            expression = nfp_in(value.text).expression
            if (number := self._scope.evaluate(expression, value)) not in (0, 1):
                raise ExpressionError(f"{float(number):g} is neither true nor false", "give 1 or 0")
        return number == 1

    def weights(self, value: Value) -> tuple[float, ...]:
        """A list such as `{1.4, 0.9, 0.7}`."""
        if plain := _plain_weights(value.text):
            return plain
        with reading(value):
            expression = expressions.parse(value.text)
            expression = nfp(expression).expression if "=" in value.text else expression
            parts: Sequence[Expression] = [expression]
            if isinstance(expression, Form) and expression.head in ("{}", "()"):
                parts = expression.operands
            if len(parts) > limits.WEIGHTS:
                fault = f"its {len(parts):,} weights are above the limit of {limits.WEIGHTS:,}"
                raise ExpressionError(fault, "give each the mean of several tasks")
            self._scope.require(expression, value)
            weights = [float(self._scope.evaluate(part, value)) for part in parts]
            if min(weights) <= 0:
                remedy = "give positive numbers, with a point for decimals"
                raise ExpressionError(f"the weight {min(weights):g} is not above 0", remedy)
        return tuple(weights)

    def count(
        self,
        value: Value,
        least: int = 1,
        most: int = limits.TOKENS,
        dimension: Dimension = COUNT,
        part: Expression | None = None,
    ) -> int:
        number = self.number(value, dimension, part)
        with reading(value):
            if number.denominator != 1:
                fault = f"{float(number):.10g} is not a whole number"
                raise ExpressionError(fault, "round it, with ceil() or floor() if it is worked out")
            if number < least:
                raise ExpressionError(f"{number} is too small", f"give at least {least}")
            if number > most:
                raise ExpressionError(f"{number} is above the limit of {most:,}", "give less")
        return int(number)

    def duration(self, values: Sequence[Value]) -> Distribution:
        """One time, or a mean and its variance."""
        found: dict[str, tuple[Value, Nfp]] = {}
        for value in values:
            with reading(value):
                quantity = nfp_in(value.text)
                role = self._role(quantity, value)
                if role in found:
                    fault = f"there is already a {role} on line {found[role][0].source.line}"
                    raise ExpressionError(fault, "keep one")
                if role:
                    found[role] = value, quantity
        if "time" not in found:
            with reading(values[0]):
                raise ExpressionError("it gives no mean", "add a value with statQ=mean")
        value, quantity = found["time"]
        with reading(value):
            everything = tuple(q.expression for _, q in found.values())
            self._scope.require(Form("()", everything, 0), value)
            law = self._law(quantity, value)
        return self._with_variance(law, *found["variance"]) if "variance" in found else law

    def shaped(self, time: Distribution, value: Value, drawn: Sequence[Value]) -> Distribution:
        """A `value` that is only a mean takes the shape of the time that was drawn in its place."""
        if _names_a_law(nfp_in(value.text).expression) or not time.mean:
            return time
        with reading(drawn[0]):
            quantity = nfp_in(drawn[0].text)
        if len(drawn) == 1 and not _names_a_law(quantity.expression):  # its variables need no value
            return (
                distributions.Deterministic(time.mean) if quantity.statistic == "determ" else time
            )
        law = self.duration(drawn)
        return distributions.scaled(law, time.mean / law.mean) if law.mean else time

    def _role(self, quantity: Nfp, value: Value) -> str | None:
        if quantity.statistic in ("min", "max"):
            self._problems.warn(
                value.source, f"a {value.tag} with statQ={quantity.statistic} is skipped"
            )
            return None
        known = ("mean", "determ", "variance", "distrib")
        if quantity.statistic not in known:
            fault = f"statQ={quantity.statistic} is not supported"
            raise ExpressionError(fault, suggest(quantity.statistic, known))
        return "variance" if quantity.statistic == "variance" else "time"

    def _law(self, quantity: Nfp, value: Value) -> Distribution:
        unit, expression = TIME.size(quantity.unit), quantity.expression
        if not (isinstance(expression, Form) and _names_a_law(expression)):
            kind: type[Distribution] = distributions.Exponential
            if quantity.statistic == "determ":
                kind = distributions.Deterministic
            parts = {"mean": expression}
        elif expression.head not in _DISTRIBUTIONS:
            fault = f"{expression.head}() is not a supported distribution"
            meant = _OTHER_NAMES.get(expression.head) or nearest(
                expression.head, _DISTRIBUTIONS, 0.8
            )
            forms = {
                law: f"{law}({', '.join(names)})" for law, (_, names) in _DISTRIBUTIONS.items()
            }
            remedy = f"write {forms[meant]}" if meant else f"use one of {listed(forms.values())}"
            raise ExpressionError(fault, remedy)
        elif quantity.statistic == "determ":
            raise ExpressionError("a distribution is not statQ=determ", "leave statQ out")
        else:
            kind, names = _DISTRIBUTIONS[expression.head]
            given = arguments(expression.operands, names, positional=len(names))
            if len(given) < len(names):
                raise ExpressionError(
                    "it lacks a value", f"write {expression.head}({', '.join(names)})"
                )
            parts = {name: given[name] for name in names}
        numbers = []
        for name, part in parts.items():
            number = self._scope.evaluate(part, value)
            numbers.append(float(expressions.bounded(number if name == "k" else number * unit)))
        try:
            return distributions.simplified(kind(*numbers))
        except ValueError as error:
            raise ExpressionError(str(error), "correct the value") from None

    def _with_variance(self, law: Distribution, value: Value, quantity: Nfp) -> Distribution:
        with reading(value):
            unit = TIME.size(quantity.unit)
            variance = float(self._scope.evaluate(quantity.expression, value) * unit**2)
            if variance < 0:
                raise ExpressionError("a variance cannot be negative", "correct the value")
            if law == distributions.INSTANT or (
                variance == 0 and isinstance(law, distributions.Deterministic)
            ):
                return law
            if not isinstance(law, distributions.Exponential):
                raise ExpressionError(
                    "a variance goes with a plain statQ=mean", "remove one of the two"
                )
        if variance == 0:
            return distributions.Deterministic(law.mean)
        return distributions.simplified(distributions.Gamma(law.mean**2 / variance, law.mean))

    def workload(self, value: Value, skip: Sequence[str]) -> dict[str, Fraction]:
        """`users` and `think`, or `arrival_rate`. Those in `skip` are not evaluated."""
        with reading(value):
            kind, operands = _pattern(expressions.parse(value.text))
            if kind == "closed":
                parts = arguments(operands, ("population", "extdelay"), positional=2)
                return self._closed(value, parts, skip)
            names = ("interarrivaltime", "arrivalrate", "arrivalprocess")
            parts = arguments(operands, names, positional=1)
            process = _folded(parts.pop("arrivalprocess", Word("poisson")))
            if process != Word("poisson"):
                raise ExpressionError("only Poisson arrivals are modelled", "remove arrivalProcess")
            if len(parts) != 1:
                raise ExpressionError(
                    "it needs one of arrivalRate and interArrivalTime", "give one"
                )
            if "arrival_rate" in skip:
                return {}
            if "arrivalrate" in parts:
                return {"arrival_rate": self.positive(value, FREQUENCY, parts["arrivalrate"])}
            gap = self._exponential(value, parts["interarrivaltime"])
            if gap == 0:
                raise ExpressionError("the time between arrivals is 0", "give a positive one")
            return {"arrival_rate": 1 / gap}

    def _closed(
        self, value: Value, parts: dict[str, Expression], skip: Sequence[str]
    ) -> dict[str, Fraction]:
        if "population" not in parts:
            raise ExpressionError(
                "it names no population", "write closed=(population=4, extDelay=10)"
            )
        wanted = {"users": parts["population"], "think": parts.get("extdelay", Fraction(0))}
        wanted = {name: part for name, part in wanted.items() if name not in skip}
        self._scope.require(Form("()", tuple(wanted.values()), 0), value)
        found = {}
        if "users" in wanted:
            found["users"] = Fraction(self.count(value, most=limits.USERS, part=wanted["users"]))
        if "think" in wanted:
            found["think"] = self._exponential(value, wanted["think"])
        return found

    def _exponential(self, value: Value, part: Expression) -> Fraction:
        quantity = nfp(part)
        law = self._law(quantity, value)
        if quantity.statistic != "mean" or not (
            isinstance(law, distributions.Exponential) or law.mean == 0
        ):
            raise ExpressionError("think and arrival times are exponential", "give only their mean")
        return Fraction(law.mean)


def _pattern(expression: Expression) -> tuple[str, Sequence[Expression]]:
    """`closed=(...)`, `(closed=(...))` and `closed(...)` all occur."""
    match expression:
        case Form("()", (inner,)):
            return _pattern(inner)
        case Form("=", (Word(kind), inner)) if kind.lower() in ("open", "closed"):
            if isinstance(inner, Form) and inner.head == "()":
                return kind.lower(), inner.operands
            return kind.lower(), (inner,)
        case Form("open" | "closed" as kind, operands):
            return kind, operands
    raise ExpressionError(
        "only closed and open workloads are modelled",
        "write closed=(population=4, extDelay=10) or open=(arrivalRate=0.01)",
    )


@lru_cache(maxsize=1024)
def _plain_weights(text: str) -> tuple[float, ...]:
    """A sound list of bare numbers, or nothing. An import writes thousands, too many to parse."""
    if not _PLAIN_LIST.fullmatch(text):
        return ()
    weights = tuple(map(float, text[1:-1].split(",")))
    return weights if len(weights) <= limits.WEIGHTS and min(weights) > 0 else ()
