"""Files as people really save them give the result of a clean one."""

import codecs
import re

import pytest
from drawing import apply, draw, fixed, job_of, vertex
from variations import MODELS, VARIATIONS

import tez2gspn
from tez2gspn import Tez2GspnError


def outcome(job):
    result = tez2gspn.solve(job, runs=24)
    return result.response_time, result.hosts, result.vertices, result.outputs, job.deadline


@pytest.mark.parametrize("name", VARIATIONS)
@pytest.mark.slow
def test_every_sample_gives_its_clean_result(name):
    changed = 0
    for path in MODELS:
        text = path.read_text(encoding="utf-8")
        varied = VARIATIONS[name](text)
        changed += varied != text
        assert outcome(job_of(varied)) == outcome(job_of(text)), path.name
    assert changed


@pytest.mark.parametrize(
    "names", [["Map", "Map"], ["", " "], ["Карта", "地図"], ["A (2)", "A", "A"]]
)
def test_repeated_empty_and_foreign_names_keep_their_vertices_apart(names):
    text = draw({f"@{n}@": vertex(4, fixed(n + 1)) for n in range(len(names))})
    result = tez2gspn.solve(job_of(re.sub(r"@(\d)@", lambda m: names[int(m[1])], text)))
    assert [v.end.mean for v in result.vertices.values()] == [1, 3, 6][: len(names)]


def test_several_tez_activities_need_a_choice():
    other = '<packagedElement xmi:type="uml:Activity" xmi:id="o" name="Other"><node xmi:type="uml:OpaqueAction" xmi:id="x" name="X"/></packagedElement>'  # noqa: E501
    applied = apply("Tez:TezScenario", "o", {}) + apply("Tez:TezVertex", "x", vertex(7, 1))
    text = draw({"A": vertex("$unset", 1)}, beside=other, applied=applied)
    assert job_of(text, scenario="Other").vertices[0].tasks == 7
    with pytest.raises(Tez2GspnError, match="'Job', 'Other'; choose one with scenario"):
        job_of(text)
    with pytest.raises(Tez2GspnError, match="did you mean Other"):
        job_of(text, scenario="Othr")


ONE = draw({"A": vertex(1, 1, on="cluster")})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *(
            (draw({"A": vertex(1, value)}), "decimals with a point")
            for value in ("1,5", "(1,5)", "(expr=1,5,unit=s)", "(value=1 500)", "exp(1,5)")
        ),
        (
            ONE.replace('represents="h0"/>', '><represents href="hosts.uml#h"/></group>'),
            "split over files",
        ),
        (
            ONE.replace('base_NamedElement="h0"', 'base_NamedElement="hosts.uml#h"'),
            "split over files",
        ),
        (draw({"A": vertex(1, 1)}, inside='<node href="part.uml#n"/>'), "split over files"),
        (
            draw({"A": vertex(1, 1)}, hosts={}, beside='<packagedElement href="hosts.uml#h"/>'),
            "split over files",
        ),
        (
            draw({"A": vertex(1, 1, on="x")}, hosts={"x": {}, "y": {}}).replace(
                'node=""', 'node="v0"'
            ),
            "any of x, y",
        ),
        (ONE.replace('name="A"', 'name="Café"').encode("latin-1"), "save it as UTF-8"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_what_is_ambiguous_names_its_cause(text, words):
    with pytest.raises(Tez2GspnError, match=words):
        job_of(text)


@pytest.mark.parametrize(
    "content",
    [
        b"n = 1_000\nt\xc3\xa9 = 0.1",
        codecs.BOM_UTF8 + "# note\r\n\r\n  $n=1e3\r\n'$té' = '1/10'  # s\r\n".encode(),
        'n = " 1000 "\rté = 1e-1\r'.encode("utf-16"),
        "n = 1000.0\nté = +0.10".encode("latin-1"),
    ],
)
def test_a_parameter_file_as_people_save_it(save, content):
    job = job_of(draw({"A": vertex("$n", "$té*30")}), params=save(content, "p.toml"))
    assert (job.vertices[0].tasks, job.vertices[0].time.mean) == (1000, 3)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("n = 1,5", "decimals with a point"),
        ('n = "1,5"', "decimals with a point"),
        ("n = 4ms", "name = 4"),
        ("n = 2026-12-25", "not a number"),
        ("n.x = 1", "is no ELEMENT.TAG"),
        ("n = nan", "not a finite number"),
        ("n = -inf", "not a finite number"),
        ("n = 1e999999999", "out of range"),
        ("m = 2", "each variable once"),
        ("N = 2", "did you mean n"),
    ],
)
def test_a_bad_parameter_names_its_line(save, line, words):
    with pytest.raises(Tez2GspnError, match=rf"p\.toml:2: .*{words}"):
        job_of(draw({"A": vertex("$n", "$m")}), params=save(f"m = 1\n{line}\n", "p.toml"))
