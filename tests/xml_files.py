"""Small TORCS files, written from dictionaries. A tuple is a number and its unit."""

from xml.sax.saxutils import quoteattr


def body(values):
    lines = []
    for name, value in values.items():
        if isinstance(value, dict):
            lines.append(f"<section name={quoteattr(name)}>\n{body(value)}</section>")
        elif isinstance(value, str):
            lines.append(f"<attstr name={quoteattr(name)} val={quoteattr(value)}/>")
        else:
            number, unit = value if isinstance(value, tuple) else (value, "")
            lines.append(f'<attnum name={quoteattr(name)} unit="{unit}" val="{number}"/>')
    return "".join(line + "\n" for line in lines)


def params(values, doctype="", extra=""):
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n{doctype}'
    return f'{head}<params name="test">\n{body(values)}{extra}</params>\n'


def oval(straight=(200, "m"), radius=(50, "m"), first=None, main=None, version=4, **sections):
    turn = {"type": "lft", "radius": radius, "arc": (180, "deg")}
    line = {"type": "str", "lg": straight}
    segments = {"a": line | (first or {}), "b": turn, "c": line, "d": turn}
    track = {"width": 12, "profil steps length": 4} | (main or {})
    track["Track Segments" if version >= 4 else "segments"] = segments
    return {"Header": {"version": version}, "Main Track": track} | sections


def write(path, values, **options):
    path.write_text(params(values, **options), encoding="utf-8")
    return path
