import os
import pickle
import re
import shutil
from functools import partial
from pathlib import Path

import layouts
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import page, saved

from lineament import LineamentError
from lineament.datasets.protocols import PROTOCOLS, read_benchmark
from lineament.datasets.records import Sample
from lineament.evaluation.embedding import SampleEmbedder, Settings
from lineament.pipeline.embedding import Pipeline

LAYOUTS = [
    ("lfw", layouts.lfw),
    ("calfw", partial(layouts.cross, "CALFW")),
    ("cplfw", partial(layouts.cross, "CPLFW")),
    ("cfp-ff", layouts.cfp),
    ("cfp-fp", layouts.cfp),
    ("agedb-30", layouts.agedb),
    ("agedb-30", layouts.flat),
    ("pairs", partial(layouts.flat, label_first=True)),
    ("bin", layouts.pack),
    ("bin", partial(layouts.pack, protocol=2, as_arrays=True)),
    ("bin", partial(layouts.pack, protocol=5, as_arrays=True)),
    ("ytf", layouts.ytf),
    ("ijb-a", layouts.ijb_a),
    ("ijb-b", partial(layouts.ijb_official, "ijbb")),
    ("ijb-c", partial(layouts.ijb_official, "ijbc")),
    ("ijb-b", partial(layouts.ijb_insightface, "ijbb")),
    ("ijb-c", partial(layouts.ijb_insightface, "ijbc")),
    ("folder", layouts.folder),
]


def rewrite(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new, 1))


@pytest.mark.parametrize(("protocol", "build"), LAYOUTS)
def test_every_layout_runs_end_to_end(cli, protocol, build):
    result = cli("eval", protocol, build(), "--json").json
    assert (result["protocol"], result["model"], result["faces_missed"]) == (protocol, "sface", 0)
    assert (result["auc"], result["eer"]) == (1, 0)
    if protocol.startswith("ijb") or protocol == "folder":
        assert result["rank"]["1"] == 1
    else:
        assert (result["accuracy"], result["pairs"]) == (1, 20)


@pytest.mark.parametrize("protocol", ["ytf", "ijb-a"])
def test_a_listed_box_picks_the_face(cli, protocol, recognizer):
    benchmark = read_benchmark(protocol, Path(dict(LAYOUTS)[protocol]()))
    ((_, embedding),) = SampleEmbedder(recognizer.engine.pipeline, Settings()).each(benchmark.samples[:1])
    assert embedding @ recognizer.faces(layouts.photo("Ada", 1))[0].embedding > 0.9


def test_eval_embeds_as_embed_does_unless_asked_to_mirror(recognizer, tmp_path):
    path = str(saved(layouts.photo("Bo", 1), tmp_path / "a.jpg"))
    plain, mirrored = (
        next(SampleEmbedder(recognizer.engine.pipeline, Settings(mirror=mirror)).each([Sample(path)]))[1]
        for mirror in (False, True)
    )
    assert np.array_equal(plain, recognizer.faces(path)[0].embedding)
    assert 0.9 < plain @ mirrored < 0.999


def test_a_pair_with_no_face_counts_as_different(cli):
    layouts.lfw()
    saved(page((250, 250)), "set/lfw/Bo/Bo_0002.jpg")
    result = cli("eval", "lfw", "set", "--json").json
    assert (result["pairs"], result["faces_missed"], result["accuracy"]) == (20, 1, pytest.approx(17 / 20))


def test_the_cache_follows_content_and_settings(cli, monkeypatch):
    layouts.lfw()
    embedded, embed = [], Pipeline.embed
    monkeypatch.setattr(Pipeline, "embed", lambda self, crops: embedded.append(1) or embed(self, crops))

    def work(*flags):
        embedded.clear()
        assert cli("eval", "lfw", "set", "--cache", "kept", *flags).code == 0
        return len(embedded)

    assert [work(), work(), work("--degrade", "small-28"), work("--degrade", "small-28", "--seed", 1)] == [6, 0, 6, 6]
    saved(layouts.photo("Bo", 3), "set/lfw/Bo/Bo_0002.jpg")
    assert work() == 1


def test_degrading_lowers_the_figures(cli):
    """Over several seeds, since six pairs of unrecognisable faces can fall in the right order by chance."""
    degraded = "eval", "lfw", layouts.lfw(), "--degrade", "small-8", "--probes-only", "--json"
    assert np.mean([cli(*degraded, "--seed", seed).json["auc"] for seed in range(4)]) < 0.95
    assert cli("eval", "lfw", "set", "--degrade", "tiny").refused("tiny", "small-N")


