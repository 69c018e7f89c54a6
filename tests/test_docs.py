import re
import runpy
from pathlib import Path

import pytest

pytestmark = pytest.mark.quick
ROOT = Path(__file__).parents[1]


def test_the_python_reference_is_what_the_source_gives():
    script = runpy.run_path(str(ROOT / "docs/write_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["reference"](), "run: python docs/write_reference.py"


def test_every_link_and_every_script_that_a_page_names_exists():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        text = page.read_text("utf-8")
        broken += [(page.name, name) for name in re.findall(r"benchmarks/\w+\.py", text) if not (ROOT / name).exists()]
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor and target.exists() else []
            anchors = ["", *(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)]
            broken += [(page.name, path, anchor)] * (not target.exists() or anchor not in anchors)
    assert broken == []
