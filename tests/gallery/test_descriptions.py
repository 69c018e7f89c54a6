"""`identify --describe`, `search` and the shipped `cgfr`. The descriptions are model-written."""

import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import COLLINS, HOPPER, STRANGER, couple, head, in_new_process, retaken, saved

from lineament import Gallery, LineamentError, ModelError, Recognizer, ResearchOnlyWarning
from lineament.datasets.wording.lexicon import Lexicon, spellings
from lineament.datasets.wording.traits import TRAITS
from lineament.datasets.wording.writer import Writer, senses_of
from lineament.matching.descriptions import read_marks
from lineament.models import files
from lineament.models.cards import RESEARCH_FOLDER
from lineament.models.describer import Describer
from lineament.models.describer_card import describer_card

pytestmark = pytest.mark.filterwarnings("ignore::lineament.ResearchOnlyWarning")

GRACE, EILEEN, MAN = "an old lady in glasses and a hat", "smiling woman, fair hair, no glasses", "young man, black hair"
LEXICONS = {unseen: Lexicon(unseen=unseen) for unseen in (False, True)}
SENSES = [*TRAITS, *(f"-{trait}" for trait in TRAITS)]


@pytest.fixture(scope="module")
def read(text_model):
    describer = Describer(threads=1)

    def senses(text):
        reading = read_marks(text, *describer.marks([text])[0])
        return {sense for sense, said in zip(SENSES, reading.senses, strict=True) if said}, reading

    return senses


@pytest.fixture(scope="module")
def three(tmp_path_factory, recognizer, text_model):
    with Gallery(tmp_path_factory.mktemp("three") / "three.db", recognizer) as opened:
        for name, photo in (("Grace", HOPPER), ("Eileen", COLLINS), ("Cameraman", STRANGER)):
            opened.enroll(name, head(photo))
        yield opened


@pytest.fixture(scope="module")
def cgfr(models, text_model):
    return Recognizer("cgfr")


def tiny(recognizer, photo, side):
    crop = recognizer.faces(retaken(photo))[0].crop
    return Image.fromarray(crop).resize((side, side), Image.Resampling.BOX)


@pytest.mark.parametrize(
    ("text", "senses"),
    [
        ("older man, grey hair, glasses", "male -young grey_hair glasses"),
        ("OLDER GENTLEMAN; GRAY HAIR; SPECTACLES", "male -young grey_hair glasses"),
        ("no beard", "-beard"),
        ("She isn't wearing glasses but has a fringe.", "-male -glasses bangs"),
        ("a man without a hat, a tie or a mustache", "male -hat -tie -moustache"),
        ("wmoan, yung, blond hiar, earings", "-male young blond_hair earrings"),
        ("25-year-old with thin lips", "young -big_lips"),
        ("a woman in a grey coat, with brown eyes and a black dog", "-male"),
        ("tall, attractive, likes cricket, drives an old car", ""),
        ("asdf qwerty 12345 [SEP]", ""),
    ],
)
def test_wording_is_read_as_people_write_it(read, text, senses):
    assert read(text)[0] == set(senses.split())


def test_the_words_used_are_the_users_own_with_their_denials(read):
    assert read("Older man, tall, grey hair, no hat or beard")[1].words == (
        "Older man",
        "grey hair",
        "no hat",
        "no beard",
    )


@given(st.text(max_size=60))
def test_any_text_is_read_and_only_its_own_words_come_back(read, text):
    senses, reading = read(text)
    assert bool(senses) == bool(reading.words)
    assert all(words.removeprefix("no ") in text for words in reading.words)


@given(st.integers(0, 10**6), st.booleans())
def test_the_writer_states_only_what_is_true_and_knows_where(seed, unseen):
    random = Random(seed)
    traits = {trait: random.random() < 0.5 for trait in TRAITS} | {"elderly": False}
    senses = random.sample(sorted(senses_of(traits)), 5)
    written = Writer(LEXICONS[unseen], random).write(senses, senses_of(traits))
    assert written.stated.items() <= traits.items()
    assert {sense.removeprefix("-") for sense in senses} - {"male"} <= written.stated.keys()
    assert " ".join(written.text[start:end] for start, end, _ in written.spans).replace(
        " ", ""
    ) == written.text.replace(" ", "")


def test_the_shipped_reader_goes_with_this_wording_and_knows_nothing_of_attractiveness():
    card, lexicon = describer_card(), LEXICONS[False]
    assert (card.traits, list(card.spellings)) == (TRAITS, spellings())
    assert "attractive" in lexicon.lists["adjectives"]["none"]
    assert len(lexicon.phrases(kept_out=True) - lexicon.phrases(kept_out=False)) > 90


@pytest.mark.parametrize(("text", "person"), [(GRACE, "Grace"), (EILEEN, "Eileen"), (MAN, "Cameraman")])
def test_search_puts_the_person_described_first(three, text, person):
    candidates = three.search(text).candidates
    assert (candidates[0].person, len(candidates)) == (person, 3)
    assert [one.score for one in candidates] == sorted((one.score for one in candidates), reverse=True)
    assert three.search(text, top=1).candidates == candidates[:1]


