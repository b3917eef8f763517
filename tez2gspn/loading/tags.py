"""Tells the settings that name a tag from the rest, and says what a near miss may mean."""

from collections.abc import Collection

from tez2gspn.hadoop import properties
from tez2gspn.metamodels.expressions import Settings, Value
from tez2gspn.support.errors import option, suggest
from tez2gspn.transforms.from_uml import retagging
from tez2gspn.transforms.from_uml.model import Model

Models = Collection[tuple[str, Model]]
"""Each with the name of its class, which is empty outside a mix."""


def of_class(settings: Settings, name: str, model: Model) -> dict[str, Value]:
    """Its tags, as `ELEMENT.TAG`. What is typed wins over a file, and then what names the class."""
    prefix = f"{name}."
    own = {k.removeprefix(prefix): v for k, v in settings.items() if name and k.startswith(prefix)}
    ranked = sorted([*settings.items(), *own.items()], key=lambda pair: pair[1].source.line is None)
    return {key: value for key, value in ranked if retagging.is_tag(model, key)}


def without_tags(settings: Settings, models: Models, known: Collection[str]) -> dict[str, Value]:
    """A name that is `known` is no tag, even where a class is called as an element is."""
    rest = {}
    for key, value in settings.items():
        if "." not in key or key in known:
            rest[key] = value
        elif not any(of_class({key: value}, name, model) for name, model in models):
            _refuse_a_near_miss(key, value, models, known)
            rest[key] = value
    return rest


def _refuse_a_near_miss(key: str, value: Value, models: Models, known: Collection[str]) -> None:
    owner, _, tag = key.rpartition(".")
    if owner in dict(models) and tag not in retagging.TAGS:
        return  # more likely a setting of that class
    within = [(m, owner.removeprefix(f"{name}.")) for name, m in models]
    if tags := [t for m, e in within for some in retagging.named(m, e).values() for t in some]:
        remedy = f"use {option('deadline')}" if tag == "respT" else suggest(tag, tags)
        raise value.source.error(f"{owner} has no tag {tag} to set", remedy)
    if tag in retagging.TAGS and tag not in known and not key.startswith(properties.PREFIXES):
        names = (name for _, m in models for name, has in retagging.elements(m) if tag in has)
        raise value.source.error(
            f"no element is named {owner}", suggest(owner, dict.fromkeys(names))
        )
