"""PettingZoo, Stable-Baselines3, and a trained policy as a driver."""

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers

import hotlap
from hotlap.gym import SENSES, as_driver


def follow_road(seen, lane=0.0):
    angle, position, speed = (seen[..., SENSES[key]] for key in ("angle", "trackPos", "speedX"))
    steer = 6 * angle - 0.3 * (position - lane)
    return np.concatenate([steer, 20 * (0.3 - speed), 0 * speed], axis=-1)


@pytest.mark.filterwarnings("ignore:options")
def test_pettingzoos_checkers_pass(engine):
    checks, utils = (pytest.importorskip(f"pettingzoo.{name}") for name in ("test", "utils"))

    def make():
        how = {"start": "random", "noisy": True, "max_episode_steps": 150, "opponents": "brisk"}
        return hotlap.gym.HotlapParallelEnv(3, engine=engine, render_mode="rgb_array", **how)

    checks.parallel_api_test(make(), 200)
    checks.parallel_seed_test(make)
    checks.api_test(utils.parallel_to_aec(make()), 200)


def test_agents_race_and_leave_one_by_one(engine):
    pytest.importorskip("pettingzoo")
    env = hotlap.gym.HotlapParallelEnv(3, track="hotlap-oval", engine=engine, ticks_per_step=2)
    for _ in "ab":
        (seen, _), last = env.reset(), {}
        while env.agents:
            lanes = {"car_0": 2.0, "car_1": -0.5, "car_2": 0.5}
            seen, *_, infos = env.step({k: follow_road(seen[k], lanes[k]) for k in env.agents})
            last |= infos
        assert [each["laps"] for each in last.values()] == [0, 1, 1]
        assert sorted(last[k]["position"] for k in ("car_1", "car_2")) == [1, 2]
    env.close()


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_policy_drives_just_as_it_does_in_its_environment(wrapped):
    how = {"beam_angles_deg": np.linspace(-45, 45, 19), "ticks_per_step": 3}
    env = gymnasium.make("Hotlap-v0", track="hotlap-oval", senses_opponents=True, **how)
    if wrapped:
        env = wrappers.TransformObservation(env, lambda seen: 2 * seen, None)
        env = wrappers.TransformAction(env, lambda action: action / 4, None)
    inputs = []

    def policy(seen):
        inputs.append(seen)
        return 4 * follow_road(seen / 2) if wrapped else follow_road(seen)

    (seen, _), terminated = env.reset(), False
    while not terminated:
        seen, _, terminated, _, info = env.step(policy(seen))
    trained, inputs = inputs, []
    (lap_s,) = hotlap.drive(as_driver(policy, env), track="hotlap-oval", laps=1).lap_times_s
    np.testing.assert_array_equal(inputs[: len(trained)], trained)
    assert lap_s == round(info["last_lap_s"], 3)


@pytest.mark.parametrize("is_vector", [False, True])
def test_a_normaliser_is_kept_as_it_stands(is_vector):
    env = gymnasium.make_vec("Hotlap-v0", 2) if is_vector else gymnasium.make("Hotlap-v0")
    raw = env.reset()[0].reshape(-1, 31)[0]
    env = (wrappers.vector if is_vector else wrappers).NormalizeObservation(env)
    env.obs_rms.mean[:], env.obs_rms.var[:], inputs = 1, 4, []
    hotlap.drive(as_driver(lambda seen: inputs.append(seen) or [0, 0, 0], env), ticks=5)
    np.testing.assert_allclose(inputs[0], (raw - 1) / 2, atol=1e-6)
    assert (env.obs_rms.mean == 1).all()


def test_a_policy_that_gives_no_action_is_named():
    with pytest.raises(hotlap.InputError, match=r"^mine: .*three finite numbers"):
        hotlap.drive(as_driver(lambda seen: 0, gymnasium.make("Hotlap-v0"), name="mine"))


def test_a_wrapper_that_cannot_be_followed_is_refused():
    with pytest.raises(hotlap.InputError, match="FrameStackObservation cannot be followed"):
        as_driver(follow_road, wrappers.FrameStackObservation(gymnasium.make("Hotlap-v0"), 2))


@pytest.mark.slow
def test_the_adapter_equals_stable_baselines_own_vector():
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    from hotlap.gym.sb3 import HotlapVecEnv

    how = {"start": "random", "ticks_per_step": 5, "max_episode_steps": 30}
    ours = HotlapVecEnv(4, **how)
    theirs = vec_env.DummyVecEnv([lambda: gymnasium.make("Hotlap-v0", **how)] * 4)
    actions, endings = np.array([[0, 0.3, 0], [1, 1, 0], [-1, 1, 0], [0, 0, 1]]), set()
    assert ours.seed(3) == theirs.seed(3)
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    for _ in range(70):
        (*own, infos), (*other, others) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(own, other)
        endings |= {info.get("TimeLimit.truncated") for info in infos}
        np.testing.assert_equal([{"TimeLimit.truncated": False} | info for info in infos], others)
    assert endings == {None, False, True}
