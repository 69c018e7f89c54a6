"""Records as JSON."""

from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

BULKY = {"printed": False}
OPTIONAL = {"printed": "if present"}


@cache
def printed_fields(kind: type) -> dict[str, bool]:
    """The fields of a record that its JSON has, and whether each is there even when it is None."""
    return {item.name: item.metadata != OPTIONAL for item in fields(kind) if item.metadata != BULKY}


def to_json(record: object) -> Any:
    """A record as plain dicts and lists, without its arrays."""
    if is_dataclass(record):
        values = ((name, getattr(record, name), always) for name, always in printed_fields(record.__class__).items())
        return {name: to_json(value) for name, value, always in values if always or value is not None}
    if isinstance(record, tuple) and hasattr(record, "_asdict"):
        return {name: round(value, 3) for name, value in record._asdict().items()}
    if isinstance(record, tuple | list):
        return [to_json(item) for item in record]
    if isinstance(record, dict):
        return {key: to_json(value) for key, value in record.items()}
    return record
