"""All that is particular to a gallery in PostgreSQL. A gallery is the tables of one schema."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Engine, Table, create_engine, event, inspect, select

from lineament.errors import GalleryError, reason, require_extra
from lineament.storage.backends.addresses import without_passwords
from lineament.storage.tables import FORMAT_VERSION, metadata, settings

_WAIT_SECONDS, _CONNECT_SECONDS = 60, 10
_LOCK = "SELECT pg_advisory_xact_lock(1279872581, hashtext(current_schema()))"  # "LINE"
UPKEEP = "(1279872583, hashtext(current_schema()))"  # an advisory lock, held to vacuum or to build the index
# The stored embedding stays the truth. Its half-precision copy only picks the faces that are then scored exactly.
_FLOATS = """
CREATE FUNCTION lineament_floats(packed bytea, size integer) RETURNS real[] IMMUTABLE PARALLEL SAFE LANGUAGE sql AS $$
  SELECT CASE WHEN length(packed) = 4 * size THEN ARRAY(
    SELECT CASE WHEN exponent BETWEEN 100 AND 127 THEN (sign * fraction * 2::float8 ^ (exponent - 142))::real ELSE 0 END
    FROM (
      SELECT 1 - 2 * (get_byte(packed, at + 3) >> 7) AS sign,
        (get_byte(packed, at + 3) & 127) * 2 + (get_byte(packed, at + 2) >> 7) AS exponent,
        (get_byte(packed, at + 2) | 128) * 256 + get_byte(packed, at + 1) AS fraction
      FROM generate_series(0, 4 * size - 4, 4) AS at
    ) AS parts
  ) END
$$"""
# As in SQLite, each change to a person or their faces is counted. So are the named faces, and the people who have any.
_COUNT_FACES = """
CREATE FUNCTION lineament_{name}() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  WITH moved AS (SELECT person_id, sum(step) AS gain FROM ({rows}) AS each WHERE person_id IS NOT NULL GROUP BY 1),
  stamped AS (
    UPDATE people SET revision = (SELECT tick + 1 FROM clock), held = held + gain FROM moved WHERE id = person_id
    RETURNING gain, (held > 0)::int - (held > gain)::int AS shown
  )
  UPDATE clock SET tick = tick + 1, named_faces = named_faces + (SELECT sum(gain) FROM stamped),
    shown_people = shown_people + (SELECT sum(shown) FROM stamped) WHERE EXISTS (SELECT FROM stamped);
  RETURN NULL;
END $$;
CREATE TRIGGER {name} AFTER {event} ON faces REFERENCING {tables} EXECUTE FUNCTION lineament_{name}()"""
_COME, _GONE = "SELECT person_id, 1 AS step FROM come", "SELECT person_id, -1 AS step FROM gone"
_FACE_EVENTS = {
    "faces_added": ("INSERT", "NEW TABLE come", _COME),
    "faces_changed": ("UPDATE", "NEW TABLE come OLD TABLE gone", f"{_COME} UNION ALL {_GONE}"),
    "faces_deleted": ("DELETE", "OLD TABLE gone", _GONE),
}
_COUNT_PEOPLE = """
CREATE FUNCTION lineament_person() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'DELETE' THEN
    UPDATE clock SET tick = tick + 1, removals = removals + 1;
    RETURN OLD;
  ELSIF TG_OP = 'UPDATE' OR NEW.revision IS NULL THEN
    UPDATE clock SET tick = tick + 1 RETURNING tick INTO NEW.revision;
  END IF;
  RETURN NEW;
