import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from scenes import COLLINS, HOPPER, retaken, saved

from lineament import Gallery
from lineament.faces.align import ALIGNMENTS
from lineament.media.photos import Photo
from lineament.storage.records import png_of


def change(statement, *values):
    with closing(sqlite3.connect("people.db")) as connection, connection:
        connection.execute(statement, values)


def test_a_copy_for_another_model_is_as_good_as_a_new_gallery_and_needs_no_photo(cli, gallery):
    gallery.enroll("Grace", saved(retaken(HOPPER), "gone.png"), description="glasses", new=True)
    os.unlink("gone.png")
    before = Path("people.db").read_bytes()
    assert cli("reembed", "people.db", "--model", "afrn", "-o", "new.db", "--json").json["faces"] == 3
    assert Path("people.db").read_bytes() == before
    assert (sorted(os.listdir()), os.stat("new.db").st_mode & 0o777) == (["new.db", "people.db"], 0o600)
    with Gallery("new.db") as moved:
        assert (moved.model, moved.people(), moved.faces()) == ("afrn", gallery.people(), gallery.faces())
        result = moved.verify("Eileen", COLLINS)
    assert (result.score, result.quality_b) == pytest.approx((1, result.quality_a), abs=0.002)


def test_a_crop_in_another_alignment_is_cut_again(cli, gallery, recognizer):
    wider = ALIGNMENTS["afrn-140"].cut(Photo(HOPPER), np.array(recognizer.faces(HOPPER)[0].landmarks))
    change("UPDATE crops SET alignment = 'afrn-140', png = ? WHERE face_id = 1", png_of(wider))
    assert cli("reembed", "people.db", "--model", "sface", "-o", "new.db").code == 0
    with Gallery("new.db", recognizer) as moved:
        assert moved.verify("Grace", HOPPER).score > 0.9


def test_what_cannot_be_finished_is_refused_and_leaves_nothing(cli, gallery):
    arguments = "reembed", "people.db", "--model", "sface", "-o"
    assert cli(*arguments, "people.db").refused("people.db", "already exists")
    assert cli(*arguments, "nowhere/new.db").refused("new.db", "cannot write")
    change("UPDATE crops SET png = substr(png, 1, 300) WHERE face_id = 2")
    assert cli(*arguments, "new.db").refused("people.db", "face 2")
    gallery.enroll("Grace", retaken(HOPPER), crops=False)
    assert cli(*arguments, "new.db").refused("people.db", "1 of its 3 faces", "--no-crops")
    assert os.listdir() == ["people.db"]
