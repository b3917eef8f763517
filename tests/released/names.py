"""Signatures and flags, in the form in which `1.1/names.json` has them."""

import inspect
import re
from fractions import Fraction


def parameters(function):
    """Those that can be given by `position`, in order, and those by `keyword` alone."""
    found, is_placed = {"position": [], "keyword": []}, True
    for name, parameter in inspect.signature(function).parameters.items():
        if name.startswith("_"):  # no program can count past a private one
            is_placed = False
        elif parameter.kind is parameter.VAR_POSITIONAL:
            found["position"].append("*")
        elif parameter.kind is parameter.POSITIONAL_ONLY:
            found["position"].append(f"{name}/")
        elif parameter.kind is not parameter.VAR_KEYWORD:  # the program tries what that takes
            kind = (
                "position" if is_placed and parameter.kind < parameter.KEYWORD_ONLY else "keyword"
            )
            found[kind].append(name + _default(parameter.default))
    return found


def _default(value):
    if value is inspect.Parameter.empty:
        return ""
    if type(value) in (int, float, Fraction):
        return f"={float(value):g}"
    # The text of any other default would freeze a private class.
    return f"={value!r}" if value is None or type(value) in (bool, str, tuple) else "=..."


def flags(help_text):
    """The flags that a command's help lists, apart from those that it only mentions."""
    heads = re.findall(r"^ {1,4}(-[\w-]+(?:, -[\w-]+)*)", help_text, re.MULTILINE)
    return sorted({flag for head in heads for flag in head.split(", ")})
