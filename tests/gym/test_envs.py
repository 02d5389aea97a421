import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from hotlap import InputError
from hotlap.gym import SENSES


def follow_road(seen):
    angle, position, speed = (seen[..., SENSES[key]] for key in ("angle", "trackPos", "speedX"))
    return np.concatenate([6 * angle - 0.3 * position, speed < 0.2, 0 * speed], axis=-1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("start", ["grid", "random"])
def test_gymnasiums_checker_passes(engine, start):
    with gymnasium.make("Hotlap-v0", engine=engine, start=start, render_mode="rgb_array") as env:
        check_env(env.unwrapped)


def test_a_lap_earns_its_metres_and_ends_the_episode(engine):
    with gymnasium.make("Hotlap-v0", engine=engine, track="hotlap-oval") as env:
        (seen, _), total, terminated = env.reset(options={"station_m": -10}), 0, False
        while not terminated:
            seen, reward, terminated, truncated, info = env.step(follow_road(seen))
            total += reward
            assert not truncated
    assert info["laps"] == 1
    assert total == pytest.approx(1577 + 10, abs=1)


def test_the_picture_shows_the_car_on_the_road():
    env = gymnasium.make("Hotlap-v0", render_mode="rgb_array")
    env.reset()
    picture = env.render()
    red, green, _ = picture[290, 240]
    assert picture.shape == (360, 480, 3)
    assert red > 2 * int(green)


def test_the_vector_environment_equals_single_ones_across_resets():
    native, singles = (
        gymnasium.make_vec("Hotlap-v0", 11, vectorization_mode=mode)
        for mode in ("vector_entry_point", "sync")
    )
    np.testing.assert_array_equal(native.reset(seed=0)[0], singles.reset(seed=0)[0])
    actions = np.column_stack([np.linspace(-1, 1, 11), np.ones(11), np.zeros(11)])
    endings = 0
    for _ in range(500):
        ours, theirs = native.step(actions), singles.step(actions)
        for a, b in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_array_equal(a, b)
        endings += ours[2].sum()
    assert endings > 11


def test_vector_wrappers_work_and_a_seed_repeats():
    def returns():
        env = RecordEpisodeStatistics(gymnasium.make_vec("Hotlap-v0", 16, start="random"))
        env.reset(seed=3)
        for _ in range(400):
            env.step(np.tile([0.5, 1, 0], (16, 1)))
        return list(env.return_queue)

    assert returns() == returns() != []


@pytest.mark.parametrize("action", [[0, 1], [0, np.nan, 0], "left"])
def test_a_bad_action_is_refused(action):
    env = gymnasium.make("Hotlap-v0").unwrapped
    env.reset()
    with pytest.raises(InputError, match="three finite numbers"):
        env.step(action)
