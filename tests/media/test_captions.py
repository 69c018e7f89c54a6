"""The captions here are model-written."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineament.clustering.rows import faces_of_lines
from lineament.media.captions import read_caption

A, M, J, T = "Ada King", "Mary Smith", "John Smith", "Tom Brown"


def read(text):
    return read_caption(text, {A, M, J, "Rose"}.__contains__)


def rows_of(text):
    return [[one.name for one in line.names] for line in read(text)[0]]


@pytest.mark.parametrize(
    "text",
    [
        "back row, left to right: {A}, {T}; seated: {J}, {M}",
        "Easter 1932, at Holly Farm. Back row (l-r): {A} and {T}. Front row: John and {M}. Photo by J. Doe.",
        "Picnic by the river, back row left to right are {A}, {T}, and seated in front are {J} and {M}",
        "June 1931 - standing, from left: Dr. {A} (chair), {T}; seated on the grass: {J} and {M} with the dog",
        "Standing, right to left: {T}, {A}; on the steps: {M}, {J}. Absent: Rose",
        "Row 1: King, Ada; Brown, Tom\nRow 2: Smith, John; Smith, Mary",
        "Back row: {A}, the organist {T}\nFront row: {J}, {M}, in the garden of Holly House",
    ],
)
def test_rows_are_read_whatever_stands_around_the_names(text):
    text = text.format(A=A, M=M, J=J, T=T)
    assert (rows_of(text), read(text)[1]) == ([[A, T], [J, M]], [])


def test_people_without_names_keep_their_places():
    assert rows_of(f"Left to right: ?, {A}, two unknown men, Pupil 12, a friend") == [
        [None, A, None, None, "Pupil 12", None]
    ]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (f"{A} (seated) with her sister {M} at Blackpool", [A, M]),
        (f"Picnic at the lake: {A}, {M}", [A, M]),
        ("The Rose Garden at Holly House", []),
    ],
)
def test_prose_has_no_order_and_makes_no_new_name(text, names):
    assert (rows_of(text), [one.name for one in read(text)[1]]) == ([], names)


_NAMES = st.lists(st.from_regex(r"[BKZ][aeo][kvz]{2,4} [BKZ][aeo][kvz]{2,4}", fullmatch=True), min_size=1, max_size=6)


@given(_NAMES, _NAMES, st.sampled_from(["; ", ". ", "\n"]), st.sampled_from(["", "The choir, 1950. ", "Sports day - "]))
def test_any_names_come_back_in_their_rows(back, front, between, before):
    assert rows_of(f"{before}Back row, left to right: {', '.join(back)}{between}seated: {' and '.join(front)}.") == [
        back,
        front,
    ]


@given(
    st.lists(st.sampled_from(["back row", "l-r", "seated", *":;,.()?\n ", " and ", A, "Mr", "1900-", '"']), max_size=14)
)
def test_any_text_is_read_without_an_empty_name(pieces):
    assert all(name is None or name.strip() for row in rows_of("".join(pieces)) for name in row)


def placed(text, *counts, tilt=0.0):
    centres = np.array(
        [(150 * (at - count / 2), 130 * row + 15 * (at % 2)) for row, count in enumerate(counts) for at in range(count)]
    )
    centres[:, 1] += tilt * centres[:, 0]
    return faces_of_lines(np.hstack([centres - 40, centres + 40]), read(text)[0])


def test_each_row_gets_its_faces_in_whichever_order_the_caption_has_them():
    assert placed("Back row: ?, ?, ?; seated: ?, ?", 3, 2) == [[0, 1, 2], [3, 4]]
    assert placed("Seated: ?, ?; standing: ?, ?", 2, 2) == [[2, 3], [0, 1]]
    assert placed("Front row: ?, ?", 3, 3, 2) == [[6, 7]]
    nine = ", ".join("?" * 9)
    assert placed(f"Back row: {nine}; front row: {nine}", 9, 9, tilt=0.1) == [[*range(9)], [*range(9, 18)]]


def test_nothing_is_guessed():
    assert placed("Back row: ?, ?; seated: ?, ?", 3, 2) == ["it has 2 names for 3 faces", [3, 4]]
    assert placed("Back row: ?, ?; seated: ?, ?", 4) == ["the faces do not stand in 2 clear rows"] * 2
    assert placed("Row 1: ?, ?; row 2: ?, ?", 2, 2) == ["the caption does not say which of its rows is in front"] * 2