def test_the_report_is_self_contained_and_keeps_names_as_text(cli):
    layouts.folder()
    os.rename("set/Ada", 'set/<img src=x onerror="a">')
    assert cli("eval", "folder", "set", "--report", "r.html").code == 0
    html = Path("r.html").read_text()
    assert {"ROC", "DET", "CMC", "Scores"} <= set(re.findall(r'alt="(\w+)"', html))
    assert set(re.findall(r'src="(.{11})', html)) == {"data:image/"}
    assert "<img src=x" not in html


def test_the_report_sets_published_figures_beside_ours(cli):
    cli("eval", "lfw", layouts.lfw(), "--report", "r.html")
    assert re.search(r"Accuracy.{0,30}100\.00.*?99\.6", Path("r.html").read_text())


def test_a_missing_photo_is_reported_with_its_line(cli):
    layouts.lfw()
    os.remove("set/lfw/Bo/Bo_0001.jpg")
    assert cli("eval", "lfw", "set").refused("pairs.txt, line 4", "Bo_0001.jpg")
    allowed = cli("eval", "lfw", "set", "--allow-missing", "--json")
    assert (allowed.json["pairs"], allowed.json["photos_unusable"], "line 4" in allowed.err) == (20, 1, True)


@pytest.mark.parametrize(
    ("protocol", "file", "old", "new", "line"),
    [
        ("lfw", "pairs.txt", "Bo\t1\t2", "Bo\tone\t2", 4),
        ("calfw", "pairs_CALFW.txt", "Bo_1.jpg 7", "Bo_1.jpg", 3),
        ("cfp-fp", "Protocol/Split/FP/01/same.txt", "1,", "99,", 1),
        ("ytf", "splits.txt", "Ada/2, 1", "Ada/2, yes", 2),
        ("ijb-a", "IJB-A_11_sets/split1/verify_comparisons_1.csv", "10,13", "10,77", 2),
        ("ijb-a", "IJB-A_11_sets/split1/verify_metadata_1.csv", "50.5", "left", 2),
    ],
)
def test_a_malformed_line_is_reported_with_its_number(cli, protocol, file, old, new, line):
    root = dict(LAYOUTS)[protocol]()
    rewrite(f"set/{file}", old, new)
    assert cli("eval", protocol, root).refused(f"{file}, line {line}:")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_wrong_root_shows_the_layout_expected(cli, protocol):
    os.makedirs("far/empty")
    assert cli("eval", protocol, "far/empty").refused("far/empty", "expect")


@given(
    ending=st.sampled_from(["\n", "\r\n", " \n\n"]),
    gap=st.sampled_from(["\t", " ", "  ", ",", " ; "]),
    bom=st.booleans(),
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path_factory, ending, gap, bom):
    root = tmp_path_factory.getbasetemp() / "lists"
    saved(page((1, 1)), root / "A/A_0001.jpg")
    lines = [["1", "1"], ["A", "1", "2"], ["A", "1", "B", "3"]]
    (root / "pairs.txt").write_bytes(("\ufeff" * bom + "".join(gap.join(line) + ending for line in lines)).encode())
    benchmark = read_benchmark("lfw", root)
    assert [Path(sample.photo).name for sample in benchmark.samples] == ["A_0001.jpg", "A_0002.jpg", "B_0003.jpg"]
    assert benchmark.pairs[0].same.tolist() == [True, False]


def test_a_flat_list_may_give_each_pairs_fold(tmp_path):
    saved(page((1, 1)), tmp_path / "a.jpg")
    (path := tmp_path / "list.csv").write_text(
        text := "a,b,same,fold\na.jpg,b.jpg,1,7\na.jpg,c.jpg,0,1\nb.jpg,c.jpg,0,7\n"
    )
    (pairs,) = read_benchmark("pairs", path).pairs
    assert (pairs.same.tolist(), pairs.folds.tolist()) == ([True, False, False], [1, 0, 1])
    path.write_text(f"{text}a.jpg,d.jpg,1\n")
    with pytest.raises(LineamentError, match="line 5: expected a fold"):
        read_benchmark("pairs", path)


