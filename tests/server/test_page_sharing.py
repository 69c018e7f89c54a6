"""Albums and sheets: as jobs of the page, and opened from disk in a browser."""

import io
import threading
import time
import zipfile
from pathlib import Path

import pypdfium2
import pytest
from browsing import button, choose_files, pick, press, told
from playwright.sync_api import expect
from reading_albums import all_text
from scenes import face_in
from serving import served

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"


@pytest.fixture
def named(archive, tmp_path):
    archive.correct.name_group(face_in(archive, "a1.jpg").group, "Grace Hopper")
    archive.correct.life("Grace Hopper", born="1906", other_names=["Grâce Søren"])
    archive.correct.annotate(tmp_path / "photos/both.jpg", date="1984", caption="W" * 200)
    return archive


def finished(client, **request):
    job = client.post("/api/jobs/share", json=request).json()
    while job["state"] == "running":
        time.sleep(0.02)
        job = client.get(f"/api/jobs/{job['job_id']}").json()
    return job


def downloaded(page, act):
    with page.expect_download() as download:
        act()
    return Path(download.value.path()).read_bytes()


def test_the_page_writes_all_three_and_takes_the_answers(visit, named, browser, tmp_path):
    shared = tmp_path / "archive-shared"
    with visit(named, "collection") as page:
        press(page, "Do you know these people?…"), press(page, "Write it"), told(page, "Wrote the sheet")
        sent = downloaded(page, lambda: page.locator("#notice").get_by_role("button", name="Download").click())
        (tmp_path / "sent.html").write_bytes(sent)
        with browser.new_context(offline=True) as context:
            (relative := context.new_page()).goto((tmp_path / "sent.html").as_uri())
            relative.get_by_label("Your name").fill("=May")
            relative.get_by_label("Name", exact=True).fill('Eileen "Mom" Collins')
            table = downloaded(relative, lambda: relative.get_by_role("button", name="Save my answers").click())
        assert b'"\'=May"' in table
        press(page, "Import a catalogue…")
        choose_files(page, {"name": "answers.csv", "mimeType": "text/csv", "buffer": table})
        press(page, "Import"), told(page, "Suggested names for 3 faces")
        assert (face := face_in(named, "b1.jpg")).suggested == 'Eileen "Mom" Collins'
        assert face.reason == "answered for number 1 by =May"

        press(page, "A group photo with a key…"), page.get_by_role("radio", name="both.jpg").check()
        press(page, "Write it"), told(page, "Wrote the key")
        press(page, "A person's life…"), pick(page, "Grace")
        press(page, "Write it"), told(page, "Wrote the life")
        assert {"key-1.html", "life-1.html"} < {path.name for path in shared.iterdir()}

        press(page, "Make an album…"), press(page, "Leave someone out…"), pick(page, "Grace")
        press(page, "Write it"), told(page, "3 photos were left out")
        assert "Grace" not in all_text(shared / "album")
        press(page, "Make an album…")
        expect(button(page, "Remove Grace Hopper")).to_be_visible()


def test_a_download_is_refused_once_it_is_replaced_or_someone_is_forgotten(named):
    with served(named) as client:
        first, second = finished(client, kind="album", without=[1]), finished(client, kind="album")
        assert (first["result"]["photos"], second["result"]["photos"]) == (3, 6)
        assert client.get(f"/api/jobs/{first['job_id']}/file").status_code == 409
        archive = zipfile.ZipFile(io.BytesIO(client.get(link := f"/api/jobs/{second['job_id']}/file").content))
        assert {"album/index.html", "album/people/1.html"} < {*archive.namelist()}
        named.forget("Grace Hopper")
        assert "forgotten" in client.get(link).json()["error"]
        for wrong in ({"name": "../up"}, {"name": "."}, {"name": "a\n"}, {"kind": "key"}, {"kind": "life"}):
            assert client.post("/api/jobs/share", json={"kind": "album"} | wrong).status_code == 422


def test_a_cancelled_album_is_not_offered_again_with_its_old_choice(named):
    turn = threading.Event()
    with served(named) as client:
        named.jobs.start("other", lambda _: {"waited": turn.wait(20)})
        job_id = client.post("/api/jobs/share", json={"kind": "album"}).json()["job_id"]
        client.post(f"/api/jobs/{job_id}/cancel"), turn.set()
        assert finished(client, kind="album", without=[1])["state"] == "done"
        assert [(job.state, job.resumable) for job in named.jobs.all()][1] == ("cancelled", False)
        assert client.post(f"/api/jobs/{job_id}/resume").status_code == 409


def test_an_album_is_searched_from_disk_and_browsed_with_no_javascript(named, browser, tmp_path):
    named.correct.name_group(face_in(named, "b1.jpg").group, "Eileen Collins")
    named.share.album(album := tmp_path / "album")
    with browser.new_context(offline=True) as context:
        (page := context.new_page()).goto((album / "index.html").as_uri())
        page.get_by_role("searchbox").fill("soren grace"), page.keyboard.press("Enter")
        expect(page.locator(".people li:visible")).to_have_text(["Grace Hopper also Grâce Søren Born 1906 3 photos"])
        page.get_by_role("searchbox").fill("COLL")
        expect(page.locator(".people li:visible b")).to_have_text(["Eileen Collins"])
    with browser.new_context(offline=True, java_script_enabled=False) as context:
        (page := context.new_page()).goto((album / "index.html").as_uri())
        for name in ("Years", "1984", "1984 Grace", "Eileen Collins", "Grace Hopper 1 photo", "Next"):
            page.get_by_role("link", name=name).first.click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Undated")


def test_every_page_fits_and_passes_axe_and_each_sheet_prints_on_one_page(named, browser, tmp_path):
    if not AXE.exists():
        pytest.skip("needs axe-core: run `npm ci`")
    named.share.album(tmp_path / "album"), named.share.ask(tmp_path / "ask.html")
    named.share.key(tmp_path / "key.html", 1), named.share.life(tmp_path / "life.html", 1)
    sheets = ["key", "life", "ask", "album/photos/0/1", "album/people/1-sheet"]
    with browser.new_context(viewport={"width": 320, "height": 700}, color_scheme="dark", bypass_csp=True) as context:
        context.add_init_script(path=AXE)
        page = context.new_page()
        for name in (*sheets, *(f"album/{one}" for one in ("index", "people", "people/1", "years", "years/1984"))):
            page.goto((tmp_path / f"{name}.html").as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= 320, name
            assert page.evaluate("[...document.images].filter((one) => one.complete && !one.naturalWidth)") == []
            found = page.evaluate("async () => (await axe.run({preload: false})).violations")
            assert [(one["id"], one["nodes"][0]["html"][:200]) for one in found] == [], name
            if name in sheets:
                (printed,) = pypdfium2.PdfDocument(page.pdf(format="Letter"))
                assert "Grace Hopper" in printed.get_textpage().get_text_range()
