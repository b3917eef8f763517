"""Timing as ProM and pm4py keep it in an ISO file."""

from dataclasses import replace

from tez2gspn.formats.assembly import Assembly, blocks, children
from tez2gspn.metamodels.net import Transition
from tez2gspn.support.errors import quoted
from tez2gspn.support.reading import Element


def read(xml: Element, t: Transition, assembly: Assembly) -> Transition | None:
    properties = {
        entry.get("key"): (entry.text or "").strip()
        for block in blocks(xml, "StochasticPetriNet")
        for entry in children(block, "property")
    }
    source, parameter = assembly.at(xml), properties.get("distributionParameters")
    match properties.get("distributionType", "").upper():
        case "":
            return None
        case "IMMEDIATE":
            weight, priority = properties.get("weight"), properties.get("priority")
            return assembly.immediate(t, weight, priority, source)
        case "EXPONENTIAL":
            return replace(t, delay=assembly.exponential(parameter, source))
        case "DETERMINISTIC":
            return replace(t, delay=assembly.fixed(parameter, source))
        case other:
            fault = f"ProM's and pm4py's distribution {quoted(other)} is not supported"
            raise source.error(fault, "use IMMEDIATE, EXPONENTIAL or DETERMINISTIC")