@pytest.mark.parametrize("top", ["", "a,b,label\n", "Pairs, v1.2\n\nFirst;Second;Same\n"])
def test_a_flat_list_may_have_a_title_and_a_header_but_no_broken_first_pair(tmp_path, top):
    saved(page((1, 1)), tmp_path / "a.jpg")
    (path := tmp_path / "list.csv").write_text(f"{top}a.jpg,b.jpg,1.0\na.jpg,c.jpg,0\n")
    assert read_benchmark("pairs", path).pairs[0].same.tolist() == [True, False]
    path.write_text(f"{top}a.jpg,b.jpg\na.jpg,c.jpg,0\n")
    with pytest.raises(LineamentError, match=f"line {len(top.splitlines()) + 1}: expected"):
        read_benchmark("pairs", path)


def test_a_pack_that_names_other_code_is_refused_and_none_of_it_runs(cli):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    Path("trap.bin").write_bytes(pickle.dumps(([Trap(), b""], [True])))
    assert cli("eval", "bin", "trap.bin").refused("trap.bin", "mkdir", "refused")
    assert not os.path.exists("sprung")


@given(st.integers(0, 60), st.binary(max_size=3))
def test_a_damaged_pack_is_read_or_named(tmp_path_factory, position, junk):
    data, path = pickle.dumps(([b"a", b"b", b"c", b"d"], [True, False]), 3), tmp_path_factory.getbasetemp() / "x.bin"
    path.write_bytes(data[:position] + junk + data[position + 1 :])
    try:
        outcome = len(read_benchmark("bin", path).pairs[0].same) == 2
    except LineamentError as error:
        outcome = str(error).startswith(str(path))
    assert outcome


@pytest.mark.parametrize(
    ("protocol", "first_photo", "pairs"),
    [
        ("lfw", "lfw/Abel_Pacheco/Abel_Pacheco_0001.jpg", 6000),
        ("calfw", "images/Carl_Reiner_0001.jpg", 6000),
        ("cplfw", "images/Ingrid_Betancourt_1.jpg", 6000),
        ("ytf", "frame_images_DB/Sadie_Frost/1/1.1.jpg", 5000),
    ],
)
def test_the_real_lists_give_ten_balanced_folds(shared, tmp_path, protocol, first_photo, pairs):
    root = shutil.copytree(shared / "protocols" / protocol, tmp_path / "set", copy_function=shutil.copyfile)
    root.chmod(0o700)
    saved(page((1, 1)), root / first_photo)
    (split,) = read_benchmark(protocol, root).pairs
    for label in (split.same, ~split.same):
        assert np.unique(split.folds[label], return_counts=True)[1].tolist() == [pairs // 20] * 10


def test_the_real_ijb_a_lists(shared):
    benchmark = read_benchmark("ijb-a", shared / "protocols/ijba")
    (pairs,), (search,) = benchmark.pairs, benchmark.searches
    split = shared / "protocols/ijba/IJB-A_11_sets/split1"
    subjects = dict(line.split(",")[:2] for line in (split / "verify_metadata_1.csv").read_text().splitlines())
    listed = (line.split(",") for line in (split / "verify_comparisons_1.csv").read_text().split())
    assert pairs.same.tolist() == [subjects[left] == subjects[right] for left, right in listed]
    assert len(search.gallery) == 112
    assert 0 < (search.mates < 0).mean() < 0.5


def test_a_real_insightface_pack_whose_pairs_are_all_genuine(cli, shared):
    ran = cli("eval", "bin", shared / "protocols/insightface/small_lfw.bin", "--json", "--report", "out.html")
    assert (ran.json["pairs"], ran.json["auc"]) == (10, None)
    assert ran.json["accuracy"] >= 0.9  # the lowest score falls under the threshold that the other folds choose
    assert "one label" in ran.err
    assert Path("out.html").read_text().count("<figure>") == 8


def test_calfw_is_scored_on_its_originals_and_aligned_copies_are_named(cli):
    root, originals = Path(layouts.cross("CALFW")), Path("set/images&landmarks/images&landmarks/images")
    shutil.copytree(root / "images", root / "aligned images")
    originals.parent.mkdir(parents=True)
    (root / "images").rename(originals)
    for start in (root, "."):
        ran = cli("eval", "calfw", start, "--json")
        assert (Path(ran.json["photo_folder"]), ran.err) == (originals, "")
    shutil.rmtree(originals)
    ran = cli("eval", "calfw", root)
    assert "aligned images: found no originals" in ran.err
    assert "aligned images" in ran.out
