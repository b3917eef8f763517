"""The manual's commands run, and its answers, links and pictures are those of this code."""

import re
import shlex
import shutil

import draw
import pytest
from support import ROOT, SAMPLES

from tez2gspn.profiles.stereotypes import ORIGIN, STEREOTYPES, VERTEX_ORIGIN

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def assert_shows(printed, shown):
    """Each line of the manual is printed, in its order. A line of `...` stands for any others."""
    lines = iter(re.sub(r" in [\d.]+ s;", ";", printed).splitlines())
    for line in re.sub(r" in [\d.]+ s;", ";", shown).splitlines():
        assert line.strip() in ("", "...") or line.split() in map(str.split, lines), line


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if re.search("^(import )?tez2gspn", text_of(p), re.M)],
    ids=lambda p: p.name,
)
def test_the_commands_run_and_give_the_answers_that_follow_them(cli, page):
    shutil.copytree(SAMPLES, "samples")
    for language, code, prose in re.findall(
        r"```(sh|python)\n(.*?)```(.*?)(?=```|\n#|\Z)", text_of(page), re.S
    ):
        if language == "python":
            exec(code, {})
            continue
        outcomes = [cli(*shlex.split(line)[1:]) for line in re.findall("^tez2gspn .*", code, re.M)]
        assert [outcome.err for outcome in outcomes if outcome.status] == []
        if shown := re.match(
            r"\s*```text\n(.*?)```", text_of(page).partition(code + "```")[2], re.S
        ):
            assert_shows(outcomes[-1].out, shown[1])
        for answer in re.findall(r"`([\w.]+ = \d+)`", prose):
            assert re.search(rf"{answer}\b", outcomes[-1].out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", text_of(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", h.replace(" ", "-")) for h in headings]


@pytest.mark.slow
def test_the_pictures_of_the_patterns_are_current():
    pictures = draw.patterns()
    assert len(pictures) == 25
    assert [path.name for path, text in pictures.items() if text_of(path) != text] == []


def test_every_tag_is_in_the_manual():
    page = text_of(ROOT / "docs" / "modelling.md")
    drawn = [s for s in STEREOTYPES if s not in (ORIGIN, VERTEX_ORIGIN)]  # an import writes those
    assert [t.name for s in drawn for t in s.tags if f"`{t.name}`" not in page] == []
    assert [s.name for s in STEREOTYPES if f"`{s.name}`" not in page] == []


def test_the_imported_sample_is_what_its_log_gives(cli, tmp_path):
    cli("import", SAMPLES / "imported" / "history.txt.gz")
    assert text_of(tmp_path / "model.uml") == text_of(SAMPLES / "imported" / "model.uml")