def test_words_count_for_more_as_the_face_gets_poorer_and_never_name_anyone(three, recognizer):
    shifts = []
    for side in (112, 20, 9):
        probe = tiny(recognizer, HOPPER, side)
        (plain,), (worded,) = (three.identify(probe, aligned=True, describe=text) for text in (None, MAN))
        assert (worded.person, worded.threshold) == (plain.person, plain.threshold)
        by_face = {one.person: one.combined for one in plain.candidates}
        assert plain.candidates[0].moved is None
        before = [one.person for one in plain.candidates]
        assert [one.moved for one in worded.candidates] == [
            before.index(one.person) - n for n, one in enumerate(worded.candidates)
        ]
        assert sorted(worded.candidates, key=lambda one: -one.combined) == list(worded.candidates)
        shifts += [by_face["Grace"] - one.combined for one in worded.candidates if one.person == "Grace"]
    assert 0.002 < shifts[0] < shifts[1] / 1.2 < shifts[2] / 1.2**2
    assert (worded.person, worded.candidates[0].person) == (None, "Cameraman")


@pytest.mark.parametrize("text", ["", " ... ", "tall, likes cricket"])
def test_words_that_say_nothing_leave_the_order_and_say_so(three, recognizer, text):
    probe = tiny(recognizer, COLLINS, 12)
    (plain,), (worded,) = (three.identify(probe, aligned=True, describe=given) for given in (None, text))
    assert [(one.person, one.combined, one.moved) for one in worded.candidates] == [
        (one.person, one.combined, 0) for one in plain.candidates
    ]
    assert "says nothing" in worded.note
    assert three.search(text).candidates == ()


def test_a_long_description_is_cut_and_a_huge_one_refused(three):
    found = three.search(f"{GRACE}. " + "The print is faded. " * 100 + MAN)
    assert (found.candidates[0].person, "too long" in found.note) == ("Grace", True)
    with pytest.raises(LineamentError, match="10,000 characters"):
        three.search("man " * 2501)


def test_the_words_stored_with_a_person_find_them(gallery, text_model):
    def found(text):
        return [one.person for one in gallery.search(text).candidates]

    gallery.correct.describe("Eileen", "Red scarf, glasses; no pipe")
    ada = gallery.enroll("Ada", head(STRANGER), description="The lighthouse keeper of Skálar")[0]
    gallery.correct.not_a_face([ada.face_id])
    assert found("red scarf, glasses")[0] == "Eileen"
    assert [found(text) for text in ("the scarf", "pipe", "without a pipe", "the")] == [["Eileen"], [], ["Eileen"], []]
    keeper = gallery.search("Lighthouse keepers, skalar")
    assert [(one.person, one.face_id) for one in keeper.candidates] == [("Ada", None)]
    assert (keeper.words_used, keeper.note) == (("Lighthouse", "keepers", "skalar"), None)
    assert found("smiling lighthouse keeper")[0] == "Ada"


def test_a_stored_description_counts_and_a_changed_gallery_is_noticed(tmp_path, recognizer, text_model):
    with Gallery(tmp_path / "twins.db", recognizer) as twins:
        with pytest.warns(ResearchOnlyWarning, match="research only"):
            assert twins.search(GRACE).candidates == ()
        for take, (name, text) in enumerate({"Dark": "woman with black hair", "Grey": "woman, grey hair"}.items(), 1):
            twins.enroll(name, retaken(COLLINS, take), description=text, crops=False)
        probe = tiny(recognizer, COLLINS, 10)
        for text, person in (("black-haired", "Dark"), ("silver hair", "Grey")):
            assert twins.search(text).candidates[0].person == person
            (found,) = twins.identify(probe, aligned=True, describe=text)
            assert max(found.candidates, key=lambda one: one.combined - one.score).person == person
        twins.forget("Grey")
        assert [one.person for one in twins.search("silver hair").candidates] == ["Dark"]


def test_a_damaged_crop_is_named(gallery, tmp_path, text_model):
    with closing(sqlite3.connect(tmp_path / "people.db")) as connection, connection:
        connection.execute("UPDATE crops SET png = substr(png, 1, 300)")
    with pytest.raises(LineamentError, match=r"people\.db: damaged"):
        gallery.search(GRACE)


