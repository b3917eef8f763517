"""The untimed net as a SNAKES object. SNAKES' own PNML loader misreads inhibitor arcs."""

from typing import Any

from snakes import nets

from tez2gspn.metamodels.net import Net

_MOST_TOKENS = 1_000_000  # SNAKES spells out each token of an arc


def to_snakes(net: Net) -> Any:
    def tokens(count: int) -> list[Any]:
        if count > _MOST_TOKENS:
            fault = f"SNAKES cannot hold {count:,} tokens in a place or on an arc"
            raise net.source.error(fault, "use a smaller model")
        return [nets.dot] * count

    def weight(count: int) -> Any:
        values = [nets.Value(token) for token in tokens(count)]
        return values[0] if count == 1 else nets.MultiArc(values)

    untimed = nets.PetriNet(net.name)
    for place in net.places:
        untimed.add_place(nets.Place(place.id, tokens(place.tokens)))
    for t in net.transitions:
        untimed.add_transition(nets.Transition(t.id))
        for place_id, count in t.takes.items():
            if place_id in t.inhibitors:
                fault = f"SNAKES cannot give {t.name} an input and an inhibitor arc from one place"
                raise net.source.error(fault, "inhibit it from a copy of the place")
            untimed.add_input(place_id, t.id, weight(count))
        for place_id, count in t.inhibitors.items():
            untimed.add_input(place_id, t.id, nets.Inhibitor(weight(count)))
        for place_id, count in t.puts.items():
            untimed.add_output(place_id, t.id, weight(count))
    return untimed
