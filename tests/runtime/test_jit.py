"""When Numba is loaded, and when its cache is used. Each case needs a fresh interpreter."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import hornbeam

PACKAGE = Path(hornbeam.__file__).parent
HEAVY = "import sys; print(sorted({'numba', 'sklearn'} & set(sys.modules)))"
# The information of one row in two, through a kernel whose callee lies in another file.
PROBE = """
import numpy as np
from hornbeam.grow.probe import probe
print(probe(np.ones(2)), 1 - len(probe.compiled.stats.cache_misses))
"""
PROBE_KERNEL = """
from hornbeam.objectives.base.class_criterion import information
from hornbeam.runtime.jit import kernel

@kernel
def probe(counts):
    return information(counts[0], counts.sum())
"""


def run(script, cache, mode="auto", package=PACKAGE):
    settings = {"HORNBEAM_COMPILE": mode, "NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(package.parent)}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_small_work_loads_neither_numba_nor_scikit_learn(tmp_path):
    script = f"""
import hornbeam as hb
{HEAVY}
from hornbeam import algorithms
X, y = hb.datasets.load("penguins")
for learner in (algorithms.CARTClassification(), algorithms.C45()):
    tree = learner.learn(X, y)
    tree.predict(X), hb.to_text(tree)
{HEAVY}
"""
    assert run(script, tmp_path).split() == ["[]", "[]"]


def test_the_cache_is_used_until_a_callee_changes_and_is_not_needed(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "hornbeam", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "grow" / "probe.py").write_text(PROBE_KERNEL)
    assert run(PROBE, tmp_path / "cache", "always", package) == "1.0 0"
    assert run(PROBE, tmp_path / "cache", "always", package) == "1.0 1"

    criteria = package / "objectives" / "base" / "class_criterion.py"
    changed = "\n\n@inlined\ndef information(part, whole):\n    return 7.0\n"
    criteria.write_text(criteria.read_text(encoding="utf-8") + changed, encoding="utf-8")
    assert run(PROBE, tmp_path / "cache", "always", package) == "7.0 0"

    cannot_be_made = criteria / "cache"
    assert run(PROBE, cannot_be_made, "always", package) == "7.0 0"
