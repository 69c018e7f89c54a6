"""One rule finds faces in every kind of photo, and aligns them well enough to be recognised."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scenes import COLLINS, HOPPER, SAMPLES, couple, encoded, head, page
from skimage.registration import phase_cross_correlation
from skimage.transform import estimate_transform

from lineament import AmbiguousFaceError, Gallery, NoFaceError, PhotoError
from lineament.faces.align import (
    ALIGNMENTS,
    FIVE_POINT,
    TEMPLATE,
    fit_afrn,
    fit_similarity,
    invert,
    transform,
    true_size,
)
from lineament.media.photos import Photo


def likeness(recognizer, face, photo):
    return face.embedding @ recognizer.faces(photo)[0].embedding


def test_the_box_and_landmarks_lie_on_the_face(recognizer):
    (face,) = recognizer.faces(COLLINS)
    assert face.box == pytest.approx((178, 62, 270, 178), abs=12)
    assert np.array(face.landmarks[:2]) == pytest.approx(np.array([(204, 101), (247, 104)]), abs=5)
    assert np.linalg.norm(face.embedding) == pytest.approx(1)


@pytest.mark.parametrize("side", [64, 400, 3000])
def test_a_face_that_fills_the_frame(recognizer, side):
    tight = Image.open(COLLINS).crop((172, 68, 278, 174)).resize((side, side), Image.Resampling.BICUBIC)
    (face,) = recognizer.faces(tight)
    assert likeness(recognizer, face, COLLINS) > 0.7


@pytest.mark.parametrize("degrees", [20, -30, 90, 180, 270])
def test_a_turned_scan_with_no_tag(recognizer, degrees):
    (face,) = recognizer.faces(Image.open(HOPPER).rotate(degrees, Image.Resampling.BICUBIC, expand=True))
    assert likeness(recognizer, face, HOPPER) > 0.8


def is_turned_by(face, degrees):
    """Whether the line from mouth to eyes points where turning an upright face anticlockwise would have it."""
    points = np.array(face.landmarks) @ [1, -1j]
    return abs(np.angle((points[:2].sum() - points[3:].sum()) / 1j ** (1 + degrees / 90), deg=True)) < 45


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_portraits_and_profiles_are_aligned_whichever_way_up_they_are(recognizer, shared, degrees):
    photos = [*sorted(shared.glob("photos/people/*/*.jpg"))[::3], *sorted(shared.glob("photos/poses/*/profile_1.jpg"))]
    for photo in photos:
        (face,) = recognizer.faces(Image.open(photo).rotate(degrees, expand=True), face="central")
        assert is_turned_by(face, degrees), photo


@pytest.mark.parametrize("degrees", [45, 135, 225, 315])
def test_a_portrait_between_the_quarter_turns_matches_itself(recognizer, shared, degrees):
    for photo in sorted(shared.glob("photos/people/*/*.jpg"))[::3]:
        turned = Image.open(photo).rotate(degrees, Image.Resampling.BICUBIC, expand=True)
        assert recognizer.verify(turned, photo, face_a="central", face_b="central").score > 0.6, photo


@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize(
    ("size", "upright_side", "turned_side"),
    [((290, 170), 150, 130), ((640, 420), 400, 140), ((640, 420), 160, 400), ((4000, 3000), 1200, 400)],
)
def test_each_face_has_its_own_way_up(gallery, degrees, size, upright_side, turned_side):
    lying = head(COLLINS, turned_side).rotate(degrees)
    album = page(size, (head(HOPPER, upright_side), (0, 0)), (lying, (upright_side, 10)))
    standing, turned = sorted(gallery.identify(album), key=lambda face: face.box[0])
    assert (standing.person, turned.person) == ("Grace", "Eileen")


def test_a_page_with_a_print_each_way_up(recognizer):
    prints = [(head(HOPPER, 300).rotate(90 * turns), (20 + 310 * turns, 200)) for turns in range(4)]
    faces = sorted(recognizer.faces(page((1300, 900), *prints)), key=lambda face: face.box[0])
    assert [is_turned_by(face, 90 * turns) for turns, face in enumerate(faces)] == [True] * 4


def test_a_faint_face_is_believed_in_company_and_not_alone(recognizer):
    def with_company(faint, count):
        return page((900, 600), (faint, (100, 100)), *((head(HOPPER, 60), (200 + 80 * n, 100)) for n in range(count)))

    fading = [head(COLLINS, 60).filter(ImageFilter.GaussianBlur(radius)) for radius in (2, 2.25, 2.5, 2.75, 3, 3.5, 4)]
    alone = sum(len(recognizer.faces(with_company(faint, 0))) for faint in fading)
    in_company = sum(len(recognizer.faces(with_company(faint, 3))) - 3 for faint in fading)
    assert alone < in_company <= len(fading)


@pytest.mark.parametrize("name", ["brick.png", "grass.png", "rocket.jpg", "page.png", "coffee.png", "coins.png"])
def test_company_makes_no_faces_of_things(recognizer, name):
    people = [(head(HOPPER, side), (650, top)) for side, top in ((50, 0), (90, 60), (150, 160))]
    assert len(recognizer.faces(page((820, 520), (Image.open(SAMPLES / name), (0, 0)), *people))) == 3


def test_dozens_of_60_px_faces_in_12_megapixels(gallery):
    places = [(100 + 490 * column, 100 + 480 * row) for row in range(6) for column in range(8)]
    crowd = page((4000, 3000), *((head([HOPPER, COLLINS][n % 2], 140), place) for n, place in enumerate(places)))
    found = sorted(gallery.identify(encoded(crowd, "JPEG", quality=90)), key=lambda f: (f.box[1] // 480, f.box[0]))
    assert [face.person for face in found] == ["Grace", "Eileen"] * 24


@pytest.mark.parametrize("degrees", [0, 90])
def test_one_portrait_in_the_corner_of_63_megapixels(recognizer, degrees):
    album = page((7000, 9000), (head(HOPPER, 400).rotate(degrees), (6550, 8550)))
    (face,) = recognizer.faces(encoded(album, "JPEG"))
    assert face.box[0] > 6550
    assert likeness(recognizer, face, HOPPER) > 0.85


@pytest.mark.parametrize("name", ["brick.png", "grass.png", "rocket.jpg", "page.png", "coffee.png", "coins.png"])
def test_walls_landscapes_and_things_show_no_face(recognizer, name):
    assert recognizer.faces(SAMPLES / name) == []


def test_a_page_of_text_and_a_sliver_show_no_face(recognizer):
    sheet = page((1700, 2200))
    ImageDraw.Draw(sheet).text(
        (90, 90), "Oo 00 @@ the quick brown fox, 88. \n" * 30, "black", ImageFont.load_default(60)
    )
    assert [recognizer.faces(image) for image in (sheet, page((1, 1)), page((5000, 2)))] == [[], [], []]
    with pytest.raises(NoFaceError):
        recognizer.verify(sheet, HOPPER)


def test_a_small_bystander_is_never_the_one_compared(recognizer):
    photo = page((700, 420), (head(HOPPER, 420), (0, 0)), (head(COLLINS, 180), (480, 120)))
    assert len(recognizer.faces(photo)) == 2
    assert recognizer.verify(photo, HOPPER).match
    assert not recognizer.verify(photo, COLLINS).match
    assert recognizer.verify(photo, COLLINS, face_a=2).match


def test_two_faces_of_similar_size_must_be_chosen_between(recognizer):
    with pytest.raises(AmbiguousFaceError, match="set `face`"):
        recognizer.verify(couple(), HOPPER)
    assert recognizer.verify(couple(), HOPPER, face_a="largest").match
    with pytest.raises(PhotoError, match="no face 3"):
        recognizer.verify(couple(), HOPPER, face_a=3)


def test_central_is_not_largest(recognizer):
    photo = page((900, 300), (head(HOPPER, 300), (0, 0)), (head(COLLINS, 200), (350, 50)))
    assert recognizer.verify(photo, COLLINS, face_a="central").match


@given(st.integers(0, 10**6))
def test_the_similarity_fit_is_scikit_images(seed):
    random = np.random.default_rng(seed)
    points = TEMPLATE * random.uniform(0.2, 9) + random.normal(0, 4, (5, 2)) + random.uniform(0, 900, 2)
    expected = estimate_transform("similarity", points, TEMPLATE).params[:2]
    assert fit_similarity(points, TEMPLATE) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("scale", [2.9, 3.3, 7.1])
def test_a_large_face_is_aligned_without_aliasing_or_shift(scale):
    side = round(112 * scale)
    chequer = (np.indices((side, side)).sum(axis=0) % 2 * 255).astype(np.uint8)
    landmarks = (TEMPLATE + 0.5) * side / 112 - 0.5
    assert FIVE_POINT.cut(Photo(Image.fromarray(chequer)), landmarks)[4:-4, 4:-4].std() < 12
    crop = FIVE_POINT.cut(Photo(head(HOPPER, side)), landmarks)
    assert true_size(landmarks) == pytest.approx(side)
    shrunk = np.asarray(head(HOPPER, side).resize((112, 112), Image.Resampling.HAMMING))
    assert np.abs(phase_cross_correlation(crop[..., 1], shrunk[..., 1], upsample_factor=50)[0]).max() < 0.1


@given(st.integers(0, 10**6))
def test_afrns_alignment_puts_eyes_and_mouth_where_the_paper_does(seed):
    random = np.random.default_rng(seed)
    x, y = random.normal(0, 3, 2)
    landmarks = transform(TEMPLATE + random.normal(0, 3, (5, 2)), np.array([[x, -y, 300], [y, x, 200]]))
    points = transform(landmarks, fit_afrn(landmarks))[[0, 1, 3, 4]]
    assert (*points[:2, 1], points[2:, 1].mean(), points[:, 0].mean()) == pytest.approx((42, 42, 91, 70))
    assert points[0, 0] < points[1, 0]


@pytest.mark.parametrize("name", ALIGNMENTS)
def test_every_alignment_is_measured_in_the_same_pose(recognizer, name):
    (face,), alignment = recognizer.faces(COLLINS), ALIGNMENTS[name]
    # AFRN's rule scales by eyes and mouth alone, so the two agree only for the template's proportions.
    landmarks = transform(TEMPLATE, invert(FIVE_POINT.fit(np.array(face.landmarks))))
    crop = alignment.cut(Photo(COLLINS), landmarks)
    assert crop.shape == (int(name[-3:]),) * 2 + (3,)
    assert np.abs(alignment.as_five_point(crop) - face.crop.astype(float))[36:100, 24:88].mean() < 10


def test_profiles_are_found_and_mostly_recognised(recognizer, shared):
    people = sorted((shared / "photos/poses").iterdir())
    frontal, profile = (
        np.array([recognizer.faces(person / name, face="central")[0].embedding for person in people])
        for name in ("frontal_1.jpg", "profile_1.jpg")
    )
    assert ((profile @ frontal.T).argmax(axis=1) == np.arange(len(people))).mean() >= 0.8


def test_people_are_found_in_new_photos_and_strangers_are_not(recognizer, shared, tmp_path):
    photos = sorted((shared / "photos/people").glob("*/*.jpg"))
    with Gallery(tmp_path / "lfw.db", recognizer) as gallery:
        list(gallery.enroll_each([(photo.parent.name, photo) for photo in photos[::4]], face="central"))
        mates = gallery.identify_each([photo for photo in photos if photo not in photos[::4]], face="central")
        strangers = gallery.identify_each((shared / "photos/strangers").iterdir(), face="central")
        assert np.mean([found.person == photo.parent.name for photo, (found,) in mates]) > 0.95
        assert sum(found.person is not None for _, (found,) in strangers) <= 2
