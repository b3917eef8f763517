"""The nodes whose long-run measures cannot vary, as the structure of a net shows."""

from collections import defaultdict

from tez2gspn.metamodels.net import Net


def constant_nodes(net: Net) -> set[str]:
    """The transitions that can never fire, and the places that never change or empty at once."""
    waiting, unmarked = defaultdict(list), {t.id: len(t.takes) for t in net.transitions}
    for t in net.transitions:
        for place in t.takes:
            waiting[place].append(t)
    # Mark each place that could ever get a token, whatever the weights and inhibitors.
    marked = set()
    live = [t for t in net.transitions if not t.takes]
    stack = [place.id for place in net.places if place.tokens]
    stack += (place for t in live for place in t.puts)
    while stack:
        if (place := stack.pop()) not in marked:
            marked.add(place)
            for t in waiting[place]:
                unmarked[t.id] -= 1
                if not unmarked[t.id]:
                    live.append(t)
                    stack += t.puts
    changed: set[str] = set()
    emptied: set[str] = set()
    for t in live:
        changed.update(t.changes)
        if not t.delay and not t.inhibitors and list(t.takes.values()) == [1]:
            emptied.update(t.takes)
    dead = {id_ for id_, inputs in unmarked.items() if inputs}
    return dead | emptied | {place.id for place in net.places if place.id not in changed}