END $$"""
_WATCH_PEOPLE = """
CREATE TRIGGER person_changed BEFORE INSERT OR DELETE OR UPDATE OF name, description, external_id ON people
  FOR EACH ROW EXECUTE FUNCTION lineament_person()"""
_ADD_NEAR = """
ALTER TABLE faces ADD near halfvec({0}) GENERATED ALWAYS AS (lineament_floats(embedding, {0})::halfvec({0})) STORED"""
_COLUMNS = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(%s)"
_NEAR_SIZE = "SELECT atttypmod FROM pg_attribute WHERE attrelid = 'faces'::regclass AND attname = 'near'"
_SAMPLED = """
SELECT tablename FROM pg_stats JOIN pg_tables USING (schemaname, tablename)
WHERE schemaname = current_schema() AND pg_has_role(tableowner, 'USAGE') AND attname = ANY(%s) AND tablename = %s"""
_FIND_VECTOR = """
SELECT set_config('search_path', current_setting('search_path') || ', ' || extnamespace::regnamespace, false)
FROM pg_extension WHERE extname = 'vector' AND current_schema() IS NOT NULL"""


def open_engine(name: str, *, create: bool) -> Engine:
    """Make the engine. libpq reads the address, so its parameters, PGPASSWORD and ~/.pgpass all work."""
    shown, address = without_passwords(name), re.sub(r"^[^:]*", "postgresql", name)
    require_extra("postgres", "psycopg", f"{shown}: PostgreSQL", GalleryError)
    import psycopg

    try:  # the parser's own messages quote the address, and a misread password would be quoted as the host
        credentials, at, _ = address.removeprefix("postgresql://").partition("?password=")[0].rpartition("@")
        if at and re.search("[@/ ]", credentials.partition("?")[0] if "=" in credentials else credentials):
            raise psycopg.ProgrammingError
        given = {"connect_timeout": _CONNECT_SECONDS, "keepalives_idle": 30} | psycopg.conninfo.conninfo_to_dict(
            address
        )
    except (psycopg.Error, UnicodeError):
        raise GalleryError(f"{shown}: not a valid address; percent-encode any @, /, %, ? or space in it") from None
    options: dict[str, Any] = given | {"client_encoding": "UTF8"}

    def connect() -> Any:
        connection = psycopg.connect(**options)
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise GalleryError(f"{shown}: its encoding is {encoding}, and a gallery needs a database in UTF8")
        return connection

    engine = create_engine(
        "postgresql+psycopg://",
        creator=connect,
        pool_pre_ping=True,
        pool_use_lifo=True,
        pool_timeout=_WAIT_SECONDS,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _: object) -> None:
        connection.execute(f"SET lock_timeout = '{_WAIT_SECONDS}s'; SET jit = off; {_FIND_VECTOR}")
        connection.commit()

    return engine


def cause_of(error: BaseException) -> str:
    """Word a database's error, without the detail, which may quote a row."""
    told, state = (
        getattr(getattr(error, "diag", None), "message_primary", None) or reason(error),
        getattr(error, "sqlstate", ""),
    )
    if told.startswith(("connection failed", "connection timeout", "failed to resolve")):
        return f"cannot reach the database: {' '.join(told.rpartition('failed: ')[2].removeprefix('FATAL:').split())}"
    if '"vector"' in told:
        return f"it needs the extension pgvector, 0.8 or later: install it, and run CREATE EXTENSION vector ({told})"
    if (not state and type(error).__name__ == "OperationalError") or (state or "").startswith(("08", "57P")):
        return "the connection was lost; the gallery is as its last complete change left it"
    return f"another program has kept the gallery locked for {_WAIT_SECONDS} seconds" if state == "55P03" else told


def begin(connection: Connection, *, writing: bool) -> None:
    """Begin a transaction. A writer waits for its turn before it reads, so it sees all that the last one did."""
    level = "READ COMMITTED" if writing else "REPEATABLE READ READ ONLY"
    connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL {level}" + f"; {_LOCK}" * writing)


def is_blank(connection: Connection) -> bool:
    schema = connection.exec_driver_sql("SELECT current_schema()").scalar()
    return not schema or not metadata.tables.keys() & inspect(connection).get_table_names(schema)


def is_ours(connection: Connection) -> bool:
    return bool(connection.exec_driver_sql("SELECT to_regproc('lineament_floats')").scalar())


def version_of(connection: Connection) -> int:
    return int(connection.execute(select(settings.c.value).where(settings.c.key == "format")).scalar_one())


def create_tables(connection: Connection, dimensions: int) -> None:
    connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
    version = connection.exec_driver_sql("SELECT extversion FROM pg_extension WHERE extname = 'vector'").scalar_one()
    if [*map(int, version.split(".")[:2])] < [0, 8]:
        raise OSError(f'"vector" is at {version}')
    metadata.create_all(connection, checkfirst=False)
    counters = ", ".join(f"ADD {name} bigint NOT NULL DEFAULT 0" for name in ("named_faces", "shown_people"))
    for statement in (
        _FLOATS,
        _ADD_NEAR.format(dimensions),
        "ALTER TABLE people ADD held bigint NOT NULL DEFAULT 0",
        f"ALTER TABLE clock {counters}",
        "INSERT INTO clock (tick, writes, removals) VALUES (0, 0, 0)",
        _COUNT_PEOPLE,
        _WATCH_PEOPLE,
        *(
            _COUNT_FACES.format(name=name, event=on, tables=sides, rows=rows)
            for name, (on, sides, rows) in _FACE_EVENTS.items()
        ),
    ):
        connection.exec_driver_sql(statement)
    connection.execute(settings.insert(), {"key": "format", "value": str(FORMAT_VERSION)})


