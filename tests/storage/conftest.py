import pytest

from lineament.models.cards import SFACE
from lineament.storage.database import Database


@pytest.fixture(params=["file", "memory", "postgres"])
def database(request, tmp_path):
    """Every kind of database runs the contract. A new kind is one more parameter."""
    local = {"file": tmp_path / "g.db", "memory": ":memory:"}
    opened = Database(local.get(request.param) or request.getfixturevalue(request.param), create_for=SFACE)
    yield opened
    opened.close()
