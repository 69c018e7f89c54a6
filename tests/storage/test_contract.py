"""What every database must do. Nothing here may be particular to one of them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import update

from lineament import Face, GalleryWarning, Measures, StorageError
from lineament.models.cards import SFACE
from lineament.storage import tables
from lineament.storage.history.forgetting import drop_empty_steps, forget_people
from lineament.storage.history.steps import faces_of_step, next_to_undo
from lineament.storage.history.tracking import Step
from lineament.storage.history.undoing import redo, undo
from lineament.storage.index import loading
from lineament.storage.index.live import LiveIndex
from lineament.storage.queries import faces, groups, pages, people, photos
from lineament.storage.queries.embeddings import read_embeddings, read_observed
from lineament.storage.queries.erasure import erase_faces, erased_from
from lineament.storage.queries.sightings import Selection, sightings
from lineament.storage.records import FaceRow

pytestmark = pytest.mark.quick


def row_of(seed):
    embedding = np.random.default_rng(seed).standard_normal(128, np.float32)
    face = Face(
        box=(10, 20, 60, 80),
        landmarks=((1, 2),) * 5,
        confidence=0.9,
        quality=1,
        reasons=(),
        measures=Measures(seed, 0.1, 3, 40, 5, 12),
        embedding=embedding / np.linalg.norm(embedding),
        crop=np.full((112, 112, 3), seed % 256, np.uint8),
    )
    return FaceRow.of(face, SFACE, crop=True)


def add(connection, seed, person_id=None, root=b"/album/"):
    photo_id = photos.add_photo(connection, b"/album/%d \xff.jpg" % seed, bytes([seed % 256]) * 32, (100, 100), root)
    face_id = faces.store_face(connection, row_of(seed), photo_id)
    if person_id:
        confirm(connection, face_id, person_id)
    return face_id


def confirm(connection, face_id, person_id):
    Step("name").within(connection).confirm([face_id], person_id)


def test_a_face_comes_back_as_it_was_stored(database):
    with database.writing() as connection:
        first, second = add(connection, 7), add(connection, 8)
    with database.reading() as connection:
        ((ids, embeddings),) = read_embeddings(connection, 128)
        observed = read_observed(connection, np.array([second, 99, first]), np.zeros((3, 128)))
        assert faces.stored_crop(connection, first).png == row_of(7).png
    assert (ids.tolist(), observed.measures[:, 0].tolist()) == ([first, second], [8, 0, 7])
    np.testing.assert_array_equal(embeddings[0], row_of(7).face.embedding)


def test_a_transaction_keeps_all_of_its_changes_or_none(database):
    def fail():
        with database.writing() as connection:
            confirm(connection, add(connection, 1), person_id=404)

    with pytest.raises(StorageError):
        fail()
    with database.reading() as connection:
        assert pages.overview(connection).photos == 0


def test_readers_do_not_wait_for_one_another(database):
    together = threading.Barrier(8, timeout=20)

    def read(_):
        with database.reading() as connection:
            found = people.list_people(connection)
            together.wait()
            return found

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(read, range(8))) == [[]] * 8


def test_writers_and_readers_in_many_threads_lose_nothing(database):
    index = LiveIndex(database)

    def work(seed):
        with database.writing() as connection:
            face_id = add(connection, seed, people.add_person(connection, f"P{seed}"))
        return face_id in index.current(128).face_ids

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(24)))
    assert len(index.current(128).person_ids) == 24


def test_a_photo_is_kept_within_its_root_and_found_by_its_whole_path(database):
    with database.writing() as connection:
        add(connection, 1), add(connection, 2, root=None)
        photos.add_photo(connection, b"/other/1 \xff.jpg", bytes(32), (9, 9), b"/other/")
        stored = [row.path for row in connection.execute(tables.photos.select().order_by(tables.photos.c.id))]
        assert stored == [b"1 \xff.jpg", b"/album/2 \xff.jpg", b"1 \xff.jpg"]
        assert [[row.id for row in photos.at_path(connection, b"/album/%d \xff.jpg" % n)] for n in (1, 2, 3)] == [
            [1],
            [2],
            [],
        ]
        assert sightings(connection, Selection())[0].photo == "/album/1 \udcff.jpg"


def test_erasing_takes_the_photo_its_root_and_the_steps_and_gives_no_id_twice(database):
    with database.writing() as connection:
        face_id, step = add(connection, 1), Step("name").within(connection)
        step.set("faces", face_id, [step.created("people", people.add_person(connection, "Ada"))])
    with database.erasing() as connection:
        erase_faces(connection, [face_id])
        forget_people(connection, {1})
        drop_empty_steps(connection)
    with database.writing() as connection:
        assert not any(
            connection.execute(table.select()).first() for table in (tables.photos, tables.roots, tables.crops)
        )
        assert next_to_undo(connection) is None
        assert erased_from(connection, bytes([1]) * 32, b"/moved.jpg").marks == [
            (pytest.approx((0.1, 0.2, 0.6, 0.8)), b"", None)
        ]
        assert add(connection, 2) == face_id + 1


def test_groups_count_confirmed_and_placed_faces_and_a_step_is_undone(database):
    with database.writing() as connection:
        ada = people.add_person(connection, "Ada")
        confirmed, placed, alone = add(connection, 1, ada), add(connection, 2), add(connection, 3)
        groups.give_everyone_a_group(connection)
        groups.replace_placements(connection, [(placed, groups.group_of(connection, ada))])
        before = sightings(connection, Selection())
        assert [(one.faces, one.confirmed, one.face_id) for one in groups.list_groups(connection)] == [
            (2, 1, confirmed)
        ]
        assert [(one.face_id, one.suggested) for one in before] == [(placed, "Ada"), (alone, None), (confirmed, None)]
        assert sightings(connection, Selection(), offset=1, limit=1) == sightings(connection, Selection(alone=True))
        Step("not a face").within(connection).set("placements", placed, [None, 0, 1])
        assert pages.overview(connection).set_aside == 1
        assert faces_of_step(connection, undo(connection, None)) == (placed,)
        assert sightings(connection, Selection()) == before
        assert (redo(connection, None), pages.overview(connection).set_aside) == (2, 1)


def test_the_index_follows_any_change_and_reads_only_the_people_that_it_touched(database, monkeypatch):
    with database.writing() as connection:
        for seed in range(60):
            add(connection, seed, people.add_person(connection, f"P{seed}") if seed < 20 else 1 + seed % 20)
    live, read, random = LiveIndex(database), [], np.random.default_rng(0)
    live.current(128)

    def counted(*arguments):
        for ids, embeddings in read_embeddings(*arguments):
            read.extend(ids)
            yield ids, embeddings

    def forget(connection, person, face):
        erase_faces(connection, faces.face_ids(connection, person))
        people.delete_person(connection, person)

    monkeypatch.setattr(loading, "read_embeddings", counted)
    changes = [
        lambda connection, person, face: add(connection, 100 + face, person),
        lambda connection, person, face: add(connection, 200 + face, people.add_person(connection, "New")),
        lambda connection, person, face: confirm(connection, face, person),
        lambda connection, person, face: faces.store_face(
            connection, row_of(300 + face), add(connection, 400 + face), in_place_of=face
        ),
        lambda connection, person, face: (
            Step("rename").within(connection).set("people", person, ["Renamed", None, f"u{person}"])
        ),
        lambda connection, person, face: erase_faces(connection, [face]),
        lambda connection, person, face: (forget(connection, person, face), people.add_person(connection, "Other")),
    ]
    for change in changes * 3:
        held = live.current(128)
        with database.writing() as connection:
            change(connection, int(random.choice(held.person_ids)), int(random.choice(held.face_ids)))
        read.clear()
        probes = np.array([row_of(seed).face.embedding for seed in range(8)])
        ranking = live.rank(128, probes, 5)
        if not database.is_remote:  # a server's faces are searched where they are, and no index is followed
            assert len(read) < 15
        followed = live.current(128)
        assert (ranking.people, ranking.faces) == (len(followed.person_ids), len(followed.face_ids))
        for probe, found in zip(probes, ranking.candidates(probes, 5), strict=True):
            bests = followed.best_of_each(followed.embeddings @ probe)
            assert [one.person_id for one in found] == followed.person_ids[np.argsort(-bests)[:5]].tolist()
            assert [one.score for one in found] == pytest.approx(np.sort(bests)[:-6:-1], abs=1e-6)
        fresh = LiveIndex(database).current(128)
        for part in ("face_ids", "embeddings", "person_ids", "starts", "names", "external_ids"):
            np.testing.assert_equal(getattr(followed, part), getattr(fresh, part))
    with database.writing() as connection:
        add(connection, 999)
    assert live.current(128) is followed  # a face with no name is not in it


@pytest.mark.parametrize("damage", [np.full(128, np.nan, "<f4").tobytes(), np.ones(128, "<f4").tobytes(), b"short"])
def test_a_damaged_embedding_is_named_and_its_person_keeps_the_rest(database, damage):
    with database.writing() as connection:
        ada = people.add_person(connection, "Ada")
        damaged, sound = add(connection, 1, ada), add(connection, 2, ada)
        connection.execute(update(tables.faces).where(tables.faces.c.id == damaged), {"embedding": damage})
    index = LiveIndex(database)
    with pytest.warns(GalleryWarning, match=f"face {damaged} is left out"):
        ((best,),) = index.rank(128, probe := row_of(2).face.embedding[np.newaxis], 5).candidates(probe, 5)
    assert (best.person, best.face_id) == ("Ada", sound)
