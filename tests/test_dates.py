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
    assert date(1800, 1, 1) <= first <= last


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        *(("c. 1923", "1923"), ("[1923?]", "1923"), ("May 1923", "1923-05"), ("1920s", "1920/1929"), ("n.d.", None)),
        *(("1914-1918", "1914/1918"), ("25/12/1950", "1950-12-25"), ("1923:00:00 00:00:00", "1923")),
    ],
)
def test_a_date_keeps_no_more_precision_than_it_has(text, kept):
    assert parse_date(text) == kept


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
