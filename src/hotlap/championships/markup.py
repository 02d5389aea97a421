"""Elements of a page. They are built as a tree, so whatever is given as text stays text."""

from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree.ElementTree import Element


def tag(name: str, /, *children: Element | str | None, **attributes: Any) -> Element:
    """In an attribute's name `_` stands for `-`, and `kind` is its class."""
    named = {"class" if k == "kind" else k.replace("_", "-"): v for k, v in attributes.items()}
    element = Element(name, {key: str(value) for key, value in named.items() if value is not None})
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + (child or "")
        else:
            element.text = (element.text or "") + (child or "")
    return element


def table(heads: Sequence[str], rows: Iterable[Sequence[Any]]) -> Element:
    """A head that begins with `<` is over a column of words. It scrolls if it is too wide."""
    kinds = ["words" if head.startswith("<") else None for head in heads]

    def line(name: str, cells: Sequence[Any]) -> Element:
        shown = (each if each is None or isinstance(each, Element) else str(each) for each in cells)
        return tag("tr", *(tag(name, x, kind=kind) for x, kind in zip(shown, kinds, strict=True)))

    head = tag("thead", line("th", [each.removeprefix("<") for each in heads]))
    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", head, body), kind="scrolls")
