import ctypes
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

import hotlap
from hotlap import Genome, InputError, export_network

pytestmark = pytest.mark.usefixtures("scratch")


def champion_of(seed):
    neat = {"add_node_chance": 0.5, "add_link_chance": 1, "recurrent_chance": 0.4}
    learner = hotlap.Learner(3 + seed, 1 + seed, population=4, seed=seed, neat=neat)
    while learner.evaluations == 0 or learner.champion.hidden_nodes < 6:
        ticket = learner.ask()
        learner.tell(ticket, len(ticket.network.genome.links))
    return learner.champion


@pytest.mark.parametrize("seed", range(3))
def test_a_champion_comes_back_from_json_and_from_neats_text(seed):
    champion, cases = champion_of(seed), np.random.default_rng(seed).random((20, 3 + seed))
    champion.save("best.json")
    assert Genome.load("best.json") == champion
    (read,) = hotlap.read_genomes(export_network("best.json", "best.txt"))
    np.testing.assert_allclose(
        *(hotlap.Network(g).step(cases) for g in (read, champion)), atol=1e-6
    )


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
@pytest.mark.parametrize("seed", range(3))
def test_its_c_file_computes_what_it_does(seed, scratch):
    network = hotlap.Network(champion_of(seed))
    export_network(network, "my net.c")
    flags = "-std=c99 -pedantic -Wall -Wextra -Werror -O2 -shared -fPIC"
    subprocess.run(["cc", *flags.split(), "my net.c", "-o", "net.so", "-lm"], check=True)
    code, state = ctypes.CDLL(str(scratch / "net.so")), ctypes.create_string_buffer(4000)
    cases = np.random.default_rng(seed).random((20, 3 + seed), np.float32)
    stepped, settled = np.zeros((2, 20, 1 + seed), np.float32)
    for case, step, rest in zip(cases, stepped, settled, strict=True):
        code.my_net_step(state, case.ctypes, step.ctypes)
        code.my_net_evaluate(case.ctypes, rest.ctypes)
    expected = network.step(cases), network.evaluate(cases)
    np.testing.assert_allclose([stepped, settled], expected, atol=1e-3)


def test_its_picture_has_the_users_labels():
    champion = champion_of(0)
    assert Image.open(export_network(champion, "a.png")).width == 800
    drawing = export_network(champion, "b.svg", input_names=["x", r"$\y$", "pole"]).read_text()
    assert all(label in drawing for label in ("pole", "output 0"))
    with pytest.raises(InputError, match="the network has 3"):
        export_network(champion, "c.png", input_names=["x"])
    with pytest.raises(InputError, match="export_network"):
        hotlap.export_driver(champion, "c.png")
