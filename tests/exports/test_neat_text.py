import numpy as np
import pytest

import hotlap
from hotlap import InputError, Network, export_driver, import_driver, read_genomes

XOR = """/* A comment,
over lines */
genomestart 4
trait 1 0.1 0 0 0 0 0 0 0
node 1 0 1 3
node 2 0 1 1
node 3 0 1 1
node 4 0 0 2
node 9 0 0 0
gene 1 3 9 0.5 false 7 0 true
gene 1 1 4 -1.5 0 1 0 1
gene 1 9 4 2e0 0 8 0 0
genomeend 4
"""


@pytest.mark.parametrize("name", ["driver", "overtaker", "all-senses"])
def test_a_driver_survives_the_round_trip(name, tmp_path):
    driver = hotlap.load_driver(name)
    back = import_driver(export_driver(name, tmp_path / "g.txt"))
    inputs = np.random.default_rng(0).random((20, driver.network.inputs))
    assert back.senses == driver.senses
    assert (Network(back.network).step(inputs) == Network(driver.network).step(inputs)).all()


def test_a_population_needs_a_choice(tmp_path):
    file = export_driver("mix", tmp_path / "two.pop")
    with pytest.raises(InputError, match="2 genomes; choose one"):
        import_driver(file)
    assert import_driver(file, genome=2, like="overtaker").senses.sees_cars


@pytest.mark.parametrize(
    ("name", "count", "inputs", "outputs"),
    [
        ("xorstartgenes", 1, 2, 1),
        ("xordisconnectedstartgenes", 1, 2, 1),
        ("pole2startgenes1", 1, 6, 1),
        ("opennero-SampleTeam.pop", 50, 18, 2),
    ],
)
def test_other_peoples_genomes_are_read_but_fit_no_driver(shared, name, count, inputs, outputs):
    file = shared / "data/genomes" / name
    genomes = read_genomes(file)
    assert [(each.inputs, each.outputs) for each in genomes] == [(inputs, outputs)] * count
    with pytest.raises(InputError, match=f"does not fit a driver.* {inputs} and {outputs},"):
        import_driver(file)


def test_nodes_are_renumbered_however_the_file_was_saved(tmp_path):
    (tmp_path / "g").write_bytes(
        XOR.upper().replace(" ", "\t").replace("\n", "\r\n\r\n").encode("utf-8-sig")
    )
    links = (0, 2, 3, -1.5, True, False), (6, 1, 4, 0.5, True, False), (7, 4, 3, 2, False, False)
    assert read_genomes(tmp_path / "g")[0].links == links


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("genomeend 4", "", "cut short"),
        ("0.5", "0,5", "line 10: `gene` needs 8 numbers"),
        ("node 9", "node 8", "one is no node"),
        ("1 9 4", "1 9 2", "into an input"),
        ("trait", "<html>", "line 4"),
    ],
)
def test_a_damaged_file_names_its_cause(tmp_path, old, new, cause):
    (tmp_path / "g").write_text(XOR.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_genomes(tmp_path / "g")
