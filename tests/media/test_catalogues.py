"""A catalogue's cells are read as the institution that kept it meant them."""

import csv
import io

import openpyxl
import pytest

from lineament import CatalogueLayout
from lineament.media.catalogues import read_catalogue

pytestmark = pytest.mark.quick


def rows_of(*rows, **layout):
    csv.writer(text := io.StringIO()).writerows([["photo", "people", "notes"], *(["a.jpg", *row] for row in rows)])
    return read_catalogue("c.csv", CatalogueLayout(**layout), lambda _: False, text.getvalue().encode())


HEADINGS = {
    "King, Ada.": "Ada King",
    "Hill, Mary, 1889-1967.": "Mary Hill",
    "Hill, Mary, 1889-": "Mary Hill",
    "Hill, Mary, -1967": "Mary Hill",
    "Hill, Mary, b. 1889.": "Mary Hill",
    "Hill, Mary, approximately 1889-1967?": "Mary Hill",
    "Hill, Mary (1889\u20131967)": "Mary Hill",
    "Hill, Mary, 1889-1967, photographer.": "Mary Hill",
    "Hill, Mary, 1889-1967--Portraits.": "Mary Hill",
    "Hill, Mary, 1889---Portraits.": "Mary Hill",
    "Hill, Nora L.M., 1889-1948.": "Nora L.M. Hill",
    "Hill, John Paul Jr.": "John Paul Hill, Jr.",
    "Hill, Mary E.": "Mary E. Hill",
    "Hill, M. E. (Mary Ellen), 1889-1967.": "M. E. Hill",
    "Hill, Mary (Singer)": "Mary Hill (Singer)",
    'Hill, Mary "Molly"': 'Mary "Molly" Hill',
    "Hill, John, Mrs.": "Mrs. John Hill",
    "Hill, John Paul, Jr., 1929-1968.": "John Paul Hill, Jr.",
    "Gogh, Vincent van, 1853-1890": "Vincent van Gogh",
    "Basie, Count, 1904-1984.": "Count Basie",
    "Moondog, 1916-1999.": "Moondog",
    "Ada King": "Ada King",
}


@pytest.mark.parametrize("heading", HEADINGS)
def test_a_librarys_heading_becomes_a_name(heading):
    (row,) = rows_of([f"{heading}; Tor, Lea"], surname_first=True)
    assert (row.names, row.problems) == ([HEADINGS[heading], "Lea Tor"], [])


def test_years_mark_a_heading_with_no_flag_and_tell_namesakes_apart():
    rows = rows_of(["Hill, Mary, 1889-1967."], ["Hill, Mary, 1889-"], ["Tor, Leo, 1850-1920; Tor, Leo, 1881-1950"])
    assert [row.names for row in rows] == [["Mary Hill"], ["Mary Hill"], ["Leo Tor (1850-1920)", "Leo Tor (1881-1950)"]]


def test_the_advice_never_names_a_flag_that_was_given():
    (row,) = rows_of(["Hill, Mary, Tor, Lea"], surname_first=True)
    assert (row.names, row.problems[0].code, "surname" in str(row.problems[0])) == ([], "ambiguous_names", False)


@pytest.mark.parametrize(
    ("cells", "names", "ordered"),
    [
        (["R.-L. Stevenson; L. Tor"], ["R.-L. Stevenson", "L. Tor"], False),
        (["R.-L.: Ada; Bo"], ["Bo", "Ada"], True),
        (["Ada; Bo", "tear running from left edge"], ["Ada", "Bo"], False),
        (["l-r: Ada; Bo", "back row only"], ["Ada", "Bo"], False),
        *(([cell], [], False) for cell in ("#N/A", "#REF!", "#DIV/0!", "0", "No people", "nobody")),
        (["unknown soldier; Ada; Unidentified young woman"], [None, "Ada", None], False),
    ],
)
def test_only_names_become_people_and_only_their_own_cell_gives_an_order(cells, names, ordered):
    (row,) = rows_of(cells)
    assert (row.names, row.ordered, row.problems) == (names, ordered, [])


def test_a_workbooks_merged_cells_formulas_and_line_breaks():
    book = openpyxl.Workbook()
    for row in [
        ["photo", "people", "date"],
        ["a.jpg", "Ada", 1923],
        [None, "Bo_x000D_\nCy_x000D_"],
        ["b.jpg", '=CONCAT("D", "i")'],
        ["c.jpg", "#N/A"],
    ]:
        book.active.append(row)
    book.active.merge_cells("A2:A3"), book.active.merge_cells("C2:C4")
    book.save(file := io.BytesIO())
    rows = read_catalogue("c.xlsx", CatalogueLayout(), lambda _: False, file.getvalue())
    assert [(row.photo, row.names, row.said.date) for row in rows] == [
        ("a.jpg", ["Ada"], "1923"),
        ("a.jpg", ["Bo", "Cy"], "1923"),
        ("b.jpg", [], "1923"),
        ("c.jpg", [], None),
    ]
    assert [len(row.problems) for row in rows] == [0, 0, 1, 0]
    assert "people cell is a formula" in str(rows[2].problems[0])
