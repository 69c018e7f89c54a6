import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineament import LineamentError
from lineament.media.tables import read_table

cells = st.text('abÉ李 ,;|"\n=', min_size=1, max_size=8).map(str.strip).filter(bool)


def read(path):
    return [(row.cells["photo"], row.cells["person"]) for row in read_table(path, ("photo", "person"))]


@given(
    rows=st.lists(st.tuples(cells, cells), max_size=5),
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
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


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,name\na.jpg,Ada\n", "no header row with the columns photo and person"),
        (b"photo,person\na.jpg,Lovelace, Ada\n", "line 2: more cells than columns"),
        (b'photo,person\na.jpg,"Ada\nb.jpg,Bo\n', "line 2: unbalanced quotes"),
        (b"photo,person,Person\n", "two columns"),
        (b"photo,person\na.jpg,Zo\xeb\n", "not UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(LineamentError, match=f"t.csv.*{cause}"):
        read(tmp_path / "t.csv")
