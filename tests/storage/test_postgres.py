"""A gallery in PostgreSQL gives what one in a file gives, and copes with what only a database server can do to it."""

import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, is_dataclass, replace
from urllib.parse import urlsplit

import httpx
import numpy as np
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import COLLINS, HOPPER, STRANGER, album, command, face_in, retaken, saved
from serving import files, served
from sqlalchemy import select
from test_contract import add, row_of

from lineament import Gallery, StorageError, without_passwords
from lineament.models.cards import SFACE
from lineament.storage import tables
from lineament.storage.database import Database
from lineament.storage.index import pgvector
from lineament.storage.index.live import LiveIndex
from lineament.storage.queries import people
from lineament.storage.queries.groups import give_everyone_a_group, owners

SECRET = "s3cr3tw0rd"


def plain(value):
    """Without times or counts of transactions, and with scores to the precision that a sum's order leaves alone."""
    if is_dataclass(value):
        value = asdict(value)
    if isinstance(value, dict):
        return {
            key: plain(each)
            for key, each in value.items()
            if key not in ("when", "named_at", "gallery", "path", "revision")
        }
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return round(value, 3) if isinstance(value, float) else value


def story(gallery, photos, catalogue):
    yield gallery.scan(photos)
    yield gallery.group()
    yield gallery.catalogue(catalogue)
    yield gallery.sightings()
    yield gallery.enroll("Zoë O'Brien %s \\", STRANGER, external_id="u1", data={"a": [1]})
    yield gallery.enroll("Grace", HOPPER)
    yield gallery.correct.name_faces([face_in(gallery, "b1.jpg").face_id], "Eileen")
    yield gallery.identify(photos / "both.jpg"), gallery.verify("Grace", HOPPER), gallery.find(COLLINS)
    yield gallery.rename("Grace", "Admiral")
    yield gallery.correct.undo(), gallery.correct.redo()
    yield gallery.photos(["Eileen"]), gallery.people(), gallery.faces(), gallery.history()
    with served(gallery) as api:
        for path, methods in sorted(api.get("/openapi.json").json()["paths"].items()):
            if "get" in methods and "{" not in path:
                yield (
                    path,
                    (answer := api.get(path)).status_code,
                    answer.json() if "json" in answer.headers["content-type"] else answer.headers["content-type"],
                )
        for path in (
            "overview",
            "people",
            "people?name=a",
            "faces?person=1",
            "faceless",
            "photos/1",
            "piles/unnamed",
            "piles/suggested",
        ):
            answer = api.get(httpx.URL(f"/page/{path}").copy_merge_params({"offset": 0, "limit": 9}))
            yield path, answer.raise_for_status().json() | {"name": None}  # the overview has the gallery's own
        yield api.post("/page/question", json={"skipped": []}).raise_for_status().json()
        yield api.post("/api/identify", files=files(photo=HOPPER)).json()
    erased = gallery.forget("Eileen")
    assert ("database" in [one.kind for one in erased.remains]) == ("://" in gallery.path)
    yield replace(erased, remains=erased.remains[:1])
    yield gallery.scan(photos), gallery.group(), gallery.sightings(), gallery.identify(COLLINS), gallery.history()


def test_every_result_is_that_of_a_file(postgres, tmp_path, recognizer):
    photos, catalogue = album(tmp_path / "photos"), tmp_path / "names.csv"
    catalogue.write_text("file,people,date\na1.jpg,Grace,1952\na2.jpg,Grace,1953\nboth.jpg,Grace; Eileen,1990\n")
    with Gallery(tmp_path / "a.db", recognizer) as file, Gallery(postgres, recognizer) as remote:
        for ours, theirs in zip(story(file, photos, catalogue), story(remote, photos, catalogue), strict=True):
            assert plain(theirs) == plain(ours)
        assert [person.person for person in remote.people()] == ["Admiral", "Zoë O'Brien %s \\"]


