"""Any track as the parameters of one of TORCS's."""

from collections import Counter

from hotlap.world.torcs_files.params import Section
from hotlap.world.tracks.track import Roadside, Segment, Surface, Track

Values = dict[str, float | str]
Names = dict[Surface, str]
_STYLES = {"flat": "plan", "kerb": "curb", "wall": "wall"}


def _surface(surface: Surface) -> Values:
    return {
        "friction": surface.friction,
        "rolling resistance": surface.rolling_resistance,
        "roughness": surface.roughness_m,
        "roughness wavelength": surface.roughness_wavelength_m,
        "dammage": surface.damage,
        "rebound": surface.rebound,
    }


def _roadside(side: str, roadside: Roadside, road: Surface, extra_m: float, names: Names) -> Values:
    """TORCS's road has one width, so the rest of a wider one is a flat border of its surface."""
    return {
        f"{side} Border/width": roadside.border_width_m + extra_m,
        f"{side} Border/height": roadside.border_height_m,
        f"{side} Border/style": _STYLES[roadside.border_style],
        f"{side} Border/surface": names[road if extra_m else roadside.border_surface],
        f"{side} Side/start width": roadside.verge_widths_m[0],
        f"{side} Side/end width": roadside.verge_widths_m[1],
        f"{side} Side/surface": names[roadside.verge_surface],
        f"{side} Barrier/surface": names[roadside.barrier_surface],
    }


def _segment(segment: Segment, width_m: float, names: Names) -> Values:
    bend, extra_m = segment.curvature_per_m, (segment.width_m - width_m) / 2
    values: Values = {"type": "str", "lg": segment.length_m}
    if bend:
        turn = "lft" if bend > 0 else "rgt"
        values = {"type": turn, "radius": 1 / abs(bend), "arc": abs(bend) * segment.length_m}
    values |= {"surface": names[segment.surface], "profil": "linear"}
    heights_m = zip(segment.left_heights_m, segment.right_heights_m, strict=True)
    for end, (left_m, right_m) in zip(("start", "end"), heights_m, strict=True):
        inset_m = (left_m - right_m) * extra_m / segment.width_m
        values |= {f"z {end} left": left_m - inset_m, f"z {end} right": right_m + inset_m}
    for side, roadside in (("Left", segment.left), ("Right", segment.right)):
        values |= _roadside(side, roadside, segment.surface, extra_m, names)
    return values


def _surface_names(track: Track) -> Names:
    """A program that alters some of a track's surfaces may leave two of them with one name."""
    names: Names = {}
    for segment in track.segments:
        sides = (segment.left, segment.right)
        beside = [(s.border_surface, s.verge_surface, s.barrier_surface) for s in sides]
        for surface in (segment.surface, *beside[0], *beside[1]):
            names.setdefault(surface, surface.name.lower())
    counts = Counter(names.values())
    return {
        surface: name if name and counts[name] == 1 else f"{name}-{number}"
        for number, (surface, name) in enumerate(names.items())
    }


def track_params(track: Track) -> Section:
    names = _surface_names(track)
    first, grid, width_m = track.segments[0], track.grid, track.width_m
    root = Section.from_flat(
        {
            "Header/name": track.title,
            "Header/category": "road",
            "Header/version": 4,
            "Starting Grid/rows": grid.rows,
            "Starting Grid/distance to start": grid.to_line_m,
            "Starting Grid/distance between columns": grid.column_gap_m,
            "Starting Grid/offset within a column": grid.stagger_m,
            "Starting Grid/pole position side": "left" if grid.pole_on_left else "right",
            "Main Track/width": width_m,
            "Main Track/surface": names[first.surface],
        }
    )
    main = root["Main Track"]
    for side, roadside in (("Left", first.left), ("Right", first.right)):
        banking = "tangent" if roadside.follows_banking else "level"
        main.update({f"{side} Side/banking type": banking, f"{side} Barrier/height": 1.0})
    segments = main.ensure("Track Segments")
    for number, segment in enumerate(track.segments, 1):
        segments.add(Section(str(number))).update(_segment(segment, width_m, names))
    for surface in sorted(names, key=names.__getitem__):
        root.ensure("Surfaces").add(Section(names[surface])).update(_surface(surface))
    return root
