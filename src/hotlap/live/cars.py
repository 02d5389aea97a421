"""What a page needs to draw a track and the cars on it."""

from hotlap.driving.replay import road_of
from hotlap.driving.venue import Venue
from hotlap.engines.engine import Engine
from hotlap.live.game import Message

_OF_BLOCKS = "x_m", "y_m", "yaw_rad", "throttle", "brake", "steer"
_OF_FRAMES = "speed_x_m_s", "gear", "laps", "last_lap_s", "position"


def venue_scene(venue: Venue) -> Message:
    assert venue.track
    return {"road": road_of(venue.track).model_dump(), "track": venue.track.title}


def car_views(engine: Engine) -> list[Message]:
    """Of one race."""
    engine.sense()
    frames = engine.frames
    columns = {name: engine.blocks[name][:, 0] for name in _OF_BLOCKS}
    columns |= {name: frames[name] for name in _OF_FRAMES}
    columns["lap_time_s"] = frames["time_s"] - frames["lap_start_s"]
    rows = zip(
        *(values.astype(float).round(3).tolist() for values in columns.values()), strict=True
    )
    return [dict(zip(columns, row, strict=True)) for row in rows]
