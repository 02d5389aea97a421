"""Any track as the parameters of one of TORCS's."""

from hotlap.torcs_files.params import Section
from hotlap.tracks.track import Roadside, Segment, Surface, Track

Values = dict[str, float | str]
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


def _roadside(side: str, roadside: Roadside, road: Surface, extra_m: float) -> Values:
    """TORCS's road has one width, so the rest of a wider one is a flat border of its surface."""
    return {
        f"{side} Border/width": roadside.border_width_m + extra_m,
        f"{side} Border/height": roadside.border_height_m,
        f"{side} Border/style": _STYLES[roadside.border_style],
        f"{side} Border/surface": (road if extra_m else roadside.border_surface).name,
        f"{side} Side/start width": roadside.verge_widths_m[0],
        f"{side} Side/end width": roadside.verge_widths_m[1],
        f"{side} Side/surface": roadside.verge_surface.name,
        f"{side} Barrier/surface": roadside.barrier_surface.name,
    }


def _segment(segment: Segment, width_m: float) -> Values:
    bend, extra_m = segment.curvature_per_m, (segment.width_m - width_m) / 2
    values: Values = {"type": "str", "lg": segment.length_m}
    if bend:
        turn = "lft" if bend > 0 else "rgt"
        values = {"type": turn, "radius": 1 / abs(bend), "arc": abs(bend) * segment.length_m}
    values |= {"surface": segment.surface.name, "profil": "linear"}
    heights_m = zip(segment.left_heights_m, segment.right_heights_m, strict=True)
    for end, (left_m, right_m) in zip(("start", "end"), heights_m, strict=True):
        inset_m = (left_m - right_m) * extra_m / segment.width_m
        values |= {f"z {end} left": left_m - inset_m, f"z {end} right": right_m + inset_m}
    for side, roadside in (("Left", segment.left), ("Right", segment.right)):
        values |= _roadside(side, roadside, segment.surface, extra_m)
    return values


def track_params(track: Track) -> Section:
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
            "Main Track/surface": first.surface.name,
        }
    )
    main, surfaces = root["Main Track"], {segment.surface for segment in track.segments}
    for side, roadside in (("Left", first.left), ("Right", first.right)):
        banking = "tangent" if roadside.follows_banking else "level"
        main.update({f"{side} Side/banking type": banking, f"{side} Barrier/height": 1.0})
    segments = main.ensure("Track Segments")
    for number, segment in enumerate(track.segments, 1):
        segments.add(Section(str(number))).update(_segment(segment, width_m))
        for each in (segment.left, segment.right):
            surfaces |= {each.border_surface, each.verge_surface, each.barrier_surface}
    for surface in sorted(surfaces, key=lambda surface: surface.name):
        root.ensure("Surfaces").add(Section(surface.name)).update(_surface(surface))
    return root
