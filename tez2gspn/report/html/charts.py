"""What all charts share: matplotlib's SVG, in colours that the page's theme can change."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from tez2gspn.report.html.rendering import short
from tez2gspn.solvers.rewards import Floats

INK, FAINT, RULE, PAPER = "#010101", "#020202", "#030303", "#040404"
_THEMED = {INK: "var(--ink)", FAINT: "var(--faint)", RULE: "var(--rule)", PAPER: "var(--paper)"}

# These hold on a light and on a dark page. The phases' are those of report.css.
PHASE_COLOURS = {
    "waiting": "#a3acb9",
    "preparing": "#e9a820",
    "idle": "#d9604c",
    "working": "#3a86d4",
}
SPARE_COLOUR = "#7cc4a8"
SERIES = ("#3a86d4", "#e08a1e", "#2fa37a", "#d9604c", "#9a72d0", "#3fb4c9", "#c96fa8", "#8d9631")
WIDE, HALF = 10.4, 4.7  # inches

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tez2gspn",
    "font.size": 9.5,
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": FAINT,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": f"cycler(color={list(SERIES)})",
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": FAINT,
    "ytick.labelcolor": FAINT,
}


@contextmanager
def style() -> Iterator[None]:
    """Charts are drawn inside this. It sets aside the user's matplotlibrc."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        # The browser has the fonts that draw the text, and a degenerate axis is widened anyway.
        warnings.simplefilter("ignore", UserWarning)
        yield


def chart(width: float, height: float = 2.9) -> Any:
    return Figure((width, height), layout="constrained").subplots()


def band(axes: Any, times: Floats, base: Floats, heights: Floats, colour: str) -> Floats:
    """Stack `heights` on `base`, and return the top. Only the corners are drawn."""
    top = base + heights
    if len(used := np.flatnonzero(heights)):
        inner = np.arange(used[0] + 1, used[-1] + 1)
        moved = (top[inner] != top[inner - 1]) | (base[inner] != base[inner - 1])
        corners = np.append(used[0], inner[moved])
        edges = times[np.append(corners, used[-1] + 1)]
        axes.stairs(top[corners], edges, baseline=base[corners], fill=True, color=colour, lw=0)
    return top


def svg(axes: Any, title: str, key: Mapping[str, str] | None = None) -> Markup:
    """The chart, with a legend below it of the colours in `key`, by label.

    A wide chart is drawn a second time for narrow screens, where its text would be too small.
    """
    if axes.figure.get_figwidth() <= HALF:
        drawings = [_drawn(axes, title, "chart")]
    else:
        drawings = [_drawn(axes, title, "chart wide")]
        axes.figure.set_figwidth(HALF)
        drawings.append(_drawn(axes, title, "chart narrow"))
    entry = Markup('<span class="key" style="--phase:{}">{}</span>')
    entries = (entry.format(_THEMED.get(c, c), short(name, 44)) for name, c in (key or {}).items())
    legend = Markup("<p>{}</p>").format(Markup(" ").join(entries)) if key else ""
    return Markup("<figure>{}{}</figure>").format(Markup().join(drawings), legend)


def _drawn(axes: Any, title: str, kind: str) -> Markup:
    blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    axes.figure.savefig(stream := io.StringIO(), format="svg", transparent=True, metadata=blank)
    text = stream.getvalue()
    text = re.sub(r"<style.*?</style>", "", text[text.index("<svg") :], flags=re.DOTALL)

    def tidied(tag: re.Match[str]) -> str:
        markup = re.sub(r' id="\w+_\d+"|(?<=px) \'DejaVu[^;"]*| ?font-family:[^;"]*;?', "", tag[0])
        markup = re.sub(r"(?<=\.\d\d)\d+(?=[ \n])", "", markup.replace("font: ", "font-size: "))
        return re.sub("|".join(_THEMED), lambda colour: _THEMED[colour[0]], markup)

    text = " ".join(re.sub(r"<[^>]+>", tidied, text).split())
    opening = Markup('<svg class="{}" role="img" aria-label="{}"').format(kind, title)
    return opening + Markup(text.removeprefix("<svg"))
