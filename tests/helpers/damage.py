"""Random damage to a text, and random expressions."""

import re

_WORDS = """
    0 1 2 -1 0.5 1e18 1e-18 1e400 9999999999999999999 nan 1/0 127 20000 1,5 ² ٣ # $ $cores $x
    ( ) () , = { } {1,2} * / - + expr value unit statQ variance determ source calc req ms Hz
    gamma( uniform( normal( triangular( exp( min( floor( closed open population extDelay
    uml:Activity uml:ForkNode uml:Model uml:Comment uml:Action uml:Artifact uml:TaggedValue
    node edge group name href source target represents other kind host a b t t_end p_ini
"""
_FORMS = """
    {}+{} {}*{} {}/{} -{} ({}) ({},{}) (expr={},unit=ms) (value={},statQ={}) gamma({},{})
    normal({},{}) uniform({},{}) triangular({},{},{}) exp({}) min({},{}) ceil({}) closed({},{})
    open({}) open=(arrivalRate={}) (expr={},statQ=variance) (expr={},source=req) {}{} {{{},{}}}
"""
WORDS = [*_WORDS.split(), "", " ", "\n", "x" * 300, "\u202e", "&#10;"]


def damage(text, rng):
    for _ in range(rng.choice([1, 1, 2, 3])):
        pattern = rng.choice(
            [r'(?<==")[^"]*', r"(?<=>)[^<>\n]+(?=<)", r"[\w.$-]+", r"\d+", r"<[^<>]*/>|.+\n"]
        )
        if spots := list(re.finditer(pattern, text)):
            spot = rng.choice(spots)
            new = rng.choice(
                [rng.choice(WORDS), rng.choice(WORDS), rng.choice(spots)[0], spot[0] * 2, ""]
            )
            text = text[: spot.start()] + new + text[spot.end() :]
    return text


def expression(rng, depth=3):
    if not depth or rng.random() < 0.3:
        return rng.choice(WORDS[:19] if rng.random() < 0.8 else WORDS)
    form = rng.choice(_FORMS.split())
    return form.format(*(expression(rng, depth - 1) for _ in range(3)))
