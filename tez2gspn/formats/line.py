"""Timing as the LINE solver keeps it in an ISO file."""

from dataclasses import replace

from tez2gspn.formats import export, iso, numbers
from tez2gspn.formats.assembly import Assembly, children
from tez2gspn.formats.iso import Dialect, add
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition
from tez2gspn.support.errors import quoted
from tez2gspn.support.names import Names
from tez2gspn.support.reading import Element

# LINE names more laws, but its simulator replaces them by phase-type approximations.
REACH = export.Reach("LINE", most_servers=2**31 - 2, most_weight=2**28, most_tokens=2**28)
_BALLAST = 2**30


def _write_node(xml: Element, node: Place | Transition) -> None:
    if isinstance(node, Place):
        return
    block = add(xml, "toolspecific", tool="LINE", version="3.0")
    if not node.delay:
        add(
            block,
            "mode",
            timing="immediate",
            priority=str(node.priority),
            weight=numbers.text(node.weight),
        )
        return
    mode = add(block, "mode", timing="timed", servers=str(node.servers or "Inf"))
    add(
        add(mode, "distribution", name="Exp"),
        "parameter",
        name="lambda",
        value=numbers.rate(node.delay.mean),
    )


_DIALECT = Dialect(
    lambda xml, net: None, _write_node, lambda arc: add(arc, "type", value="inhibitor")
)


def write(net: Net) -> bytes:
    """LINE caps each place at the sum of the initial marking, and drops any token beyond that
    in silence. A place with no arcs raises the sum out of reach."""
    name = Names(node.id for node in net.nodes).unique("ballast")
    return iso.write(replace(net, places=(*net.places, Place(name, name, _BALLAST))), _DIALECT)


def without_ballast(net: Net) -> Net:
    linked = {place for t in net.transitions for place in (*t.takes, *t.puts, *t.inhibitors)}
    return replace(
        net, places=tuple(p for p in net.places if p.id in linked or p.tokens != _BALLAST)
    )


def modes(xml: Element) -> list[Element]:
    blocks = (b for b in children(xml, "toolspecific") if b.get("tool") == "LINE")
    return [mode for block in blocks for mode in children(block, "mode")]


def read(xml: Element, t: Transition, assembly: Assembly) -> Transition:
    source = assembly.at(xml)
    for mode in modes(xml)[:1]:
        if mode.get("timing", "").lower() == "immediate":
            weight = float(assembly.positive(mode.get("weight", "1"), "weight", source))
            return replace(
                t,
                weight=weight,
                priority=assembly.count(mode.get("priority", "1"), "priority", source),
            )
        servers = mode.get("servers", "1")
        count = (
            INFINITE
            if servers.lower() == "inf"
            else assembly.count(servers, "servers", source, least=1)
        )
        laws_named = children(mode, "distribution")
        law = _law(laws_named[0], assembly) if laws_named else distributions.Exponential(1.0)
        return replace(t, delay=assembly.law(law, source), servers=count)
    return t


def _law(xml: Element, assembly: Assembly) -> distributions.Distribution:
    source, values = (
        assembly.at(xml),
        {p.get("name"): p.get("value") for p in children(xml, "parameter")},
    )

    def number(name: str) -> float:
        return float(assembly.number(values.get(name), name, source))

    match xml.get("name", "Exp"):
        case "Exp":
            return assembly.exponential(values.get("lambda"), source)
        case "Det":
            return distributions.Deterministic(number("t"))
        case "Erlang":
            return distributions.Gamma(
                number("r"), number("r") * assembly.exponential(values.get("alpha"), source).mean
            )
        case "Gamma":
            return distributions.Gamma(number("alpha"), number("alpha") * number("beta"))
        case "Uniform":
            return distributions.Uniform(number("min"), number("max"))
        case other:
            fault = f"the law {quoted(other)} is not supported"
            raise source.error(fault, "use Exp, Det, Erlang, Gamma or Uniform")
