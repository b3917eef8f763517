"""Timing as the LINE solver keeps it in an ISO file."""

from dataclasses import replace

from tez2gspn.formats import export, iso, numbers
from tez2gspn.formats.assembly import Assembly, blocks, children
from tez2gspn.formats.iso import Dialect, add
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.net import Net, Place, Transition
from tez2gspn.support.errors import Source, quoted
from tez2gspn.support.names import Names
from tez2gspn.support.reading import Element

# LINE names more distributions, but its simulator replaces them by phase-type approximations.
CAPABILITIES = export.Capabilities(
    "LINE", most_servers=2**31 - 2, most_weight=2**28, most_tokens=2**28
)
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


def read(xml: Element, t: Transition, assembly: Assembly) -> Transition | None:
    source = assembly.at(xml)
    modes = [mode for block in blocks(xml, "LINE") for mode in children(block, "mode")]
    if not modes:
        return None
    if len(modes) > 1:
        raise source.error(f"it has {len(modes)} modes", "give each a transition of its own")
    (mode,) = modes
    timing = mode.get("timing", "timed")
    if timing.lower() == "immediate":
        return assembly.immediate(t, mode.get("weight"), mode.get("priority"), source)
    if timing.lower() != "timed":
        raise source.error(f"its timing is {quoted(timing)}", "write timed or immediate")
    named = children(mode, "distribution")
    delay = _distribution(named[0], source, assembly) if named else distributions.Exponential(1.0)
    return replace(t, delay=delay, servers=assembly.servers(mode.get("servers", "1"), source))


def _distribution(xml: Element, source: Source, assembly: Assembly) -> distributions.Distribution:
    values = {p.get("name"): p.get("value") for p in children(xml, "parameter")}
    match xml.get("name", "Exp"):
        case "Exp":
            return assembly.exponential(values.get("lambda"), source)
        case "Det":
            return assembly.fixed(values.get("t"), source)
        case "Erlang":
            return assembly.erlang(values.get("alpha"), values.get("r"), source)
        case "Gamma":
            shape, scale = (assembly.number(values.get(k), k, source) for k in ("alpha", "beta"))
            gamma = distributions.Gamma(float(shape), float(shape * scale))
            return assembly.distribution(gamma, source)
        case "Uniform":
            return assembly.uniform(values.get("min"), values.get("max"), source)
        case other:
            fault = f"the distribution {quoted(other)} is not supported"
            raise source.error(fault, "use Exp, Det, Erlang, Gamma or Uniform")
