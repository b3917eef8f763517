"""Variables: their declarations in a model, parameter files, and their values in one run."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from tez2gspn.metamodels import expressions
from tez2gspn.metamodels.expressions import Expression, ExpressionError, Form, Settings, Value
from tez2gspn.metamodels.origin import Role
from tez2gspn.support import limits
from tez2gspn.support.errors import (
    NOWHERE,
    Problems,
    Source,
    Tez2GspnError,
    option,
    quoted,
    suggest,
)
from tez2gspn.support.reading import read_text

_DECLARATION = re.compile(
    r"(?:inout|in|out)?\s*\$\s*(\w+)\s*(?::\s*\w+\s*)?(?:=(.*))?", re.DOTALL | re.IGNORECASE
)


class Unset(Tez2GspnError):  # noqa: N818
    """Leaves a value unread. It has no message: `Scope.missing` tells of all such at once."""


@contextmanager
def reading(value: Value) -> Iterator[None]:
    """Give a VSL fault the place of the value that was being read."""
    try:
        yield
    except ExpressionError as error:
        fault = f"{value.tag} {quoted(value.text)}: {error.fault}"
        raise value.source.error(fault, error.remedy) from None


def names_in(text: str) -> list[str]:
    return re.findall(r"\$\s*(\w+)", text)


def declared(entries: Iterable[Value], problems: Problems) -> dict[str, Value]:
    """The variables of `GaAnalysisContext.context`, such as `in$x=3`."""
    settings: dict[str, Value] = {}
    for entry in entries:
        match = _DECLARATION.fullmatch(entry.text)
        if not match:
            fault = f"the context entry {quoted(entry.text)} declares no variable"
            problems.warn(entry.source, fault, "write it as in$name=3")
            continue
        new = Value((match[2] or "").strip(), f"${match[1]}", entry.source)
        old = settings.setdefault(match[1], new)
        if old.text and new.text and old.text != new.text:
            fault = f"{new.tag} already has another value on line {old.source.line}"
            problems.error(entry.source, fault, "keep one")
        elif new.text:
            settings[match[1]] = new
    return settings


def given(values: Mapping[str, object], source: Source = NOWHERE) -> dict[str, Value]:
    """Settings from a command line or a program. The names in a table `a` become `a.NAME`."""
    return {name: Value(str(value).strip(), f"${name}", source) for name, value in _flat(values)}


def _flat(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        name = prefix + str(key).strip().removeprefix("$").replace(".$", ".")
        if isinstance(value, Mapping):
            yield from _flat(value, f"{name}.")
        else:
            yield name, value


def read_parameters(path: Path) -> dict[str, Value]:
    """A TOML file. Decimals are kept as written, so that 0.1 is exactly a tenth."""
    # TOML allows neither `$` nor non-ASCII letters in a bare key; a variable's name has both.
    key = re.compile(r"^[ \t]*\$?(\w+)(?=[ \t]*=)", re.MULTILINE)
    lines = read_text(path).splitlines()
    text = key.sub(r'"\1"', "\n".join(lines))
    try:
        table = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        reason, _, position = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", position)
        line = int(found[1]) if found else max(len(lines), 1)
        comma = re.search(r"\d,\d", "".join(lines[line - 1 : line]))
        remedy = expressions.DECIMAL_COMMA if comma else "write each variable once, as name = 4"
        raise Source(str(path), line).error(f"not TOML ({reason.lower()})", remedy) from None
    line_of = _lines_of(lines)
    settings: dict[str, Value] = {}
    for name, value in _flat(table):
        source = Source(str(path), line_of.get(name) or line_of.get(name.rpartition(".")[0], 1))
        if not isinstance(value, int | Decimal | str):
            raise source.error(f"{name} is not a number", "write lines such as n1 = 4")
        if name in settings:
            raise source.error(f"{name} is given twice", "keep one")
        settings |= given({name: value}, source)
    return settings


def _lines_of(lines: list[str]) -> dict[str, int]:
    """Where each key of a TOML file stands, which `tomllib` does not tell."""
    found, table = {}, ""
    for number, line in enumerate(lines, 1):
        head = re.sub(r"""["'$]""", "", re.split(r"[=\]#]", line)[0]).strip()
        if head.startswith("["):
            table = head.strip("[ ")
            found[table] = number
        else:
            found[f"{table}.{head}" if table else head] = number
    return found


