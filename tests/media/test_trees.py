import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_albums import family, gedcom, person

from lineament import LineamentError
from lineament.media.lives import Life, years_of_all
from lineament.media.trees import FamilyTree

KINGS = (
    person("I1", "Åsa /King/", "17 MAY 1923", "1999"),
    person("I2", "Tom /Brown/", "ABT 1920"),
    person("I3", "Rose /Brown/", "BET 1946 AND 1948"),
    family("F1", ["I2", "I1"], ["I3"]),
)


def read(text):
    return FamilyTree("t.ged", text.encode() if isinstance(text, str) else text)


def facts(tree):
    return {record: (one.names, one.life, one.parents, one.spouses) for record, one in tree.people.items()}


@pytest.mark.parametrize(
    ("file", "people", "name", "life", "parents"),
    [
        ("bronte", 14, "Emily Jane Brontë", ("1818-07-30", "1848-12-19"), {"Patrick Brontë", "Maria Branwell"}),
        ("bach", 33, "Johann Michael Bach", ("1648", "1694"), {"Heinrich Bach"}),
        ("lincoln", 20, "Nancy Hanks", ("1784-02-05", "1818-10-05"), {"Joseph Hanks", "Nancy Shipley"}),
    ],
)
def test_published_trees(shared, file, people, name, life, parents):
    tree = FamilyTree(str(shared / f"formats/gedcom/{file}.ged"))
    (one,) = (one for one in tree.people.values() if one.names[0] == name)
    assert (len(tree.people), tree.problems, one.life) == (people, [], life)
    assert {tree.people[parent].names[0] for parent in one.parents} == parents


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("\n", " \n\n  "),
        lambda text: text.replace("MAY", "May").replace("ABT", "abt").replace("BIRT", "birt"),
        lambda text: text.rstrip().encode("utf-8-sig"),
        lambda text: text.replace("UTF-8", "UNICODE").encode("utf-16"),
        lambda text: text.replace("UTF-8", "ANSI").encode("cp1252"),
        lambda text: text.replace("UTF-8", "ANSEL").encode().replace("Å".encode(), b"\xeaA"),
        lambda _: gedcom(*KINGS, family("F2", ["VOID"], ["VOID"]), version="7.0"),
    ],
)
def test_a_tree_reads_the_same_however_it_was_saved(saved):
    tree = read(saved(gedcom(*KINGS)))
    assert tree.problems == []
    assert facts(tree) == {
        "I1": (["Åsa King"], ("1923-05-17", "1999"), set(), {"I2"}),
        "I2": (["Tom Brown"], ("1920~", None), set(), {"I1"}),
        "I3": (["Rose Brown"], ("1946/1948", None), {"I1", "I2"}, set()),
    }


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("MAY 1923", "1923-05"),
        ("BEF 1923", "../1923"),
        ("AFT 2 JAN 1923", "1923-01-02/.."),
        ("EST 1923", "1923~"),
        ("1923-05-17", "1923-05-17"),
        ("17 September 1923", "1923-09-17"),
        ("@#DJULIAN@ 25 OCT 1917", "1917-11-07"),
        ("JULIAN 25 OCT 1917", "1917-11-07"),
        ("GREGORIAN 25 OCT 1917", "1917-10-25"),
        ("11 FEB 1731/32", "1732-02-11"),
    ],
)
def test_dates(written, meant):
    tree = read(gedcom(person("I1", "A /B/", written)))
    assert (tree.people["I1"].life.born, tree.problems) == (meant, [])


def test_a_christening_is_only_a_bound_on_the_birth():
    assert read(gedcom(person("I1", "A /B/") + "1 CHR\n2 DATE 1923\n")).people["I1"].life.born == "../1923"


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (person("I9", "Ann /Lee/", "1950", "1940"), "I9 (Ann Lee): its death, 1940, is before its birth, 1950"),
        (person("I9", "Ann /Lee/", "31 FEB 1950"), "I9 (Ann Lee): its birth"),
        (person("I9", "Ann /Lee/") + "@@ nonsense\n", "I9: damaged"),
        (person("I9", "Ann /Lee/") + "4 DATE 1900\n", "I9: damaged"),
        (person("I1", "Ann /Lee/"), "I1 (Åsa King): a second record"),
        (
            person("I8", "A /B/") + person("I9", "C /D/") + family("F8", ["I8"], ["I9"]) + family("F9", ["I9"], ["I8"]),
            "own ancestor",
        ),
    ],
)
def test_a_bad_record_gets_one_line_and_the_rest_is_read(fault, words):
    tree = read(gedcom(*KINGS[:2], fault, *KINGS[2:]))
    (line,) = tree.problems
    assert line.startswith("t.ged: record I")
    assert words in line
    assert facts(read(gedcom(*KINGS))).items() <= facts(tree).items()


def test_a_file_that_is_cut_short_says_so():
    tree = read(gedcom(*KINGS).partition("1 BIRT\n2 DATE BET")[0])
    assert (len(tree.people), tree.problems) == (
        3,
        ["t.ged: record I3 (Rose Brown): the file is cut short here; the rest was read"],
    )


@pytest.mark.parametrize("content", [b"", b"photo,people\n", b"PK\x03\x04", bytes(range(256))])
def test_other_files_are_refused(content):
    with pytest.raises(LineamentError, match=r"^t\.ged: .*$"):
        read(content)


@given(st.integers(45, 330), st.integers(0, 12), st.text("0123 @/\nABEFT()-", max_size=8))
def test_damage_anywhere_spares_the_other_records(at, cut, noise):
    text = gedcom(*KINGS, person("I7", "Far /Away/") + "1 NOTE " + "x" * 200 + "\n", person("I8", "Ann /Lee/", "1950"))
    tree = read(text[:at] + noise + text[at + cut :])
    assert tree.people["I8"].life.born == "1950"
    assert not any("\n" in line for line in tree.problems)


@pytest.mark.parametrize(
    ("life", "taken", "forbidden"),
    [
        (("1939", None), "1932", True),
        (("1939-06-01", None), "1939", False),
        (("1939~", None), "1938", False),
        (("1939", None), "1930/1939", False),
        ((None, "1950-03"), "1950-04", True),
        ((None, "1950"), "../1990", False),
        (("1800", None), "1950", True),
        (("1939", "1950"), None, False),
    ],
)
def test_a_date_forbids_only_if_no_reading_of_it_fits(life, taken, forbidden):
    assert bool(Life(*life).forbids(taken)) == forbidden


def test_ages_and_shared_years():
    assert Life("1923-05-17").age("1930-05-16") == (6, 6)
    assert Life("1923").age("1930") == (6, 7)
    assert years_of_all([Life("1900", "1960"), Life("1939-05"), Life()]) == "1939/1960"
    assert years_of_all([Life("1900", "1930"), Life("1939")]) is None
