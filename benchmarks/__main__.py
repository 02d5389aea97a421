"""Measure a table, and write it into the manual with its method and this machine."""

import argparse
import inspect
from pathlib import Path
from tempfile import TemporaryDirectory

from places import SHARED

from benchmarks import ROOT
from benchmarks.catalogue import GROUPS, NAMES, Place, load, plain, save_result
from benchmarks.manual import write_pages


def parser():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"a benchmark, or a group: {', '.join(GROUPS)}")
    add("--track", action="append", dest="tracks", help="measure on these, and only print")
    add("--car", help="measure in this car, and only print")
    add("--driver", help="measure this driver, and only print")
    add("--data", type=Path, default=SHARED / "data", help="the folder of other people's files")
    add("--keep", type=Path, help="leave the runs in this folder; a stopped study goes on from it")
    add("--write", action="store_true", help="measure nothing, and write the kept results again")
    return parser


def chosen_names(words):
    groups = {group: [n for n in NAMES if f".{group}." in NAMES[n]] for group in GROUPS}
    return [name for word in words for name in groups.get(word, [word])]


def run(name, options, changes):
    with TemporaryDirectory(prefix="hotlap-") as spare:
        scratch = (options.keep or Path(spare)).absolute()
        scratch.mkdir(parents=True, exist_ok=True)
        place = Place(scratch, options.data.absolute(), scratch if changes else ROOT / "docs")
        data = plain(load(name).measure(place, **changes))
    if not changes:
        save_result(name, data)
    print(next(iter(load(name).present(data).values())), end="\n\n", flush=True)


def main():
    options = parser().parse_args()
    names = chosen_names(options.names)
    changes = {key: getattr(options, key) for key in ("tracks", "car", "driver")}
    changes = {key: value for key, value in changes.items() if value}
    for name in names:
        if name not in NAMES:
            parser().error(f"there is no benchmark {name!r}; give no name for a list")
        if lacking := changes.keys() - inspect.signature(load(name).measure).parameters:
            parser().error(f"{name} has no choice of {' or '.join(lacking)}")
    if not (names or options.write):
        for name in NAMES:
            print(f"{name:18}{load(name).__doc__.splitlines()[0]}")
        return
    for name in names:
        run(name, options, changes)
    for page in write_pages() if not changes else ():
        print(f"Wrote {page.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
