"""Writing the kept results into the manual.

A page holds a table or a paragraph between `<!-- measured: NAME.PIECE -->` and `<!-- end -->`, and
a figure within a sentence as `<span data-figure="NAME.PIECE">`.
"""

import functools
import re

from pages import PAGES

from benchmarks.catalogue import load, read_result

BLOCK = re.compile(r"(<!-- measured: ([\w-]+)\.([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
FIGURE = re.compile(r'(<span data-figure="([\w-]+)\.([\w-]+)">).*?(</span>)')


def rewritten(text):
    """A page with the kept results in place of whatever it held."""
    result_of = functools.cache(read_result)

    def piece(name, part):
        return load(name).present(result_of(name)["data"])[part].strip()

    def block(found):
        start, name, part, end = found.groups()
        body = piece(name, part)
        if not body.startswith("```"):  # What a command printed is an example, and needs no source.
            body += (
                f"\n\n*Measured by `python -m benchmarks {name}` on {result_of(name)['machine']}.*"
            )
        return f"{start}\n{body}\n\n{end}"

    def figure(found):
        start, name, part, end = found.groups()
        return start + piece(name, part) + end

    return FIGURE.sub(figure, BLOCK.sub(block, text))


def write_pages():
    """Bring every page up to date, and return those that changed."""
    changed = []
    for page in PAGES:
        old = page.read_text("utf-8")
        if (new := rewritten(old)) != old:
            page.write_text(new, "utf-8")
            changed.append(page)
    return changed
