import shutil
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
from made_media import acted, with_hand, write_film
from scenes import COLLINS, HOPPER, head, retaken

from lineament import Face, PartlyReadWarning, PhotoError
from lineament.clustering.tracks import FrameFace, Tracker
from lineament.media import video
from lineament.media.pictures import picture_at

GRACE, EILEEN = head(HOPPER, 220), head(COLLINS, 220)
# One takes the other's very place; then both are seen together.
PARTS = [(GRACE, 0.5, 2, 60), (EILEEN, 2, 5, 60), (GRACE, 3.3, 5, 360)]
SPANS = [(0.5, 2), (2, 5), (3.3, 5)]


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return write_film(tmp_path_factory.mktemp("film") / "film.mp4", acted(PARTS, 5), movflags="faststart")


def spans(faces):
    return np.array([(face.start, face.end) for face in faces])


def test_identify_says_who_appears_when(cli, gallery, film):
    gallery.rename("Eileen", "<b>Eileen --> &")
    lines = cli("identify", "people.db", film, "--json", "--vtt", "who.vtt").lines
    assert [(line["person"][-1], line["duplicate"]) for line in lines] == [("e", False), ("&", False), ("e", False)]
    assert np.array([(line["start"], line["end"]) for line in lines]) == pytest.approx(np.array(SPANS), abs=0.3)
    header, first, second, _ = Path("who.vtt").read_text().split("\n\n")
    assert (header, first[:9], second.splitlines()[1]) == ("WEBVTT", "00:00:00.", "&lt;b&gt;Eileen --&gt; &amp;")
    assert cli("identify", "people.db", HOPPER, "--vtt", "who.vtt").code == 2


def test_tracks_are_grouped_found_exported_and_forgotten_like_faces(cli, gallery, film):
    gallery.scan(shutil.copy(film, "film.mp4"), crops=False), gallery.group()
    tracks = gallery.sightings(suggested=True)
    assert [face.suggested for face in tracks] == ["Grace", "Eileen", "Grace"]
    assert not any(group.clashes for group in gallery.groups())
    assert gallery.recognizer.verify(gallery.browse.face_picture(tracks[1].face_id), COLLINS).match
    assert [face.match for face in gallery.find(retaken(HOPPER))] == [True] * 3 + [False] * 2
    assert cli("faces", "people.db", "-o", "who.csv", "--sheet", "who.png").code == 0
    assert f",{tracks[2].start},{tracks[2].end}," in Path("who.csv").read_text()
    gallery.correct.name_faces([face.face_id for face in tracks[1:]], "Eileen")
    assert gallery.groups()[0].clashes == tuple(face.face_id for face in tracks[1:])
    gallery.forget("Eileen")
    gallery.scan(shutil.move("film.mp4", "moved.mp4"))
    assert [face.start for face in gallery.sightings() if face.end] == [tracks[0].start]


def test_a_track_is_one_comparison_with_its_own_threshold(cli, recognizer, film):
    track = recognizer.faces(film.read_bytes(), face=1)[0]
    result = recognizer.verify(Face.from_bytes(track.to_bytes()), retaken(HOPPER))
    assert (result.match, result.photos_a, 0.8 < track.agreement < 1) == (True, 1, True)
    assert cli("verify", film, HOPPER).refused("about as prominent")
    assert cli("verify", film, COLLINS, "--face-a", 2, "--report", "r.html").code == 0


def test_a_cut_ends_the_track_of_a_face_that_stays(recognizer, tmp_path):
    frames = (
        (time, np.where(frame == frame[0, 0], 120 if time < 1.5 else 220, frame))
        for time, frame in acted([(GRACE, 0, 3, 60)], 3)
    )
    assert spans(recognizer.faces(write_film(tmp_path / "a.mkv", frames))) == pytest.approx(
        np.array([(0, 1.5), (1.5, 3)]), abs=0.1
    )


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_rotation_tag_is_followed(recognizer, tmp_path, rotation):
    (face,) = recognizer.faces(write_film(tmp_path / "a.mov", acted([(GRACE, 0, 1, 360)], 1), rotation=rotation))
    assert (400 < face.box[0] < 460, face.box[1] < 140) == (True, True)


