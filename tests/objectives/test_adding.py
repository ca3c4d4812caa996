"""The objective that CONTRIBUTING.md adds works everywhere, with no other change."""

import re
import sys
from pathlib import Path
from shutil import copytree

from support.command import finish, start

import hornbeam as hb

GUIDE = Path(__file__).parents[2] / "CONTRIBUTING.md"
USE = """
import hornbeam as hb, numpy as np
rng = np.random.default_rng(0)
X = rng.random((300, 2))
y = rng.wald(np.where(X[:, 0] > 0.5, 3, 1), 30)
model = hb.CARTRegressor(criterion="inverse_gaussian").fit(X, y)
hb.save(model, "model.json")
tree = hb.load("model.json")
assert "mean" in hb.to_text(tree) and "x0" in hb.to_sql(tree) and len(hb.split_table(tree, X, y)) == 2
hb.draw(tree, X, y).save("tree.html")

from sklearn.metrics import mean_tweedie_deviance
assert np.isclose(tree.impurity[0], mean_tweedie_deviance(y, np.full(300, y.mean()), power=3) / 2)
print(*tree.predict([[0.2, 0.5], [0.8, 0.5]]).round())
"""


def test_a_new_objective_takes_one_file_and_one_line(tmp_path):
    section = GUIDE.read_text(encoding="utf-8").partition("## Add an objective")[2]
    source, line = re.findall(r"```python\n(.*?)```", section, re.DOTALL)[:2]
    objectives = copytree(Path(hb.__file__).parent, tmp_path / "hornbeam") / "objectives"
    (objectives / "inverse_gaussian.py").write_text(source, encoding="utf-8")
    with (objectives / "__init__.py").open("a", encoding="utf-8") as registry:
        registry.write(line)
    status, out, err = finish(start([sys.executable, "-c", USE], {"PYTHONPATH": tmp_path}, cwd=tmp_path))
    assert (status, out.strip()) == (0, "1.0 3.0"), err