def test_the_commands_take_text_and_tables(cli, gallery, recognizer, text_model):
    saved(tiny(recognizer, HOPPER, 9), "tables/small.png")
    Path("tables/probes.csv").write_text(f"Photo;Description\nsmall.png;{GRACE}\nsmall.png;{EILEEN}\nsmall.png;\n")
    ran = cli("identify", "people.db", "--csv", "tables/probes.csv", "--aligned", "--json")
    first, second, third = ran.lines
    assert [line["candidates"][0]["person"] for line in (first, second)] == ["Grace", "Eileen"]
    assert ("moved" in first["candidates"][0], "moved" in third["candidates"][0]) == (True, False)
    assert (ran.err.count("research only"), "no description in 1 row" in ran.err) == (1, True)

    ran = cli("identify", "people.db", saved(couple(), "couple.png"), "--describe", GRACE)
    assert ("old lady, glasses" in ran.out, "--face N" in ran.err) == (True, True)

    Path("typed.csv").write_text(f'description\n{EILEEN}\n\n""\n"{GRACE}"\nzzz\n')
    lines = cli("search", "people.db", "--csv", "typed.csv", "--top", 1, "--json").lines
    assert [line["description"] for line in lines] == [EILEEN, "", GRACE, "zzz"]
    assert [[one["person"] for one in line["candidates"]] for line in lines] == [["Eileen"], [], ["Grace"], []]


def test_bad_requests_are_refused_in_one_line(cli, gallery):
    Path("long.csv").write_text("photo,description\na.png," + "x" * 10_001)
    assert cli("search", "people.db").refused("TEXT", "--csv")
    assert cli("search", "nobody.db", GRACE).refused("nobody.db", "no such gallery")
    assert cli("search", "people.db", "--csv", "long.csv").refused("long.csv, line 2", "10,000")
    assert cli("identify", "people.db", HOPPER, "--describe", "x" * 10_001).refused("10,000")
    assert cli("identify", "people.db", HOPPER, "--csv", "long.csv").refused("one of")
    assert cli("identify", "people.db", HOPPER, "--model", "cgfr").refused("cgfr", "identify --describe")
    assert cli("enroll", "new.db", "Grace", HOPPER, "--model", "cgfr").refused("cgfr", "verify")
    assert cli("verify", HOPPER, HOPPER, "--describe-a", GRACE, "--describe-b", GRACE).refused("sface", "cgfr")
    assert cli("enroll", "afrn.db", "Grace", HOPPER, "--model", "afrn").code == 0
    assert cli("search", "afrn.db", GRACE).refused("afrn.db", "sface")


def test_without_the_text_model_the_message_says_how_to_supply_it_and_faces_still_work(cli, gallery, monkeypatch):
    def unreachable(file):
        raise OSError("no network")

    monkeypatch.setattr(files, "_in_hub_cache", lambda file: None)
    monkeypatch.setattr(files, "_download", unreachable)
    for arguments in (("search", "people.db", GRACE), ("identify", "people.db", HOPPER, "--describe", GRACE)):
        assert cli(*arguments).refused("all-MiniLM-L6-v2.onnx", "LINEAMENT_MODELS", "--model minilm")
    assert cli("identify", "people.db", HOPPER, "--json").json["person"] == "Grace"


def test_cgfr_matches_one_person_and_not_strangers_who_share_a_description(cgfr):
    same = cgfr.verify(HOPPER, retaken(HOPPER), describe_a=GRACE, describe_b="elderly woman, spectacles, a cap")
    assert (same.match, same.calibrated, same.descriptions_used, same.model) == (True, True, True, "cgfr")
    assert "descriptions affected this verdict" in same.meaning
    assert cgfr.verify(HOPPER, retaken(HOPPER), describe_a=GRACE, describe_b=MAN).score < same.score
    assert not cgfr.verify(HOPPER, COLLINS, describe_a=GRACE, describe_b=GRACE).match
    assert "too long" in cgfr.verify(HOPPER, COLLINS, describe_a=GRACE * 30, describe_b=GRACE).note


def test_cgfr_needs_both_descriptions_and_serves_nothing_else(cgfr, tmp_path):
    for text in (None, " "):
        with pytest.raises(LineamentError, match="`describe_b`"):
            cgfr.verify(HOPPER, HOPPER, describe_a=GRACE, describe_b=text)
    with pytest.raises(LineamentError, match="regions"):
        cgfr.verify(HOPPER, HOPPER, describe_a=GRACE, describe_b=GRACE, explain=True)
    for use in (lambda: cgfr.faces(HOPPER), lambda: Gallery(tmp_path / "new.db", cgfr)):
        with pytest.raises(ModelError, match="needs a description"):
            use()
    assert not (tmp_path / "new.db").exists()


@pytest.mark.parametrize("name", ["cgfr", "describer"])
def test_our_weights_stay_small(name):
    assert sum(path.stat().st_size for path in (RESEARCH_FOLDER / name).iterdir()) < 4_000_000


def test_cgfr_runs_with_no_pytorch_and_says_that_it_is_for_research(text_model):
    words = "--describe-a", GRACE, "--describe-b", GRACE
    ran = in_new_process(
        "verify", HOPPER, HOPPER, "--model", "cgfr", *words, prelude="import sys; sys.modules['torch'] = None"
    )
    assert (ran.returncode, "affected this verdict" in ran.stdout) == (0, True)
    (line,) = ran.stderr.splitlines()
    assert "research only" in line
