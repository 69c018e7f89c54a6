"""How long each view of the page, and each answer, takes in Chromium with 100,000 generated faces, against 1,000.

usage: python benchmarks/page_scale.py WORK

The gallery changes before each view is opened, so that nothing is drawn from an earlier result. A view is timed until
it is drawn with its data, and an answer until the next question can be answered, with its pictures. WORK needs 3 GB.
"""

import shutil
import statistics
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from large_galleries import archive
from markdown_tables import print_table
from measuring import serving
from playwright.sync_api import Page, sync_playwright
from sizes import sized

SIZES, ROUNDS, ANSWERS, PAUSE = sized(((1000, 100_000), 5, 60, 700), ((100, 200), 1, 3, 0))
READY = ".question[data-ready=true]"
VIEWS = {
    "review": READY,
    "review/unnamed": ".piles li",
    "review/unnamed/1": ".faces li",
    "review/suggested": ".people li",
    "review/alone": ".faces li",
    "people": ".people li",
    "people/1": ".faces li",
    "photos": ".piles li",
    "photos/6": READY,
    "collection": ".halves",
    "history": ".steps li",
}
# By the browser's own clock, from an action until the first frame in which the page shows `selector` and is not busy.
TIMED = """async ([action, selector]) => {
  const frame = () => new Promise(requestAnimationFrame), start = performance.now();
  if (!action.startsWith("#")) document.querySelector(action).click();
  else if (location.hash !== action) await new Promise((then) => { onhashchange = then; location.hash = action; });
  do {
    await frame();
    if (performance.now() - start > 60000) throw new Error(`${action}: ${document.body.innerText}`);
  } while (!document.querySelector(`main[aria-busy=false] ${selector}`));
  return (performance.now() - start) / 1000;
}"""


@contextmanager
def opened(page: Page, gallery: Path) -> Iterator[str]:
    with serving(gallery) as port:
        page.goto(f"http://127.0.0.1:{port}/#/compare")
        page.wait_for_selector(".picker")
        yield f"http://127.0.0.1:{port}/api"


def opening(page: Page, api: str, view: str) -> float:
    page.evaluate(TIMED, ["#/compare", ".picker"])
    assert page.request.post(f"{api}/photos/7/annotate", data={"notes": str(uuid4())}).ok
    page.wait_for_timeout(PAUSE)
    seconds = page.evaluate(TIMED, [f"#/{view}", VIEWS[view]])
    page.wait_for_timeout(PAUSE)  # for its pictures
    return seconds


def answering(page: Page) -> float:
    """Take the first candidate if they are likely, and else give a new name."""
    page.wait_for_timeout(PAUSE)
    if not (is_likely := page.locator(".led button").count()):
        page.get_by_role("combobox").fill(f"New {uuid4()}")
        page.wait_for_selector(".known[aria-busy=false]")
    seconds = page.evaluate(TIMED, [".led button" if is_likely else ".known li:last-child", READY])
    assert "Confirmed" in page.locator("#notice").text_content()
    return seconds


def measured(page: Page, gallery: Path) -> dict[str, list[float]]:
    with opened(page, gallery) as api:
        times = {f"`#/{view}`": [opening(page, api, view) for _ in range(ROUNDS)] for view in VIEWS}
        times["The search for duplicates"] = [page.evaluate(TIMED, ["#/people/duplicates", ":is(.pairs, .empty)"])]
    with opened(page, gallery) as api:
        page.evaluate(TIMED, ["#/review", READY])
        times["An answer, just after opening"] = [answering(page) for _ in range(ANSWERS // 3)]
        assert page.request.get(f"{api}/faces/6", timeout=0).ok  # which waits for the first shortlists
        return times | {"An answer, later": [answering(page) for _ in range(ANSWERS)]}


def main(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    results = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for size in SIZES:
            archive(path := work / f"page-{size}.db", size)
            results.append(measured(page, path))
    small, large = ({name: statistics.median(times) for name, times in each.items()} for each in results)
    rows = (
        [name, f"{large[name]:.3f}", f"{max(times):.3f}", f"{large[name] / small[name]:.1f}x"]
        for name, times in results[-1].items()
    )
    print_table(["Seconds", "Median", "Worst", f"Against {SIZES[0]:,} faces"], rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
