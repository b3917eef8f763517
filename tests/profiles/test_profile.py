"""The profile, the table of tags and the starter project hold together."""

import pytest
import write_profile
from lxml import etree
from support import SAMPLES

from tez2gspn.metamodels.application import Movement
from tez2gspn.profiles import stereotypes as tez

XMI = {"xmi": "http://www.omg.org/spec/XMI/20131001"}
PROFILE = etree.parse(tez.PROFILE_FILE).getroot()
(DEFINITION,) = PROFILE.xpath("eAnnotations/contents")


def ids(path):
    return etree.parse(path).xpath("//@*[local-name()='id']")


@pytest.mark.parametrize("stereotype", tez.STEREOTYPES, ids=lambda s: s.name)
def test_the_profile_and_its_definition_have_the_tags_of_the_table(stereotype):
    expected = {f"base_{stereotype.metaclass}": False} | {t.name: t.many for t in stereotype.tags}
    (drawn,) = PROFILE.xpath("packagedElement[@name=$name]", name=stereotype.name)
    (defined,) = DEFINITION.xpath("eClassifiers[@name=$name]", name=stereotype.name)
    assert {
        a.get("name"): a.find("upperValue") is not None for a in drawn.findall("ownedAttribute")
    } == expected
    assert {
        f.get("name"): f.get("upperBound") == "-1" for f in defined.findall("eStructuralFeatures")
    } == expected
    assert defined.xpath("eAnnotations/@references") == drawn.xpath("@xmi:id", namespaces=XMI)
    assert drawn.xpath(".//body/text()") == [tag.meaning for tag in stereotype.tags]


def test_the_profile_has_nothing_else_and_one_to_one_is_its_default():
    assert set(DEFINITION.xpath("eClassifiers/@name")) == {
        *(s.name for s in tez.STEREOTYPES),
        "DataMovementType",
    }
    literals = DEFINITION.xpath(".//eLiterals/@name")
    assert (literals, literals[0]) == ([m.value for m in Movement], tez.DEFAULT_MOVEMENT.value)
    assert DEFINITION.get("nsURI") == tez.PROFILE.namespace


def test_the_profile_is_what_the_table_gives():
    assert tez.PROFILE_FILE.read_text(encoding="utf-8") == write_profile.text()


def test_the_starter_has_the_current_profile():
    assert (SAMPLES / "starter" / "Tez.profile.uml").read_bytes() == tez.PROFILE_FILE.read_bytes()


@pytest.mark.parametrize("project", sorted(SAMPLES.rglob("*.di")), ids=lambda path: path.stem)
def test_every_link_of_a_sample_project_leads_somewhere(project):
    for path in (project.with_suffix(".uml"), project.with_suffix(".notation")):
        assert len(set(ids(path))) == len(ids(path))
        for link in etree.parse(path).xpath("//@href"):
            file, _, target = link.partition("#")
            assert target in ids(path.parent / file)
    ends = etree.parse(path).xpath("//edges/@source | //edges/@target")
    assert ends
    assert set(ends) <= set(ids(path))
