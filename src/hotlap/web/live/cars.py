"""What a page needs to draw a track and the cars on it."""

from hotlap.engines.engine import Engine
from hotlap.rollout.replay import road_of
from hotlap.rollout.scenario import Scenario
from hotlap.web.live.game import Message

_OF_ENGINE = "x_m", "y_m", "yaw_rad", "throttle", "brake", "steer"
_OBSERVED = "speed_x_m_s", "gear", "laps", "last_lap_s", "position"


def track_scene(scenario: Scenario) -> Message:
    assert scenario.track
    return {"road": road_of(scenario.track).model_dump(), "track": scenario.track.title}


def car_views(engine: Engine) -> list[Message]:
    """Of one race."""
    engine.sense()
    seen = engine.observed
    columns = {name: engine[name] for name in _OF_ENGINE}
    columns |= {name: seen[name] for name in _OBSERVED}
    columns["lap_time_s"] = seen["time_s"] - seen["lap_start_s"]
    rows = zip(
        *(values.astype(float).round(3).tolist() for values in columns.values()), strict=True
    )
    return [dict(zip(columns, row, strict=True)) for row in rows]
