"""The leaves that YARN creates when a job names them, written out as if the file listed them."""

from fnmatch import fnmatchcase

from tez2gspn.hadoop.scheduler import shares
from tez2gspn.hadoop.scheduler.files import Properties, Property
from tez2gspn.hadoop.scheduler.site import is_on

_OLD, _NEW = "auto-create-child-queue.enabled", "auto-queue-creation-v2.enabled"
_OF_NEW_LEAVES = {"capacity": "1w", "user-limit-factor": "-1", "maximum-am-resource-percent": "1"}


def creates(properties: Properties, path: str) -> bool:
    return is_on(properties, f"{path}.{_OLD}") or is_on(properties, f"{path}.{_NEW}")


def with_leaf(properties: Properties, parent: str, name: str) -> Properties:
    """A leaf starts from its parent's templates."""
    path, listed = f"{parent}.{name}", shares.children(properties, parent)
    if path in listed:
        return properties
    if is_on(properties, f"{parent}.{_NEW}"):
        source = properties[f"{parent}.{_NEW}"].source
        own = {key: Property(text, source) for key, text in _OF_NEW_LEAVES.items()}
        templates = ["auto-queue-creation-v2.template", "auto-queue-creation-v2.leaf-template"]
    else:
        source, own, templates = properties[f"{parent}.{_OLD}"].source, {}, ["leaf-queue-template"]
    for template in templates:
        # One for this very parent wins over one with a wildcard.
        for key in sorted(properties, key=lambda key: "*" not in key):
            owner, found, setting = key.partition(f".{template}.")
            if found and owner.count(".") == parent.count(".") and fnmatchcase(parent, owner):
                own[setting] = properties[key]
    children = ",".join([*(child.rpartition(".")[2] for child in listed), name])
    added = {f"{path}.{key}": entry for key, entry in own.items()}
    return {**added, **properties, f"{parent}.queues": Property(children, source)}
