"""Random sequences of all that can befall names, against a plain model. ERASURE_RUNS sets how many there are."""

import itertools
import os
import re
import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from scenes import COLLINS, HOPPER, STRANGER, page, retaken, saved

from lineament import Gallery, GalleryError
from lineament.media.regions import read_sidecar
from lineament.storage.backends import sqlite
from lineament.storage.tables import metadata

PHOTOS = {
    "home/1.jpg": [HOPPER],
    "home/2.jpg": [HOPPER, COLLINS],
    "home/3.jpg": [STRANGER, COLLINS],
    "home/4.jpg": [STRANGER],
    "drive/5.jpg": [COLLINS, HOPPER],
    "drive/6.jpg": [COLLINS],
    "drive/7.jpg": [HOPPER, STRANGER],
}
picks = st.integers(0, 59)


@dataclass
class Someone:
    name: str
    words: set = field(default_factory=set)  # every name, id and description that was ever theirs


@pytest.fixture(scope="module")
def prints(tmp_path_factory):
    root, takes = tmp_path_factory.mktemp("prints"), itertools.count(-5)
    for file, shown in PHOTOS.items():
        heads = ((retaken(who, next(takes) / 2), (250 * place, 0)) for place, who in enumerate(shown))
        saved(page((250 * len(shown), 250), *heads), root / file, quality=92)
    return root


