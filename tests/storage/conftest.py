import pytest

from lineament.models.cards import SFACE
from lineament.storage.database import Database


@pytest.fixture(params=["file", "memory"])
def database(request, tmp_path):
    """Every kind of database runs the contract. A new kind is one more parameter."""
    opened = Database({"file": tmp_path / "g.db", "memory": ":memory:"}[request.param], create_for=SFACE)
    yield opened
    opened.close()
