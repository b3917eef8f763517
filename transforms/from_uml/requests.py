"""What a model asks for: output variables (`source=calc`) and a deadline (`source=req`)."""

from collections.abc import Iterable
from typing import Literal

from tez2gspn.metamodels import expressions
from tez2gspn.metamodels.expressions import Value
from tez2gspn.metamodels.job import Output
from tez2gspn.metamodels.units import OF_MEASURES, TIME
from tez2gspn.profiles.stereotypes import NEUTRAL, Tagged
from tez2gspn.profiles.vsl.nfp import Reader, nfp_in
from tez2gspn.profiles.vsl.variables import reading
from tez2gspn.support.errors import Problems, Tez2GspnError, option
from tez2gspn.transforms.from_uml.model import Model

_Measure = Literal["response_time", "throughput", "utilization"]


def read(
    model: Model, hosts: Iterable[Tagged], reader: Reader, problems: Problems
) -> tuple[tuple[Output, ...], float | None]:
    asked: list[tuple[Value, _Measure, str]] = []
    asked += [(v, "response_time", "") for v in model.scenario.tags.get("respT", ())]
    asked += [(v, "throughput", "") for v in model.scenario.tags.get("throughput", ())]
    for host in hosts:
        asked += [(v, "utilization", host.name) for v in host.tags.get("utilization", ())]
    outputs: dict[str, Output] = {}
    deadlines = []
    for value, measure, host_name in asked:
        with problems.noted(), reading(value):
            quantity = nfp_in(value.text)
            if quantity.source not in ("calc", "req"):
                continue
            if quantity.source == "req" and measure == "response_time":
                if quantity.statistic != "mean":
                    fault = f"a deadline with statQ={quantity.statistic} is held against the mean"
                    problems.warn(
                        value.source, fault, f"a sizing with {option('percentile')} bounds the tail"
                    )
                deadlines.append(float(reader.positive(value, TIME)))
            elif (
                quantity.source == "calc"
                and quantity.statistic == "mean"
                and isinstance(quantity.expression, expressions.Variable)
            ):
                name = quantity.expression.name
                unit = _unit(value, measure, quantity.unit, problems)
                output = Output(name, measure, unit, host_name)
                if outputs.setdefault(name, output) != output:
                    problems.warn(value.source, f"${name} already holds another measure")
            else:
                fault = f"this {value.tag} is not computed"
                problems.warn(value.source, fault, "write (expr=$name, statQ=mean, source=calc)")
    return tuple(outputs.values()), min(deadlines, default=None)


def _unit(value: Value, measure: _Measure, unit: str | None, problems: Problems) -> float:
    try:
        return float(OF_MEASURES[measure].size(unit))
    except expressions.ExpressionError as error:  # real models give throughputs in seconds
        problems.warn(
            value.source, f"{error.fault}, so {value.tag} has its usual one", error.remedy
        )
        return 1.0


def is_neutral(value: Value, reader: Reader) -> bool:
    """Whether a tag that is not modelled changes nothing: it asks for a result, or is 0 or 1."""
    try:
        with reading(value):
            quantity = nfp_in(value.text)
        if quantity.source == "calc":
            return True
        return reader.number(value, part=quantity.expression) == NEUTRAL.get(value.tag, 0)
    except Tez2GspnError:
        return False