def stand_in(connection: Connection) -> None:
    version = version_of(connection)  # another process may have upgraded it
    if connection.info.get("stands_in_for", FORMAT_VERSION) == version:
        return
    connection.exec_driver_sql("COMMIT")  # a reader's transaction can make no table
    drop_stand_ins(connection)
    home = connection.exec_driver_sql("SELECT quote_ident(current_schema())").scalar_one()
    for table in metadata.sorted_tables:
        held = set(connection.exec_driver_sql(_COLUMNS, (f"{home}.{table.name}",)).scalars())
        lacking = [
            f'NULL::{one.type.compile(connection.dialect)} "{one.name}"' for one in table.c if one.name not in held
        ]
        source = f", * FROM {home}.{table.name}" if held else " WHERE false"
        if lacking:
            connection.exec_driver_sql(f"CREATE TEMP VIEW {table.name} AS SELECT {', '.join(lacking)}{source}")
    connection.exec_driver_sql("COMMIT")
    connection.info["stands_in_for"] = version
    begin(connection, writing=False)


def drop_stand_ins(connection: Connection) -> None:
    if connection.info.pop("stands_in_for", FORMAT_VERSION) != FORMAT_VERSION:
        connection.exec_driver_sql("DISCARD TEMP; COMMIT")


def begin_upgrade(connection: Connection) -> None:
    begin(connection, writing=True)


def mark_current(connection: Connection) -> None:
    connection.execute(settings.update().where(settings.c.key == "format"), {"value": str(FORMAT_VERSION)})


def clear_remains(connection: Connection) -> bool:
    """Take erased rows out of the indexes and the statistics. docs/scale.md says what that leaves."""
    connection.execution_options(isolation_level="AUTOCOMMIT")
    if not connection.exec_driver_sql(f"SELECT pg_try_advisory_lock{UPKEEP}").scalar():
        return False  # a vacuum would wait for it, and whoever holds the lock finishes the erasure afterwards
    try:
        connection.exec_driver_sql(f"VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF, ANALYZE) {_all_tables()}")
        for table in metadata.sorted_tables:
            _drop_statistics_if_empty(connection, table)
    finally:
        connection.exec_driver_sql(f"SELECT pg_advisory_unlock{UPKEEP}")
    return True


def _drop_statistics_if_empty(connection: Connection, table: Table) -> None:
    """ANALYZE keeps an empty table's old samples. Giving a column its own type again drops them."""
    kinds = {one.name: one.type.compile(connection.dialect) for one in table.c if one.type.python_type in (str, bytes)}
    if not connection.exec_driver_sql(_SAMPLED, ([*kinds], table.name)).first():
        return
    if connection.execute(select(table).limit(1)).first():
        return
    before, after = {
        "people": ("DROP TRIGGER person_changed ON people", _WATCH_PEOPLE),
        "faces": ("ALTER TABLE faces DROP near", _ADD_NEAR.format(connection.exec_driver_sql(_NEAR_SIZE).scalar())),
    }.get(table.name, ("", ""))
    retyping = ", ".join(f'ALTER "{name}" TYPE {kind}' for name, kind in kinds.items())
    connection.exec_driver_sql(f'{_LOCK}; {before}; ALTER TABLE "{table.name}" {retyping}; {after}')  # one transaction


def last_ids(connection: Connection) -> dict[str, int]:
    query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))"
    return {name: connection.exec_driver_sql(query, (name,)).scalar() or 0 for name in _numbered()}


def continue_ids(connection: Connection, last: dict[str, int]) -> None:
    for name in (name for name in _numbered() if last.get(name)):
        connection.exec_driver_sql("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", (name, last[name]))
    connection.exec_driver_sql(f"ANALYZE {_all_tables()}")


def load_rows(connection: Connection, table: Table, rows: Iterable[Sequence[object]]) -> None:
    """Load rows with COPY, which is one statement, and so fires each trigger once."""
    columns, driver = ", ".join(f'"{column.name}"' for column in table.c), connection.connection.driver_connection
    assert driver
    import psycopg

    try:
        with driver.cursor() as cursor, cursor.copy(f'COPY "{table.name}" ({columns}) FROM STDIN') as copy:
            for row in rows:
                copy.write_row(row)
    except psycopg.Error as error:
        raise OSError(cause_of(error)) from None


def _numbered() -> list[str]:
    return [name for name, table in metadata.tables.items() if "id" in table.c]


def _all_tables() -> str:
    return ", ".join(f'"{name}"' for name in metadata.tables)
