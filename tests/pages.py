"""The manual's pages, and the examples on them."""

import re

from places import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
# Their blocks belong together, so each is followed as a whole.
TUTORIALS = {page.stem: page for page in PAGES if page.parent.name == "tutorials"}
GUIDES = [page for page in PAGES if page not in TUTORIALS.values()]


def blocks(page, language):
    return re.findall(
        f"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
