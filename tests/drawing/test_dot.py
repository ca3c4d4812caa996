import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest
from support.pictures import BUILT, CASES, HOSTILE_CLASSES, HOSTILE_COLUMNS, SVG, deep_tree, fitted

import hornbeam as hb
from hornbeam.algorithms import ID3

pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not on PATH")


def rendered(tree):
    """The lines of each node and edge, as Graphviz draws them."""
    run = subprocess.run(["dot", "-Tsvg"], input=hb.to_dot(tree).encode(), capture_output=True, check=True)
    assert run.stderr == b""
    groups = [group for group in ET.fromstring(run.stdout).iter(f"{SVG}g") if group.get("class") in ("node", "edge")]
    return {group.find(f"{SVG}title").text: [text.text for text in group.iter(f"{SVG}text")] for group in groups}


@pytest.mark.parametrize("name", [*CASES, *BUILT])
def test_graphviz_draws_every_node_and_edge(name):
    tree = fitted(name)[0]
    edges = {f"{parent}->{node}" for node, parent in enumerate(tree.nodes["parent"]) if node}
    assert rendered(tree).keys() == edges | set(map(str, range(tree.n_nodes)))


def test_chinese():
    drawn = rendered(ID3().learn(*hb.datasets.load("watermelon3")))
    assert (drawn["0"], drawn["2->4"]) == (["[0] 纹理?", "是: 47%", "8 of 17 rows"], ["<= 0.3815"])


def test_names_show_as_typed():
    drawn = rendered(fitted("hostile")[0])
    headings = {lines[0].partition(" ")[2].rpartition("→ ")[2] for lines in drawn.values()}
    assert {*(f"{name}?" for name in HOSTILE_COLUMNS), *HOSTILE_CLASSES, "O'Neil", "a b"} <= headings


def test_a_very_deep_tree_is_valid():
    counts = subprocess.run(["gc", "-ne"], input=hb.to_dot(deep_tree()).encode(), capture_output=True, check=True)
    assert counts.stdout.split()[:2] == [b"2999", b"2998"]
