"""An error is data, and each front end words it for its own user."""

import ast
import pickle
import re
from pathlib import Path
from typing import get_args

import pytest
from PIL import Image
from scenes import COLLINS, HOPPER, couple, encoded, saved
from serving import served

import lineament
from lineament import Gallery, LineamentError, Recognizer
from lineament.cli.wording import for_the_terminal
from lineament.errors import Code, require_extra
from lineament.server.page_wording import for_the_page

pytestmark = pytest.mark.quick
SOURCE = Path(lineament.__file__).parent
FLAG = re.compile(r"(^|[\s(`])(--[a-z]|-o\b)|`lineament ")


def namesakes(gallery):
    gallery.rename("Eileen", "Grace")
    gallery.person("Grace")


def blocked_step(gallery):
    gallery.rename("Grace", "Ada")
    gallery.correct.undo(1)


def catalogue(text):
    def bring(gallery):
        gallery.scan(saved(couple(), "a.jpg"))
        Path("c.csv").write_text(text)
        gallery.catalogue("c.csv")

    return bring


FAULTS = {
    "photo_unreadable": lambda gallery: gallery.identify("absent.jpg"),
    "not_a_photo": lambda gallery: gallery.identify(b"no more than some words"),
    "photo_damaged": lambda gallery: gallery.identify(encoded(couple())[:5000]),
    "no_face": lambda gallery: gallery.enroll("Ada", Image.new("RGB", (200, 200))),
    "ambiguous_face": lambda gallery: gallery.enroll("Ada", couple()),
    "poor_face": lambda gallery: gallery.enroll("Ada", HOPPER, min_quality=1),
    "already_enrolled": lambda gallery: gallery.enroll("Ada", COLLINS),
    "bad_name": lambda gallery: gallery.rename("Grace", " "),
    "no_such_person": lambda gallery: gallery.person("Ada"),
    "no_such_record": lambda gallery: gallery.person(99),
    "no_such_gallery": lambda gallery: Gallery("absent.db", create=False),
    "namesakes": namesakes,
    "step_blocked": blocked_step,
    "faces_changed": lambda gallery: gallery.correct.accept([1]),
    "already_exists": lambda gallery: gallery.reembed(gallery.path, gallery.recognizer),
    "no_catalogue_header": catalogue("file name,subjects\na.jpg,x\n"),
    "ambiguous_names": catalogue('photo,people\na.jpg,"Ada, Mary"\n'),
    "ambiguous_date": catalogue("photo,people,date\na.jpg,,01/02/1950\n"),
    "invalid_arguments": lambda gallery: lineament.evaluate("lfw", ".", probes_only=True),
    "needs_export": lambda gallery: Recognizer("adaface-ir18"),
    "needs_descriptions": lambda gallery: Gallery("new.db", lineament.Config("cgfr")),
    "missing_extra": lambda gallery: require_extra("media", "no_such_library", "a video"),
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_has_its_code_survives_pickling_and_is_worded_for_each_user(gallery, cli, code):
    with pytest.raises(LineamentError) as raised:
        FAULTS[code](gallery)
    error = raised.value
    copy = pickle.loads(pickle.dumps(error))
    assert (error.code, copy.code, copy.fields, str(copy)) == (code, code, error.fields, str(error))
    assert not FLAG.search(str(error))
    assert not re.search(r"`(face|dates|output|separator|probes_only)`|create=True", for_the_terminal(error))
    assert not re.search(r"`|--|\bid:\d", for_the_page(error.code, error.fields))


def test_one_fault_in_python_in_the_terminal_in_the_api_and_on_the_page(gallery, cli):
    with pytest.raises(lineament.AmbiguousFaceError, match="set `face`") as raised:
        gallery.verify("Grace", path := saved(couple(), "two.jpg"))
    assert (raised.value.fields["faces"], raised.value.fields["photo"]) == (2, "two.jpg")
    assert cli("verify", path, HOPPER).refused("two.jpg", "--face largest")
    with served(gallery) as client:
        files = {"photo": ("two.jpg", Path(path).read_bytes())}
        api, page = (client.post("/api/find", files=files, headers=more) for more in ({}, {"x-lineament-page": "1"}))
        others = client.get("/api/nothing"), client.post("/api/find"), client.get("/api/people/99")
    assert (api.json()["code"], "`face`" in api.json()["error"]) == ("ambiguous_face", True)
    assert page.json()["error"] == "two.jpg shows several faces. Pick the one that you mean."
    assert [answer.json()["code"] for answer in others] == ["no_such_route", "invalid_request", "no_such_record"]


def texts_in(path):
    tree = ast.parse(path.read_text("utf-8"))
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str)]


def test_no_text_in_the_library_names_a_flag_and_every_code_is_raised():
    library = [path for path in SOURCE.rglob("*.py") if path.relative_to(SOURCE).parts[0] not in ("cli", "server")]
    texts = [text for path in library for text in texts_in(path)]
    assert [text for text in texts if FLAG.search(text)] == []
    assert [code for code in get_args(Code) if texts.count(code) < 2] == []