def test_times_follow_a_variable_frame_rate(recognizer, tmp_path):
    slowed = ((time if time < 1 else 1 + 8 * (time - 1), frame) for time, frame in acted([(GRACE, 1.5, 2, 60)], 2.4))
    assert spans(recognizer.faces(write_film(tmp_path / "a.mkv", slowed))) == pytest.approx(np.array([(5, 9)]), abs=0.4)


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "mpeg4"), ("a.mpg", "mpeg2video"), ("a.mts", "libx264")])
def test_other_containers(recognizer, tmp_path, name, codec):
    found = recognizer.faces(write_film(tmp_path / name, acted([(GRACE, 0.6, 2, 60)], 2), codec=codec))
    assert spans(found) == pytest.approx(np.array([(0.6, 2)]), abs=0.3)


def test_a_truncated_video_gives_what_it_has_and_says_so(recognizer, film, monkeypatch):
    content = film.read_bytes()
    with pytest.warns(PartlyReadWarning, match=r"only \d\.\d s of 5\.0 s"):
        assert recognizer.faces(content[: len(content) // 2])
    with pytest.raises(PhotoError, match="truncated"):
        recognizer.faces(content[:200])
    monkeypatch.setattr(video, "MAX_HOURS", 0.001)
    with pytest.raises(PhotoError, match="over the limit"):
        recognizer.faces(film)


@pytest.mark.parametrize(
    "text", ["#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{}\n#EXT-X-ENDLIST\n", "ffconcat version 1.0\nfile {}\n"]
)
def test_a_playlist_opens_no_other_file(cli, film, text):
    Path("list.mp4").write_text(text.format(shutil.copy(film, "film.mp4")))
    assert cli("scan", "g.db", "list.mp4").refused("list.mp4", "not a readable")


def counted(seconds, start=0):
    """Plain frames whose brightness tells their time."""
    return ((n / 25, np.full((64, 96, 3), 2 * (n + start) % 250, np.uint8)) for n in range(25 * seconds))


@pytest.mark.parametrize(("name", "codec"), [("a.mts", "libx264"), ("a.vob", "mpeg2video"), ("a.mp4", "libx264")])
def test_the_picture_of_a_moment_is_the_frame_that_was_sampled_then(tmp_path, name, codec):
    path = write_film(
        tmp_path / name,
        counted(4),
        codec=codec,
        coding={"g": "40", "sc_threshold": "1000000000" if "2v" in codec else "0"},
    )
    with video.open_video(path) as opened:
        shown = {sample.time: sample.photo.fitted(8).mean() for sample in opened.samples()}
    assert len(shown) > 12
    assert {time: picture_at(path, None, time).fitted(8).mean() for time in shown} == pytest.approx(shown, abs=1)


def test_parts_that_are_joined_end_to_end_are_one_film(tmp_path):
    late = ((time + 50_000, frame) for time, frame in counted(2))
    parts = write_film(tmp_path / "1.mts", late), write_film(tmp_path / "2.mts", counted(2, start=50))
    (joined := tmp_path / "joined.mts").write_bytes(b"".join(part.read_bytes() for part in parts))
    with video.open_video(joined) as opened:
        times = [sample.time for sample in opened.samples()]
        assert (times[-1], opened.notes) == (pytest.approx(3.9, abs=0.2), [])
    assert picture_at(joined, None, 3).fitted(8).mean() == pytest.approx(150, abs=5)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_display_matrix_turns_and_then_mirrors(tmp_path, degrees, mirrored):
    picture = np.zeros((64, 96, 3), np.uint8)
    picture[:32, :32] = 255
    with av.open(str(path := tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", 25, width=96, height=64)
        stream.set_display_rotation(degrees, hflip=mirrored)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")), *stream.encode()])
    expected = np.rot90(picture, degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.abs(picture_at(path, None, 0).fitted(96).astype(int) - expected).mean() < 3


def test_an_interlaced_face_in_motion_is_not_combed(recognizer, tmp_path):
    def woven(time):
        first, second = (next(acted([(GRACE, 0, 1, 60 + step)], 1))[1] for step in (0, 24))
        return time, np.where(np.arange(len(first))[:, None, None] % 2, second, first)

    path = write_film(tmp_path / "a.mts", map(woven, np.arange(10) / 25), quality=12, coding={"flags": "+ilme+ildct"})
    combed = recognizer.verify(woven(0)[1], GRACE).score
    assert recognizer.verify(path, GRACE).score > max(0.8, combed + 0.15)


@pytest.mark.parametrize("space", ["ycgco", "bt2020c"])
def test_a_rare_colour_space_is_read(recognizer, tmp_path, space):
    path = write_film(
        tmp_path / "a.mkv", acted([(GRACE, 0, 1, 60)], 0.4), coding={"x264-params": f"colormatrix={space}"}
    )
    assert recognizer.verify(path, GRACE).score > 0.7


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path):
    with av.open(str(path := tmp_path / "a.mkv"), "w") as container:
        film, sound = container.add_stream("libx264", 25, width=96, height=64), container.add_stream("pcm_s16le", 8000)
        for _, picture in counted(1):
            container.mux(film.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(film.encode())
        for tenth in range(50):
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 1600), np.int16), "s16", "stereo")
            silence.sample_rate, silence.pts = 8000, 800 * tenth
            container.mux(sound.encode(silence))
    with video.open_video(path) as opened:
        assert (len([*opened.samples()]), opened.stated, opened.notes) == (4, pytest.approx(5, abs=0.1), [])


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_film_that_was_shot_sideways_gives_one_whole_track(recognizer, tmp_path, turns):
    frames = ((time, np.rot90(frame, turns)) for time, frame in acted([(GRACE, 0, 3, 60)], 3))
    (track,) = recognizer.faces(write_film(tmp_path / "a.mp4", frames))
    assert (track.start, track.end) == pytest.approx((0, 3), abs=0.1)
    assert recognizer.verify(track, HOPPER).score > 0.8


@pytest.mark.parametrize(("start", "rest", "offset"), [(0.8, 0.9, (0, 0.3)), (1, 0.3, (0.3, 0)), (2, 2, (-0.3, 0.2))])
def test_a_hand_that_passes_over_a_face_leaves_one_track(recognizer, tmp_path, start, rest, offset):
    frames = list(acted([(EILEEN, 0, 3, 60)], 3))
    frames = with_hand(frames, recognizer.faces(frames[0][1])[0].box, start, rest, offset)
    (track,) = recognizer.faces(write_film(tmp_path / "a.mp4", frames))
    assert recognizer.verify(track, COLLINS).score > 0.8


@pytest.mark.parametrize(("who", "count"), [(HOPPER, 1), (COLLINS, 2)])
def test_a_face_that_is_suddenly_half_hidden_and_returns_is_one_track_but_someone_else_is_not(recognizer, who, count):
    (clear,), (other,) = recognizer.faces(HOPPER), recognizer.faces(who)
    hidden = other.embedding + 1.5 * np.roll(other.embedding, 1)
    hidden = replace(clear, embedding=hidden / np.linalg.norm(hidden), confidence=0.95)
    tracker = Tracker()
    for number, face in enumerate([clear, clear, hidden, hidden, clear]):
        tracker.step(number / 4, number / 4, [FrameFace(face, face.embedding, 1, 20 * (number in (2, 4)))], cut=False)
    assert len(tracker.finish(1.25)) == count


def test_a_face_that_was_hidden_for_a_second_goes_on_and_a_glimpse_of_a_hand_is_no_track(recognizer):
    (clear,), (hand,) = recognizer.faces(HOPPER), recognizer.faces(COLLINS)
    turned = clear.embedding + 3.5 * np.roll(clear.embedding, 1)
    turned = replace(clear, embedding=turned / np.linalg.norm(turned), reasons=("unclear",))
    hand, tracker = replace(hand, box=(900, 900, 990, 990), confidence=0.72), Tracker()
    for number, face in enumerate([clear, clear, hand, hand, hand, turned, turned]):
        tracker.step(number / 4, number / 4, [FrameFace(face, face.embedding, 1, 0)], cut=False)
    assert spans(tracker.finish(1.75)).tolist() == [[0, 1.75]]
