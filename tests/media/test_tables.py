import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineament import LineamentError
from lineament.media.tables import read_table, read_text

cells = st.text('abÉ李 ,;|"\n=', min_size=1, max_size=8).map(str.strip).filter(bool)


def read(path):
    return [(row.cells["photo"], row.cells["person"]) for row in read_table(path, ("photo", "person"))]


@given(
    rows=st.lists(st.tuples(cells, cells), max_size=5),
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    above=st.sampled_from([[], [["Our archive"], []]]),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path_factory, rows, separator, ending, encoding, case, above):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator=ending)
        writer.writerows([*above, [case("person"), "shelf", case("photo")]])
        writer.writerows(line for photo, person in rows for line in ([person, "4", photo], ["", "", ""]))
    assert read(path) == rows


NAMES = [
    "Zoë",
    "José Núñez",
    "Søren O\u2019Brien",
    "François",
    "Þóra Ægisdóttir",
    "Müller \u2013 Weiß",
    "Ada",
    "Éloïse Châté",
]


@given(names=st.lists(st.sampled_from(NAMES), min_size=1), encoding=st.sampled_from(["cp1252", "utf-16", "utf-8"]))
def test_excels_own_encodings_keep_every_accent(tmp_path_factory, names, encoding):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    path.write_text("photo\tperson\n" + "".join(f"a.jpg\t{name}\n" for name in names), encoding, newline="\r\n")
    assert read(path) == [("a.jpg", name) for name in names]


@given(st.text(st.characters(categories=["L", "M", "N", "S"]), min_size=1, max_size=30))
def test_utf8_is_never_taken_for_another_encoding(text):
    assert read_text("t.csv", f"photo,person\na.jpg,{text}".encode()) == f"photo,person\na.jpg,{text}"


def test_a_cell_may_start_with_a_nickname(tmp_path):
    (tmp_path / "t.csv").write_text('photo,person\na.jpg,"Bob" Smith\n"b.jpg","King, ""Ada"" Jr"\n')
    assert read(tmp_path / "t.csv") == [("a.jpg", '"Bob" Smith'), ("b.jpg", 'King, "Ada" Jr')]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,name\na.jpg,Ada\n", "no header row with the columns photo and person"),
        (b"photo,person\na.jpg,Lovelace, Ada\n", "line 2: more cells than columns"),
        (b'photo,person\na.jpg,"Ada\nb.jpg,Bo\n', "line 2: unbalanced quotes"),
        (b"photo,person,Person\n", "two columns"),
        ("photo,person\na.jpg,Zoë Müller\n".encode() + b"b.jpg,\xe9\n", "not text in UTF-8"),
        (
            "photo,person\na.jpg,\u0418\u0432\u0430\u043d \u041f\u0435\u0442\u0440\u043e\u0432\n".encode("cp1251"),
            "not text in UTF-8",
        ),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(LineamentError, match=f"t.csv.*{cause}"):
        read(tmp_path / "t.csv")