def rows_in(path):
    database = Database(path, create_for=None)
    with database.reading() as connection:
        kept = [table for table in tables.metadata.sorted_tables if table not in (tables.clock, tables.settings)]
        rows = {
            table.name: [
                {key: value for key, value in row._asdict().items() if key != "revision"}
                for row in connection.execute(select(table).order_by(*table.primary_key))
            ]
            for table in kept
        }
    database.close()
    return rows


def test_a_copy_there_and_back_keeps_every_row_and_gives_no_id_twice(postgres, archive, cli, recognizer):
    archive.correct.name_faces([face_in(archive, "a1.jpg").face_id], "Grace")
    (last,) = archive.enroll("Gone", STRANGER)
    archive.forget("Gone")
    assert cli("copy", "archive.db", postgres, "--json").json["faces"] == 6
    assert cli("copy", postgres, "back.db").code == 0
    assert rows_in("archive.db") == rows_in(postgres) == rows_in("back.db")
    assert cli("copy", "archive.db", postgres).refused("holds a gallery already")
    assert cli("copy", postgres, "back.db").refused("already exists")
    for path in (postgres, "back.db"):
        with Gallery(path, recognizer) as copy:
            assert copy.identify(HOPPER)[0].person == "Grace"
            assert copy.enroll("New", COLLINS)[0].face_id > last.face_id


def test_scans_and_enrolments_at_once_store_each_face_and_name_once(postgres, tmp_path, recognizer):
    photos = album(tmp_path / "photos")
    lines = [command("scan", postgres, photos, "--threads", 1)] * 2 + [
        command("enroll", postgres, "Grace", saved(retaken(HOPPER, take), tmp_path / f"{take}.png")) for take in (3, 4)
    ]
    assert [process.wait() for process in [subprocess.Popen(line) for line in lines]] == [0] * 4
    with Gallery(postgres, recognizer) as gallery:
        assert ([(one.person, one.faces) for one in gallery.people()], len(gallery.sightings())) == ([("Grace", 2)], 8)


def test_a_large_gallery_is_searched_by_its_index_and_scored_exactly(postgres, monkeypatch):
    monkeypatch.setattr(pgvector, "INDEXED_FROM", 300)
    database = Database(postgres, create_for=SFACE)
    with database.writing() as connection:
        for seed in range(300):
            add(connection, seed, people.add_person(connection, f"P{seed}"))
    pgvector.build_index(database)
    database.close()
    database = Database(
        f"{postgres}?options=-cenable_sort%3Doff", create_for=None
    )  # it is too small to tempt the planner
    stored = np.array([row_of(seed).face.embedding for seed in range(300)])
    probes = 0.8 * stored[:20] + 0.6 * stored[20:40]
    for probe, found in zip(probes, LiveIndex(database).rank(128, probes, 3).candidates(probes, 3), strict=True):
        assert [one.score for one in found] == pytest.approx(np.sort(stored @ probe)[:-4:-1], abs=1e-6)
    with database.outside_transactions() as connection:
        connection.exec_driver_sql("SELECT pg_stat_force_next_flush()")
        connection.exec_driver_sql("SELECT 1")
        assert connection.exec_driver_sql("SELECT pg_stat_get_numscans('faces_near'::regclass)").scalar() >= 20
    database.close()


def test_a_connection_lost_in_mid_write_leaves_the_last_complete_change(postgres):
    database = Database(postgres, create_for=SFACE)
    with database.writing() as connection:
        people.add_person(connection, "Kept")

    def interrupted():
        with database.writing() as connection, psycopg.connect(postgres) as other:
            people.add_person(connection, "Half")
            pid = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
            other.execute("SELECT pg_terminate_backend(%s, 5000)", [pid])
            people.add_person(connection, "Other half")

    with pytest.raises(StorageError, match="the connection was lost"):
        interrupted()
    with database.reading() as connection:
        assert [one.person for one in people.list_people(connection)] == ["Kept"]
    database.close()


