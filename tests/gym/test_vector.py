import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

from hotlap import InputError
from hotlap.gym import SENSES

TRACKS = ["hotlap-oval", "hotlap-hills", "hotlap-fast"]


def swerving(count):
    return np.column_stack([np.linspace(-1, 1, count), np.ones(count), np.zeros(count)])


def assert_same(ours, theirs):
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = ([each[key] for key in ours] for each in (ours, theirs))
    if isinstance(ours, list | tuple) or getattr(ours, "dtype", None) == np.dtype(object):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(ours, theirs)


@settings(max_examples=12)
@given(
    mode=st.sampled_from(AutoresetMode),
    workers=st.integers(1, 3),
    seed=st.integers(0, 2**40) | st.lists(st.integers(0, 99), min_size=5, max_size=5),
    shared=st.fixed_dictionaries(
        {
            "start": st.sampled_from(["grid", "random"]),
            "noisy": st.booleans(),
            "opponents": st.sampled_from([None, ["brisk", "mix"]]),
            "max_episode_steps": st.sampled_from([None, 35]),
            "ticks_per_step": st.just(4),
        }
    ),
)
def test_it_equals_gymnasiums_own_vector_of_single_ones(mode, workers, seed, shared):
    ours = gymnasium.make_vec("Hotlap-v0", 5, autoreset_mode=mode, workers=workers, **shared)
    theirs = gymnasium.make_vec("Hotlap-v0", 5, "sync", {"autoreset_mode": mode}, **shared)
    assert_same(ours.reset(seed=seed), theirs.reset(seed=seed))
    endings = 0
    for _ in range(120):
        assert_same(step := ours.step(swerving(5)), theirs.step(swerving(5)))
        endings += (ended := step[2] | step[3]).sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            assert_same(*(each.reset(options={"reset_mask": ended})[0] for each in (ours, theirs)))
    assert endings >= 5


@pytest.mark.parametrize("opponents", [None, "driver"])
def test_one_changes_track_and_the_others_drive_on(opponents):
    how = {"track": TRACKS[:2], "noisy": True, "opponents": opponents, "start": "random"}
    moved, calm = (gymnasium.make_vec("Hotlap-v0", 4, **how) for _ in "ab")
    for env in (moved, calm):
        assert env.reset(seed=0)[1]["track"].tolist() == [0, 1, 0, 1]
        for _ in range(30):
            env.step(np.tile([0, 1, 0], (4, 1)))
    mask = np.array([False, True, False, False])
    moved.reset(seed=7, options={"reset_mask": mask, "track": TRACKS[2]})
    alone = gymnasium.make("Hotlap-v0", **how)
    alone.reset(seed=8, options={"track": TRACKS[2]})
    for _ in range(30):
        ours, theirs = (env.step(np.tile([0, 1, 0], (4, 1))) for env in (moved, calm))
        assert_same([each[~mask] for each in ours[:4]], [each[~mask] for each in theirs[:4]])
        assert_same(ours[0][1], alone.step([0, 1, 0])[0])
    assert ours[4]["track"].tolist() == [0, 2, 0, 1]


def test_a_single_one_draws_its_track_from_the_list(engine):
    with gymnasium.make("Hotlap-v0", track=TRACKS, engine=engine) as env:
        drawn = [env.reset(seed=seed)[1]["track"] for seed in (*range(14), 0)]
        assert (set(drawn), drawn[0]) == ({0, 1, 2}, drawn[-1])
        assert env.reset(options={"track": "hotlap-hills"})[1]["track"] == 1


def test_opponents_add_their_sensors_and_may_be_functions():
    def parked(senses):
        return __import__("hotlap").Controls(brake=1)

    env = gymnasium.make_vec("Hotlap-v0", 3, opponents=[parked, "brisk"], render_mode="rgb_array")
    seen, info = env.reset(seed=0)
    assert (seen.shape, info["position"].tolist()) == ((3, 67), [3] * 3)
    assert np.sort(200 * seen[0, SENSES["opponents"]])[:3] == pytest.approx([11, 20, 200], abs=1)
    assert (env.render()[0] == (61, 155, 245)).all(axis=2).sum() > 50
    for _ in range(200):
        *_, info = env.step(np.tile([0.01, 1, 0], (3, 1)))
    assert info["damage"].all() or (info["position"] < 3).all()
    plain = gymnasium.make("Hotlap-v0", opponents="brisk", senses_opponents=False, grid_place=1)
    seen, info = plain.reset()
    assert (seen.shape, info["position"]) == ((31,), 1)


def test_a_robot_is_an_opponent_in_the_game(game):
    how = {"engine": "torcs", "track": "g-track-1", "opponents": "torcs:bt/2"}
    with gymnasium.make("Hotlap-v0", **how) as env:
        for _ in "ab":
            near = env.reset()[0][SENSES["opponents"]].min()
            far = [env.step([0, 0, 1])[0] for _ in range(200)][-1][SENSES["opponents"]].min()
            assert near < 0.1 < 0.2 < far


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"seed": [1, 2]}, "one for each of the 3"),
        ({"seed": [1, -2, 3]}, "whole number"),
        ({"options": {"reset_mask": [0, 1, 2]}}, "3 booleans"),
        ({"options": {"track": 5}}, "from 0 to 0"),
        ({"options": {"track": "nowhere"}}, "unknown track"),
        ({"options": {"station": 5}}, "no such setting"),
    ],
)
def test_a_bad_reset_is_refused(how, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make_vec("Hotlap-v0", 3).reset(**how)


def test_with_no_autoreset_an_ended_one_must_be_reset():
    env = gymnasium.make_vec("Hotlap-v0", 2, autoreset_mode="Disabled", max_episode_steps=1)
    env.reset()
    assert env.step(swerving(2))[3].all()
    with pytest.raises(ResetNeeded):
        env.step(swerving(2))