class Archive(RuleBasedStateMachine):
    def __init__(self, root, prints, address, recognizer, tally):
        super().__init__()
        self.root, self.address, self.tally = Path(tempfile.mkdtemp(dir=root)), address, tally
        self.photos, self.fresh = shutil.copytree(prints, self.root / "photos"), itertools.count()
        if address:
            with psycopg.connect(address, autocommit=True) as connection:
                connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        self.gallery = Gallery(address or self.root / "g.db", recognizer)
        self.gallery.scan(self.photos)
        self.places = {face.face_id: face for face in self.gallery.sightings()}
        self.owners, self.people = dict.fromkeys(self.places), {}  # by face, and by person
        self.everyone, self.erased = {}, set()
        self.backups, self.earlier, self.has_undone = [], [], False

    def teardown(self):
        self.gallery.close()
        shutil.rmtree(self.root)

    def word(self, kind):
        return f"{kind}{next(self.fresh):04}q"

    def add(self, person_id, name):
        self.people[person_id] = self.everyone[person_id] = Someone(name, {name})

    def pick(self, things, number):
        return sorted(things)[number % len(things)]

    def note(self, done):
        """Before the model changes: keep what an undo of this step must bring back."""
        if done.step:
            names = {person_id: one.name for person_id, one in self.people.items()}
            self.earlier.append((done.step, dict(self.owners), names))

    def sidecars(self):
        return sorted(self.photos.rglob("*.xmp"))

    def scan(self):
        results = self.gallery.scan(self.photos)
        assert "failed" not in [one.status for one in results]
        self.earlier.clear()

    @initialize(faces=st.lists(st.tuples(picks, picks), min_size=6, max_size=6))
    def start_with_names_sidecars_and_an_erasure(self, faces):
        for (face, who), how in zip(faces, ["new"] * 4 + ["known"] * 2, strict=True):
            self.name_a_face(face, who, how)
        self.export_and_back_up()
        self.forget(faces[0][1], "none")

    @precondition(lambda self: self.owners)
    @rule(face=picks, who=picks, how=st.sampled_from(["new", "new", "known", "known", "namesake"]))
    def name_a_face(self, face, who, how):
        face = self.pick(self.owners, face)
        if how == "known" and self.people:
            self.note(done := self.gallery.correct.name_faces([face], self.pick(self.people, who)))
        else:
            name = self.people[self.pick(self.people, who)].name if how != "new" and self.people else self.word("Name")
            self.note(done := self.gallery.correct.answer(name, [face], new=True))
            self.add(done.person_id, name)
        self.owners[face] = done.person_id

    @precondition(lambda self: any(self.owners.values()))
    @rule(face=picks)
    def take_out(self, face):
        face = self.pick([face for face, owner in self.owners.items() if owner], face)
        self.note(self.gallery.correct.take_out([face]))
        self.owners[face] = None

    @precondition(lambda self: any(self.owners.values()))
    @rule(face=picks)
    def give_details(self, face):
        place = self.places[face := self.pick([face for face, owner in self.owners.items() if owner], face)]
        if os.path.exists(place.photo) and not self.gallery.person(owner := self.owners[face]).external_id:
            words = self.word("Id"), self.word("Looks"), self.word("Data")
            details = {"external_id": words[0], "description": words[1], "data": {words[2]: 1}, "boxes": [place.box]}
            self.note(*self.gallery.enroll(owner, place.photo, **details))
            self.people[owner].words |= {*words}

    @precondition(lambda self: self.people)
    @rule(who=picks)
    def rename(self, who):
        person = self.people[person_id := self.pick(self.people, who)]
        self.note(self.gallery.correct.rename(person_id, name := self.word("Name")))
        person.name, person.words = name, person.words | {name}

    @precondition(lambda self: len(self.people) > 1)
    @rule(kept=picks, other=picks)
    def merge(self, kept, other):
        other = self.pick(self.people.keys() - {kept := self.pick(self.people, kept)}, other)
        before = [self.gallery.person(one) for one in (kept, other)]
        self.note(self.gallery.correct.merge_people(kept, other))
        self.owners = {face: kept if owner == other else owner for face, owner in self.owners.items()}
        del self.people[other]
        for one in before:
            assert not one.external_id or self.gallery.person(external_id=one.external_id).person_id == kept
            assert all(word in repr(self.gallery.person(kept)) for word in re.findall(r"\w+\d{4}q", repr(one)))

    @precondition(lambda self: self.owners)
    @rule(face=picks)
    def catalogue(self, face):
        """List a photo's named people, and someone who is in no other list."""
        photo, extra = self.places[self.pick(self.owners, face)].photo, self.word("Name")
        shown = {self.people[who].name for face, who in self.owners.items() if who and self.places[face].photo == photo}
        (table := self.root / "table.csv").write_text(f"photo,people\n{photo},{'; '.join([*sorted(shown), extra])}\n")
        self.gallery.catalogue(table)
        table.unlink()
        self.earlier.clear()
        for one in self.gallery.people():  # a name that it placed starts a person
            if one.person_id not in self.people:
                self.add(one.person_id, one.person)

    @rule()
    def group(self):
        self.gallery.group()

    @rule()
    def export_and_back_up(self):
        self.gallery.write_xmp()
        self.backups.append({path: path.read_bytes() for path in self.sidecars()})

    @rule()
    def rescan(self):
        self.scan()

    @precondition(lambda self: any(self.backups))
    @rule(backup=picks, file=picks, whole=st.booleans())
    def put_back(self, backup, file, whole):
        files = (backups := [*filter(None, self.backups)])[backup % len(backups)]
        for path in files if whole else [self.pick(files, file)]:
            if path.parent.exists():
                path.write_bytes(files[path])
        self.scan()

    @precondition(lambda self: self.sidecars())
    @rule(file=picks, region=picks)
    def change_in_a_photo_manager(self, file, region):
        packet = read_sidecar(path := str(self.pick(self.sidecars(), file)))
        if not packet.regions:
            return
        old, name = packet.regions[region % len(packet.regions)], self.word("Name")
        faces = {face: self.places[face].box for face in self.owners if self.places[face].photo == path[:-4]}
        (face,) = (face for face, box in faces.items() if abs(box[0] - old.box[0] * packet.size[0]) < 9)
        packet.rename(old, name)
        Path(path).write_bytes(packet.to_bytes())
        self.scan()
        now, owner = self.gallery.browse.face(face), self.owners[face]
        if not self.has_undone:  # an undone import leaves it open which name the manager started from
            assert (now.person == name) == (owner is None or self.people[owner].name == old.name)
        if now.person == name:
            self.add(now.person_id, name)
            self.owners[face] = now.person_id

    @rule()
    def plug_or_unplug(self):
        if (self.photos / "drive").exists():
            (self.photos / "drive").rename(self.root / "unplugged")
        else:
            (self.root / "unplugged").rename(self.photos / "drive")
            self.scan()

    @rule()
    def undo(self):
        with suppress(GalleryError):  # there may be nothing to undo
            done, self.has_undone = self.gallery.correct.undo(), True
            if self.earlier and self.earlier[-1][0] == done.step:
                _, self.owners, names = self.earlier.pop()
            else:  # the model has no copy, so only the step's own faces and people may change
                self.earlier.clear()
                self.owners |= {face: self.gallery.browse.face(face).person_id for face in done.face_ids}
                names = {one.person_id: one.person for one in self.gallery.people()}
                assert all(name in self.everyone[person_id].words for person_id, name in names.items())
            self.people = {person_id: self.everyone[person_id] for person_id in names}
            for person_id, name in names.items():
                self.people[person_id].name = name

    @precondition(lambda self: self.people)
    @rule(who=picks, spare=st.sampled_from(["none", "none", "one", "all"]))
    def forget(self, who, spare):
        person = self.gallery.person(person_id := self.pick(self.people, who))
        suggested = [face.face_id for face in self.gallery.sightings(person=person_id, suggested=True)]
        spared = {"none": [], "one": suggested[:1], "all": suggested}[spare]
        doomed = {face for face, owner in self.owners.items() if owner == person_id} | ({*suggested} - {*spared})
        self.erased |= self.bytes_of(doomed)
        listed = self.listed_for_others(person_id)
        how = {"keep_suggested": True} if spare == "all" else {"spare": spared}
        assert self.gallery.forget(person_id, **how).faces == len(doomed)
        theirs = [self.everyone.pop(one.person_id) for one in (person, *(person.merged or ()))]
        self.erased |= {word.encode() for one in theirs for word in one.words}
        self.owners = {face: owner for face, owner in self.owners.items() if face not in doomed}
        del self.people[person_id]
        self.earlier.clear()
        names = {word for one in theirs for word in one.words}
        assert {row for row in listed if row[1] not in names or row[2] in self.people} <= self.listed_for_others(
            person_id
        )

    def rows(self, query):
        if self.address:
            with psycopg.connect(self.address) as connection:
                return connection.execute(query).fetchall()
        with closing(sqlite3.connect(self.root / "g.db")) as connection:
            return connection.execute(query).fetchall()

    def listed_for_others(self, person_id):
        rows = self.rows("SELECT id, name, person_id FROM listed WHERE name IS NOT NULL")
        return {row for row in rows if row[2] != person_id}

    def bytes_of(self, faces):
        rows = self.rows("SELECT id, embedding, png FROM faces JOIN crops ON face_id = id")
        return {
            bytes(part)
            for face, *blobs in rows
            if face in faces
            for blob in blobs
            for part in (blob[200:224], blob[-40:-16])
        }

    def held(self):
        """The gallery and its journal, the temporary folder and the sidecars within reach."""
        files = [*self.root.glob("g.db*"), *Path(tempfile.gettempdir()).rglob("*"), *self.photos.rglob("*")]
        content = b"".join(path.read_bytes() for path in files if path.is_file() and path.suffix != ".jpg")
        if self.address:
            tables = " UNION ALL ".join(f'SELECT t::text FROM "{name}" t' for name in metadata.tables)
            text = "".join(
                row[0]
                for row in self.rows(f"{tables} UNION ALL SELECT t::text FROM pg_stats t WHERE schemaname = 'public'")
            )
            content += text.encode() + b"".join(map(bytes.fromhex, re.findall(r"\\x((?:[0-9a-f]{2})+)", text)))
        return content

    @invariant()
    def check(self):
        self.tally["steps"] += 1
        assert {face.face_id: face.person_id for face in self.gallery.sightings()} == self.owners
        assert {one.person_id: one.person for one in self.gallery.people()} == {
            person_id: one.name for person_id, one in self.people.items()
        }
        others = {word.encode() for one in self.everyone.values() for word in one.words}  # a namesake's are their own
        if secrets := self.erased - others:
            self.tally["steps after an erasure"] += 1
            held = self.held()
            assert [secret for secret in secrets if secret in held] == []


@pytest.mark.parametrize("kind", ["small file", "large file", "postgres"])
def test_no_sequence_changes_a_name_unasked_or_keeps_a_forgotten_byte(
    kind, request, tmp_path, prints, recognizer, monkeypatch
):
    address, tally = request.getfixturevalue(kind) if kind == "postgres" else None, Counter()
    monkeypatch.setattr(tempfile, "tempdir", str(tempfile.mkdtemp(dir=tmp_path)))
    if kind == "large file":
        monkeypatch.setattr(sqlite, "LARGE_BYTES", 0)
    runs, phases = int(os.environ.get("ERASURE_RUNS", "4")), [Phase.generate]  # shrinking would take hours
    run_state_machine_as_test(
        lambda: Archive(tmp_path, prints, address, recognizer, tally),
        settings=settings(
            max_examples=runs, stateful_step_count=50, phases=phases, suppress_health_check=[*HealthCheck]
        ),
    )
    print(f"{kind}: {dict(tally)}")
    assert tally["steps after an erasure"] >= 20 * runs