def test_a_server_is_not_ready_while_its_database_is_away_and_recovers(postgres, recognizer):
    name, server = urlsplit(postgres).path[1:], urlsplit(postgres)._replace(path="/postgres").geturl()
    with Gallery(postgres, recognizer) as gallery, served(gallery) as api, psycopg.connect(server) as admin:
        admin.autocommit = True
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])
        assert [api.get(f"/api/{path}").status_code for path in ("health", "ready")] == [200, 503]
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert api.get("/api/ready").status_code == 200


def test_a_missing_extension_or_gallery_gets_one_line(postgres, cli):
    parts, role = urlsplit(postgres), f"plain_{urlsplit(postgres).path[1:]}"
    address = parts._replace(netloc=f"{role}:{SECRET}@{parts.hostname}:{parts.port}").geturl()
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{SECRET}'; GRANT ALL ON SCHEMA public TO {role}")
        assert cli("people", address).refused(":***@", "no such gallery")
        assert cli("enroll", address, "Grace", HOPPER).refused(":***@", "CREATE EXTENSION vector")
        admin.execute("CREATE EXTENSION vector")
        said = [cli("enroll", address, "Grace", HOPPER), cli("scan", address, COLLINS), cli("forget", address, "X")]
        admin.execute(f"DROP OWNED BY {role} CASCADE; DROP ROLE {role}")
    assert [ran.code for ran in said] == [0, 0, 2]
    assert not any(SECRET in ran.out + ran.err for ran in said)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("postgresql://ada:{}@127.0.0.1:{}/faces", "cannot reach"),
        ("postgres://ada@127.0.0.1:{1}/faces?password={0}", "cannot reach"),
        ("postgresql://ada:a@{}@127.0.0.1:{}/faces", "percent-encode"),
        ("postgresql://ada:{}%zz@127.0.0.1:{}/faces", "percent-encode"),
        ("postgresql://ada:a/{}@127.0.0.1:{}/faces", "percent-encode"),
    ],
)
def test_an_address_that_fails_gets_one_line_with_no_password(cli, address, cause):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ran = cli("people", address.format(SECRET, closed.getsockname()[1]))
    assert ran.refused(cause)
    assert SECRET not in ran.err


@pytest.mark.quick
@given(before=st.text("ab:@/%?#", max_size=4), after=st.text("ab:@/%?#", max_size=4))
def test_no_part_of_a_password_is_shown(before, after):
    said = f"at postgresql://ada:{before}{SECRET}{after}@host/db: failed"
    assert without_passwords(said) == "at postgresql://ada:***@host/db: failed"


