"""Tables and figures as the manual writes them."""


def table(head, rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def paragraphs(*parts):
    return "\n\n".join(parts)


def number(value, digits=2):
    return "none" if value is None else f"{value:,.{digits}f}"


def ratio(top, bottom):
    return None if top is None or bottom is None else top / bottom


def span(values, digits=0):
    """The least to the most, or one figure if they look alike."""
    known = [value for value in values if value is not None]
    low, high = (number(pick(known, default=None), digits) for pick in (min, max))
    return low if low == high else f"{low} to {high}"


def listed(words):
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def names(words):
    return listed([f"`{word}`" for word in words])
