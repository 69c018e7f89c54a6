"""The short way that a scan takes with a file that the gallery has no record of."""

import shutil
import sqlite3
import threading
import time
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from scenes import COLLINS, HOPPER, album, head, page, saved
from sqlalchemy import event

from lineament import Gallery, Recognizer
from lineament.ingest import scan
from lineament.ingest.known import KnownFiles
from lineament.jobs.parallel import Workers
from lineament.models.runtime import Network
from lineament.pipeline.batches import embed_together


def test_it_stores_what_the_long_way_does_in_far_fewer_statements(recognizer, tmp_path, monkeypatch):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "1961:05:04 10:00:00"
    prints = page((900, 500), (head(HOPPER, 300), (60, 80)), (head(COLLINS, 300), (500, 90)))
    shutil.copy(saved(prints, album(tmp_path / "photos") / "page.jpg", exif=exif), tmp_path / "photos/twin.jpg")
    monkeypatch.setattr(scan, "_COMMIT_EVERY_SECONDS", 600)

    def scanned(name):
        with Gallery(tmp_path / name, recognizer) as gallery:
            statements = []
            with gallery.parts.database.reading() as connection:
                event.listen(connection.engine, "before_execute", lambda *_: statements.append(1))
            results = gallery.scan(tmp_path / "photos")
        with closing(sqlite3.connect(tmp_path / name)) as connection:
            tables = "photos", "roots", "scans", "faces", "details", "crops"
            return (
                results,
                [connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables],
                len(statements),
            )

    *short, few = scanned("short.db")
    monkeypatch.setattr(KnownFiles, "lacks", lambda *_: False)
    *long, many = scanned("long.db")
    assert short == long
    assert [result.status for result in short[0]].count("copied") == 1
    assert ("1961-05-04" in repr(short[1][0]), "[[null, [" in repr(short[1][2])) == (True, True)
    assert few < 0.6 * many


def test_a_photo_that_someone_enrols_meanwhile_is_stored_once(empty, tmp_path, monkeypatch):
    photo, analyse = saved(head(HOPPER), tmp_path / "photos/a.jpg"), scan.analyse
    monkeypatch.setattr(scan, "analyse", lambda *arguments: empty.enroll("Grace", photo) and analyse(*arguments))
    empty.scan(tmp_path / "photos")
    assert [face.person for face in empty.sightings()] == ["Grace"]


def test_a_photo_is_saved_long_before_the_slow_files_after_it_are_done(empty, tmp_path, monkeypatch):
    saved(head(HOPPER), tmp_path / "photos/a.jpg")
    for number in range(1, 8 * (workers := empty.recognizer.workers)):
        saved(page((9, number)), tmp_path / f"photos/b{number:03}.png")
    analyse, begun = scan.analyse, []

    def slowly(task, *rest):
        begun.append(task)
        time.sleep(0.5 * task.photo.endswith(".png"))
        return analyse(task, *rest)

    monkeypatch.setattr(scan, "analyse", slowly)
    with closing(empty.scan_each(tmp_path / "photos")) as results:
        assert next(results).faces == 1
        assert len(begun) <= 5 * workers


@pytest.mark.parametrize("photos", [9, 500])
def test_each_photo_gets_its_own_faces_and_most_batches_are_full(photos):
    counts, sizes = np.random.default_rng(0).choice([1, 1, 1, 2, 5], photos), []
    items = [(photo, [(photo, face) for face in range(count)]) for photo, count in enumerate(counts)]
    with Workers(2) as workers:
        assert [
            *embed_together(workers, lambda crops: sizes.append(len(crops)) or crops, items, lambda *both: both)
        ] == items
    assert sum(size % 4 for size in sizes) < 0.2 * sum(sizes)


def test_a_finished_video_does_not_wait_for_the_next_file():
    def files():
        yield "film", []
        pytest.fail("the next file was waited for")

    with Workers(2) as workers:
        assert next(embed_together(workers, list, files(), lambda item, _: item)) == "film"


def test_a_scan_on_one_thread_finds_and_embeds_on_the_same_one(tmp_path, monkeypatch):
    for number in range(12):
        saved(head(HOPPER, 200 + number), tmp_path / f"photos/{number}.jpg")
    outputs, threads = Network.outputs, set()
    monkeypatch.setattr(Network, "outputs", lambda *given: threads.add(threading.get_ident()) or outputs(*given))
    with Gallery(tmp_path / "people.db", Recognizer(threads=1)) as gallery:
        assert [result.faces for result in gallery.scan(tmp_path / "photos")] == [1] * 12
    assert len(threads) == 1