def layered(*layers: Settings) -> dict[str, Value]:
    """Later layers win."""
    return {name: value for layer in layers for name, value in layer.items() if value.text}


def as_number(value: Fraction) -> float:
    """A whole number stays an `int`."""
    return int(value) if value.denominator == 1 else float(value)


def require_known(settings: Settings, known: Iterable[str]) -> None:
    problems, known = Problems(), dict.fromkeys(known)
    for name, value in settings.items():
        if "." in name and name not in known:
            fault = f"{name} is no ELEMENT.TAG, but may be a setting for jobs that run side by side"
            remedy = f"correct it, or add {option('together', True)} to a run of their models"
            problems.error(value.source, fault, remedy)
        elif name not in known:
            problems.error(value.source, f"no variable is named {name}", suggest(name, known))
    problems.raise_any()


def choices(value: Value) -> list[Fraction]:
    """The values of a declared range such as `{1,2,4}`; none for anything else."""
    with reading(value):
        match expressions.parse(value.text) if value.text.startswith("{") else None:
            case Form("{}", operands):
                return [constant(operand) for operand in operands]
    return []


def constant(expression: Expression) -> Fraction:
    return expressions.evaluate(expression, lambda name: None)


def values_of(settings: Settings) -> dict[str, Fraction]:
    """Every variable that has a value, also those that no tag uses."""
    scope = Scope(settings, Problems())
    for name, value in settings.items():
        with suppress(Tez2GspnError):  # an edited model may leave a value to its user
            scope.evaluate(expressions.Variable(name), value)
    return scope.values


class Scope:
    """Evaluates expressions, and remembers which variables they used and which they lacked.

    A variable that has one of the `roles` must be within its range.
    """

    def __init__(
        self, settings: Settings, problems: Problems, roles: Mapping[str, Role] | None = None
    ) -> None:
        self._roles = roles or {}
        self.values: dict[str, Fraction] = {}
        self.missing: dict[str, list[Value]] = {}
        self._settings = settings
        self._problems = problems
        self._open: list[str] = []

    def require(self, expression: Expression, user: Value) -> None:
        """Work out every variable of the expression, or note all those that have no value."""
        complete = True
        for name in dict.fromkeys(expressions.variables_in(expression)):
            try:
                self._resolve(name, user)
            except Unset:
                complete = False
        if not complete:
            raise Unset

    def evaluate(self, expression: Expression, user: Value) -> Fraction:
        self.require(expression, user)
        return expressions.evaluate(expression, self.values.__getitem__)

    def _resolve(self, name: str, user: Value) -> None:
        if name in self.values:
            return
        if name in self.missing or name not in self._settings:
            if name not in self._settings:
                self.missing.setdefault(name, []).append(user)
            raise Unset
        value = self._settings[name]
        if name in self._open or len(self._open) > limits.EXPRESSION_DEPTH:
            fault = f"${name} is defined through itself, or through too many other variables"
            raise value.source.error(fault, "give it a number")
        self._open.append(name)
        try:
            if declared_range := choices(value):
                fault = f"${name} is a range, and its first value is used"
                self._problems.warn(value.source, fault, "`tez2gspn sweep` tries them all")
                number = declared_range[0]
            else:
                with reading(value):
                    number = self.evaluate(expressions.parse(value.text), value)
            if name in self._roles and not (allowed := self._roles[name].range).holds(number):
                fault = f"{name} cannot be {float(number):,.8g}"
                raise value.source.error(fault, allowed.remedy)
            self.values[name] = number
        except Unset:
            self.missing[name] = []  # not itself wanted from the user, but not worth a second try
            raise
        finally:
            self._open.pop()
