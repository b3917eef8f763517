"""Writes profiles/Tez.profile.uml from the table of stereotypes, and its copies in the samples."""

from pathlib import Path

from jinja2 import Environment

from tez2gspn.metamodels.application import Movement
from tez2gspn.profiles import stereotypes as tez

HERE = Path(__file__).parent


def text() -> str:
    jinja = Environment(autoescape=True, trim_blocks=True, keep_trailing_newline=True)
    template = jinja.from_string((HERE / "Tez.profile.uml.jinja").read_text(encoding="utf-8"))
    return template.render(stereotypes=tez.STEREOTYPES, movements=[m.value for m in Movement])


if __name__ == "__main__":
    for path in (tez.PROFILE_FILE, *HERE.parent.glob(f"samples/**/{tez.PROFILE_FILE.name}")):
        path.write_text(text(), encoding="utf-8")
