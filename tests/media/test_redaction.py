import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineament.media.names import fold
from lineament.media.redaction import Redactor

pytestmark = pytest.mark.quick
REDACTOR = Redactor(["José van Hill", "Pepe", "李小龍"], ["Mary Hill", "José van Hill Jr.", "Van Morrison"], ["1956"])


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("José van Hill at the farm", "… at the farm"),
        ("JOSE  VAN HILL and pepe", "… and …"),
        ("Hill, José van", "…, … van"),
        ("Mary Hill at José's wedding", "Mary Hill at …'s wedding"),
        ("Mr Hill with the Hills", "Mr … with the …"),
        ("José van Hill Jr. in a van, on Hillside Road", "José van Hill Jr. in a van, on Hillside Road"),
        ("这是李小龍的照片", "这是…的照片"),
        ("Ivy, born 19 November 1956, and Tom, born 1902", "Ivy, …, and Tom, born 1902"),
        ("Ivy (b. 1956-11-19); Tom (1956-); Doe, Ann, 1956-", "Ivy (…); Tom …; Doe, Ann, …"),
        ("Birthday party, 1956; Tom, born 1956, died 1990", "Birthday party, 1956; Tom, born 1956, died 1990"),
        ("The summer of 1956, or 1956-57", "The summer of 1956, or 1956-57"),
    ],
)
def test_a_text_loses_the_names_and_the_births_and_nothing_else(text, left):
    assert REDACTOR.text(text) == left


def test_another_persons_name_loses_only_a_reference_to_them():
    names = ["Pepe's mother", "Wife of José van Hill", "Mrs José van Hill", "Pepe Jones"]
    assert [*map(REDACTOR.name, names)] == ["…'s mother", "Wife of …", "Mrs …", "Pepe Jones"]


NAME = st.lists(st.text("abcéøñ", min_size=2, max_size=5).map(str.title), min_size=1, max_size=3).map(" ".join)


@given(
    NAME, st.text("xyz,.( \n", max_size=8), st.text("xyz,.) \n", max_size=8), st.sampled_from([str, str.upper, fold])
)
def test_a_name_is_struck_however_it_is_typed(name, before, after, typed):
    assert Redactor([name], ["Someone Else"], []).text(f"{before} {typed(name)} {after}") == f"{before} … {after}"
