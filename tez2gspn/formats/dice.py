"""Timing in the vocabulary of the DICE Simulation tool, one fact to a `toolspecific` block."""

import re
from dataclasses import replace

from tez2gspn.formats import greatspn, numbers
from tez2gspn.formats.assembly import Assembly, children
from tez2gspn.formats.iso import Dialect, add
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.expressions import ExpressionError
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition
from tez2gspn.metamodels.units import TIME
from tez2gspn.support.reading import Element

_TOOL = "DICE PNML Extensions"

# DICE hands its nets to GreatSPN, so it has that tool's limits too.
CAPABILITIES = replace(
    greatspn.CAPABILITIES, name="DICE", delays=(distributions.Deterministic,), most_servers=1
)


def _block(parent: Element, term: str, *values: str) -> None:
    host = "disco" if term.startswith("tkind") else "dsico"  # misspelt so in DICE
    block = add(parent, "toolspecific", tool=_TOOL, version="0.1")
    for value in values or [None]:
        add(block, "value", value, grammar=f"http://es.unizar.{host}/pnconstants/{term}")


def has_word_for(delay: distributions.Distribution | None) -> bool:
    if isinstance(delay, distributions.Gamma):
        return delay.stages is not None
    return delay is None or isinstance(
        delay, distributions.Exponential | distributions.Deterministic
    )


def _write_net(xml: Element, net: Net) -> None:
    _block(xml, "units/basetimeunit", "s")


def _write_node(xml: Element, node: Place | Transition) -> None:
    if isinstance(node, Place):
        return
    match node.delay:
        case None:
            _block(xml, "tkind/immediate", numbers.text(node.weight))
            _block(xml, "tkind/immediatepriority", str(node.priority))
        case distributions.Exponential(mean):
            _block(xml, "tkind/exponential", numbers.rate(mean))
        case distributions.Deterministic(delay):
            _block(xml, "tkind/deterministic", numbers.text(delay))
        case distributions.Gamma(shape, mean) if has_word_for(node.delay):
            _block(xml, "tkind/erlang", numbers.rate(mean), numbers.text(shape))
    if node.delay and node.servers in (1, INFINITE):
        _block(xml, "tserv/one" if node.servers == 1 else "tserv/infinite")


DIALECT = Dialect(_write_net, _write_node, lambda arc: _block(arc, "akind/inhibitor"))


def terms(xml: Element) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for block in children(xml, "toolspecific"):
        for value in children(block, "value"):
            term = re.fullmatch(r".*\.d(?:is|si)co/pnconstants/(.*)", value.get("grammar", ""))
            if term:
                found.setdefault(term[1], []).append((value.text or "").strip())
    return found


def time_unit(xml: Element, assembly: Assembly) -> float:
    try:
        return float(TIME.size(terms(xml).get("units/basetimeunit", ["s"])[0] or "s"))
    except ExpressionError as error:
        raise assembly.at(xml).error(error.fault, error.remedy) from None


def read(xml: Element, t: Transition, unit: float, assembly: Assembly) -> Transition | None:
    source, found = assembly.at(xml), terms(xml)
    for term, (text, *rest) in found.items():
        delay: distributions.Distribution | None = None
        if term == "tkind/immediate":
            t = replace(t, weight=float(assembly.positive(text or "1", "weight", source)))
        elif term == "tkind/immediatepriority":
            t = replace(t, priority=assembly.count(text or "1", "priority", source))
        elif term in ("tserv/infinite", "tserv/one"):
            t = replace(t, servers=1 if term == "tserv/one" else INFINITE)
        elif term == "tkind/exponential":
            delay = assembly.exponential(text, source)
        elif term == "tkind/deterministic":
            delay = assembly.fixed(text, source)
        elif term == "tkind/erlang":
            stages = assembly.count("".join(rest[:1]), "number of stages", source, least=1)
            delay = distributions.Gamma(stages, assembly.exponential(text, source).mean)
        else:
            fault = f"DICE's {term} is not supported"
            raise source.error(fault, "colours, guards and marking-dependent rates must go")
        if delay:
            t = replace(t, delay=assembly.distribution(distributions.scaled(delay, unit), source))
    return t if found else None
