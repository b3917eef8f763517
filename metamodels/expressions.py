"""Expressions and their exact arithmetic: the syntax of MARTE's VSL, and of a net's constants."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from tez2gspn.support import limits
from tez2gspn.support.errors import Source, quoted, suggest

_GRAMMAR = r"""
    ?start: item
    ?item: sum | WORD "=" item                    -> field
    ?sum: product | sum (PLUS | MINUS) product    -> infix
    ?product: signed | product TIMES signed       -> infix
    ?signed: atom | (PLUS | MINUS) signed         -> prefix
    ?atom: NUMBER                                 -> number
         | VARIABLE                               -> variable
         | WORD                                   -> word
         | WORD "(" items ")"                     -> call
         | "(" items ")"                          -> brackets
         | "{" items "}"                          -> collection
    items: item ("," item)*

    PLUS: "+"
    MINUS: "-" | "\u2212"
    TIMES: "*" | "/"
    NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?/
    VARIABLE: /\$\w+/
    WORD: /[^\W\d]\w*|%/
    %ignore /\s+/
"""
DECIMAL_COMMA = "write decimals with a point, and no separator between thousands"


class ExpressionError(Exception):
    """A fault and its remedy. Whoever read the text adds the place."""

    def __init__(self, fault: str, remedy: str) -> None:
        super().__init__(fault, remedy)
        self.fault, self.remedy = fault, remedy


@dataclass(frozen=True, slots=True)
class Value:
    """The text of an expression, the tag or variable that holds it, and where it stands."""

    text: str
    tag: str
    source: Source


Settings = Mapping[str, Value]
"""Values by variable name. An empty text names the variable and gives it no value."""


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


@dataclass(frozen=True, slots=True)
class Word:
    text: str


@dataclass(frozen=True, slots=True)
class Form:
    """An operator, function, tuple `()`, collection `{}` or field `=`, with its operands."""

    head: str
    operands: tuple["Expression", ...]
    depth: int


Expression = Fraction | Variable | Word | Form


def _form(head: str, *operands: Expression) -> Form:
    depth = 1 + max(o.depth if isinstance(o, Form) else 0 for o in operands)
    if depth > limits.EXPRESSION_DEPTH:
        raise ExpressionError(
            f"it nests deeper than the limit of {limits.EXPRESSION_DEPTH} operations", "simplify it"
        )
    return Form(head, operands, depth)


@v_args(inline=True)
class _Build(Transformer[Token, Expression]):
    def number(self, text: str) -> Expression:
        # Checked before Fraction sees it, which would work out 1e999999999 in full.
        if len(text.lower().partition("e")[2].lstrip("+-0")) > 3:
            raise _out_of_range()
        return bounded(Fraction(text))

    def variable(self, text: str) -> Expression:
        return Variable(text[1:])

    def word(self, text: str) -> Expression:
        return Word(str(text))

    def field(self, name: str, value: Expression) -> Expression:
        return _form("=", Word(str(name)), value)

    def infix(self, left: Expression, sign: str, right: Expression) -> Expression:
        return _form(sign.replace("\u2212", "-"), left, right)

    def prefix(self, sign: str, operand: Expression) -> Expression:
        return operand if sign == "+" else _form("-", Fraction(0), operand)

    def items(self, *items: Expression) -> tuple[Expression, ...]:
        return items

    def call(self, name: str, items: tuple[Expression, ...]) -> Expression:
        return _form(name.lower(), *items)

    def brackets(self, items: tuple[Expression, ...]) -> Expression:
        return items[0] if len(items) == 1 and not field_of(items[0]) else _form("()", *items)

    def collection(self, items: tuple[Expression, ...]) -> Expression:
        return _form("{}", *items)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Build())


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    is_list = text.startswith("{")  # of weights, each of which may be a short expression
    if len(text) > limits.EXPRESSION_LENGTH * (50 if is_list else 1):
        raise ExpressionError(
            f"it is longer than the limit of {limits.EXPRESSION_LENGTH} characters", "shorten it"
        )
    try:
        return _parser().parse(text)  # type: ignore[return-value]
    except UnexpectedInput as error:
        at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        position = len(text) if at_end else error.pos_in_stream or 0
        fault = f"unexpected {quoted(text[position:], 12)} at column {position + 1}"
        raise ExpressionError(
            "it ends too early" if at_end else fault, _remedy(text, position)
        ) from None


def _remedy(text: str, position: int) -> str:
    after_digit = text[:position].rstrip()[-1:].isdigit()
    if after_digit and re.match(r"[,\s'_]*\d", text[position:]):
        return DECIMAL_COMMA
    if after_digit and re.match(r"[^\W\d]+\s*\d", text[position:]):
        return "give one number and one unit, as in 90s"
    if after_digit and text[position : position + 1].isalpha():
        return (
            "give a variable a plain number, which for memory is MB by default; "
            "a unit goes in the tag, as in (expr=5, unit=ms)"
        )
    return "write a number, a $variable, or a tuple such as (expr=2*$t, unit=ms)"


def field_of(expression: Expression) -> tuple[str, Expression] | None:
    """The lower-case name and the value of `name=value`."""
    match expression:
        case Form("=", (Word(name), value)):
            return name.lower(), value
    return None


def variables_in(expression: Expression) -> Iterator[str]:
    if isinstance(expression, Variable):
        yield expression.name
    elif isinstance(expression, Form):
        for operand in expression.operands:
            yield from variables_in(operand)


_BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_ROUNDING = {"floor": math.floor, "ceil": math.ceil}
_EXTREMES = {"min": min, "max": max}
FUNCTIONS = (*_EXTREMES, *_ROUNDING, "if")


def evaluate(
    expression: Expression, lookup: Callable[[str], Fraction | None], bare_names: bool = False
) -> Fraction:
    """With `bare_names`, a variable may go without its `$`, as the constants of a net file do."""
    match expression:
        case Fraction():
            return expression
        case Variable(name) | Word(name) if (bare_names or isinstance(expression, Variable)) and (
            (value := lookup(name)) is not None
        ):
            return value
        case Variable(name):
            raise ExpressionError(f"${name} cannot be used here", "write a number")
        case Word(text) if text.lower() in ("true", "false"):
            return Fraction(text.lower() == "true")
        case Word(text) if text.lower() in ("nan", "inf", "infinity"):
            raise ExpressionError(f"{text} is not a finite number", "write one")
        case Word(text):
            raise ExpressionError(
                f"{quoted(text)} is not a number", f"a variable is written ${text}"
            )
        case Form("()" | "{}" | "="):
            plain = all(isinstance(operand, Fraction) for operand in expression.operands)
            raise ExpressionError(
                "one number is needed here", DECIMAL_COMMA if plain else "write one"
            )
    head = expression.head
    if head not in (*_BINARY, *FUNCTIONS):
        raise ExpressionError(f"{head}() cannot be used here", suggest(head, FUNCTIONS))
    if head == "if":
        if len(expression.operands) != 3:
            raise ExpressionError("if() takes three numbers", "write if(test, unless 0, if 0)")
        test, unless_zero, if_zero = expression.operands
        chosen = unless_zero if evaluate(test, lookup, bare_names) else if_zero
        return evaluate(chosen, lookup, bare_names)
    operands = [evaluate(operand, lookup, bare_names) for operand in expression.operands]
    if head in _EXTREMES:
        return _EXTREMES[head](operands)
    if head in _ROUNDING:
        if len(operands) != 1:
            raise ExpressionError(f"{head}() takes one number", DECIMAL_COMMA)
        return Fraction(_ROUNDING[head](operands[0]))
    if head == "/" and operands[1] == 0:
        raise ExpressionError("it divides by zero", "change the divisor")
    return bounded(_BINARY[head](*operands))


def bounded(number: Fraction) -> Fraction:
    top, bottom = abs(number.numerator), number.denominator
    too_far = top > bottom * limits.MAGNITUDE or 0 < top * limits.MAGNITUDE < bottom
    if too_far or bottom.bit_length() > 4096:
        raise _out_of_range()
    return number


def _out_of_range() -> ExpressionError:
    return ExpressionError("a number is out of range", "keep its size between 1e-18 and 1e18")