def execute(address, statement):
    with psycopg.connect(address, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.mark.parametrize("kind", ["file", "postgres"])
def test_format_4_is_read_untouched_and_its_merges_regain_their_ids(kind, request, tmp_path, recognizer):
    path = request.getfixturevalue(kind) if kind == "postgres" else tmp_path / "g.db"
    with Gallery(path, recognizer) as gallery:
        gallery.enroll("Grace", HOPPER, external_id="u1")
        gallery.enroll("Admiral", retaken(HOPPER), external_id="u2", data={"a": 1})
        gallery.correct.merge_people("Grace", "Admiral")
    older = "DROP TABLE merged; DROP TABLE forgotten; ALTER TABLE erased DROP inset; ALTER TABLE listed DROP years;"
    added = {"people": "born died other_names", "entries": "location notes caption print", "scans": "prints"}
    older += "".join(f"ALTER TABLE {table} DROP {name};" for table, names in added.items() for name in names.split())
    older += "ALTER TABLE details DROP print; DROP TABLE relatives; DROP TABLE neighbours;"
    older += "DROP TABLE shares; DROP TABLE asked; DROP TABLE numbers;"
    if kind == "file":
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(f"{older} PRAGMA user_version = 4")
    else:
        execute(path, f"{older} UPDATE settings SET value = '4' WHERE key = 'format'")
    with Gallery(path, recognizer) as reader, Gallery(path, recognizer) as writer:
        assert (reader.identify(HOPPER)[0].person, reader.person("Grace").merged) == ("Grace", None)
        assert kind == "file" or execute(path, "SELECT value FROM settings WHERE key = 'format'") == [("4",)]
        writer.enroll("Eileen", COLLINS)
        assert [(old.person, old.data) for old in reader.person(external_id="u2").merged] == [("Admiral", {"a": 1})]
        assert reader.forget("Grace").faces == 2


def test_statistics_keep_nobody_not_even_the_last(postgres, recognizer):
    def sampled():
        return str(execute(postgres, "SELECT s::text FROM pg_stats s WHERE schemaname = 'public'"))

    with Gallery(postgres, recognizer) as gallery:
        for who, photo in (("Grace", HOPPER), ("Eileen", COLLINS), ("Samuel", STRANGER)):
            gallery.enroll(who, photo, external_id=f"{who}-id", data={"of": who})
        embeddings = [row[0].hex() for row in execute(postgres, "SELECT embedding FROM faces ORDER BY id")]
        execute(postgres, "ANALYZE")
        assert all(word in sampled() for word in ("Grace", "Samuel-id", embeddings[0]))
        gallery.forget("Grace")
        assert ("Grace" in sampled(), embeddings[0] in sampled(), "Eileen" in sampled()) == (False, False, True)
        gallery.correct.merge_people("Samuel", "Eileen")
        gallery.forget("Samuel")
        assert [word for word in ("Eileen", "Samuel", *embeddings) if word in sampled()] == []
        gallery.enroll("Grace", HOPPER), gallery.rename("Grace", "Back")
        assert gallery.identify(HOPPER)[0].person == "Back"


def test_nobody_waits_for_an_erasure_while_the_index_is_built(postgres, recognizer, monkeypatch):
    monkeypatch.setattr(pgvector, "INDEXED_FROM", 1)
    building = "SELECT count(*) FROM pg_stat_progress_create_index WHERE datname = current_database()"
    with Gallery(postgres, recognizer) as gallery, ThreadPoolExecutor() as pool, psycopg.connect(postgres) as slow:
        gallery.enroll("Grace", HOPPER), gallery.enroll("Eileen", COLLINS)
        slow.execute("LOCK faces IN ROW EXCLUSIVE MODE")  # the build waits for this transaction
        built = pool.submit(pgvector.build_index, gallery.parts.database)
        while execute(postgres, building) != [(1,)]:
            assert not built.done()
        assert "when its present upkeep ends" in gallery.forget("Grace").remains[-1].why
        gallery.rename("Eileen", "Collins")
        assert not built.done()
        slow.rollback(), built.result()
        assert not gallery.finish_erasing()


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_in_utf8_gets_one_line(postgres, cli, encoding):
    other = f"{urlsplit(postgres).path[1:]}_other"
    execute(postgres, f"CREATE DATABASE {other} ENCODING {encoding} LOCALE 'C' TEMPLATE template0")
    ran = cli("enroll", f"{postgres}_other", "Zoë", HOPPER)
    execute(postgres, f"DROP DATABASE {other}")
    assert ran.refused(encoding, "UTF8")


def test_more_people_than_fit_in_memory_are_given_groups_without_comparing_every_pair(postgres):
    database = Database(f"{postgres}?options=-cwork_mem%3D64kB%20-cstatement_timeout%3D20s", create_for=SFACE)
    with database.writing() as connection:
        connection.exec_driver_sql("INSERT INTO people (name, revision) SELECT n, 0 FROM generate_series(1, 70000) n")
        give_everyone_a_group(connection)
        connection.exec_driver_sql("DELETE FROM groups WHERE id = 7; ANALYZE people, groups")
        give_everyone_a_group(connection)
        assert len(owners(connection)) == 70_000
    database.close()
