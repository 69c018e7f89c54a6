from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineament.media.dates import DateError, days_of, order_of, parse_date

pytestmark = pytest.mark.quick
FORMS = ["%Y-%m-%d", "%Y:%m:%d 10:00:00", "%Y-%m-%dT10:00:00+02:00", "%Y%m%d", "%d %B %Y", "%b. %d, %Y", "%d-%b-%Y"]


@given(st.dates(date(1839, 1, 1), date(2100, 1, 1)), st.sampled_from(FORMS))
def test_a_day_is_read_in_any_usual_form(day, form):
    assert days_of(parse_date(day.strftime(form))) == (day, day)
    assert parse_date(f"{day:%d.%m.%Y}", "dmy") == parse_date(f"{day:%m/%d/%Y}", "mdy") == str(day)


@given(st.text("0123456789-/. sTc:may", max_size=14))
def test_any_text_is_a_span_of_days_or_is_refused(text):
    try:
        first, last = days_of(parse_date(text) or "1900")
    except DateError:
        return
    assert first <= last
    assert first == date.min or first >= date(1498, 1, 1)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        *(("c. 1923", "1923~"), ("[1923?]", "1923~"), ("May 1923", "1923-05"), ("1920s", "1920/1929"), ("n.d.", None)),
        *(("1914-1918", "1914/1918"), ("25/12/1950", "1950-12-25"), ("1923:00:00 00:00:00", "1923")),
        *(("the 1920s", "1920/1929"), ("In the late 1920s", "1927/1929")),
    ],
)
def test_a_date_keeps_no_more_precision_than_it_has(text, kept):
    assert parse_date(text) == kept


SPANS = {
    "January - February 1959": "1959-01/1959-02",
    "December\u2013January 1959": "1958-12/1959-01",
    "December 1958 - January 1959": "1958-12/1959-01",
    "March 25-27, 1958": "1958-03-25/1958-03-27",
    "March 25 - April 2, 1958": "1958-03-25/1958-04-02",
    "25-27 March 1958": "1958-03-25/1958-03-27",
    "June 3, 1950 to July 4, 1951": "1950-06-03/1951-07-04",
    "1923-05-17/1923-05-20": "1923-05-17/1923-05-20",
    "1986\u20137": "1986/1987",
    "c.1910\u201311": "1910~/1911~",
    "1923\u201305": "1923-05",
    "1950, printed c. 1970": "1950",
    "1976\u20137, enlarged version 2007": "1976/1977",
    "c.1785": "1785~",
    "17 May 1623": "1623-05-17",
    "published 1950": "../1950",
    "date not known": None,
    "1946-47": "1946/1947",
    "between 1920 and 1925": "1920/1925",
    "[1923 or 1924]": "1923/1924",
    "Summer 1948": "1948-06/1948-08",
    "Fall, 1948": "1948-09/1948-11",
    "Winter 1948-49": "1948-12/1949-02",
    "Winter 1948": "1947-12/1949-02",
    "Spring - Summer 1948": "1948-03/1948-08",
    "early 1920s": "1920/1923",
    "1920s-1930s": "1920/1939",
    "1920s-30s": "1920/1939",
    "[192-]": "1920/1929",
    "abt 1926": "1926~",
    "ca.1946.": "1946~",
    "c1946": "1946~",
    "c. 1930-1950": "1930~/1950~",
    "c. May 1950": "1950-05~",
    "[1923]": "1923",
    "before 1930": "../1930",
    "after c. 1930": "1930~/..",
    "Saturday, March 1st, 1958": "1958-03-01",
    "17. M\u00e4rz 1950": "1950-03-17",
    "3 de mayo de 1950": "1950-05-03",
    "17-May-1923": "1923-05-17",
    "May-1923": "1923-05",
    "#N/A": None,
}


@pytest.mark.parametrize("text", SPANS)
def test_an_institutions_date_is_read_and_its_own_notation_reads_back(text):
    assert parse_date(text) == SPANS[text] == parse_date(SPANS[text] or "")


@pytest.mark.parametrize(
    "text",
    [
        "45 May 1950",
        "March 27-25, 1958",
        "Christmas 1950",
        "1950-1940",
        "1986-7",
        "1927\u20138 and 1948",
        "May 5 6 1950",
    ],
)
def test_no_part_of_a_date_is_made_up_or_passed_over(text):
    with pytest.raises(DateError):
        parse_date(text)


def test_an_approximate_date_reaches_two_of_its_units_each_way():
    assert [day.year for day in days_of("1946~")] == [1944, 1948]
    assert days_of("1946-05-17~") == (date(1946, 5, 15), date(1946, 5, 19))


def test_a_slip_settles_no_order():
    assert order_of(["01/02/1950", "45/02/1950", "31/02/1950"]) is None


@pytest.mark.parametrize(("text", "cause"), [("01/02/1950", "day or"), ("1/2/50", "century"), ("1950-02-30", "not a")])
def test_an_ambiguous_date_is_refused_with_its_cause(text, cause):
    with pytest.raises(DateError, match=cause):
        parse_date(text)


def test_a_column_proves_its_order_only_if_it_agrees_with_itself():
    assert [order_of(["01/02/1950", *more]) for more in ([], ["13/1/1950"], ["13/1/1950", "1/13/1950"])] == [
        None,
        "dmy",
        None,
    ]
