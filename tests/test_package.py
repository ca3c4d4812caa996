"""What users of the installed package see: its files, its typed names, and a quick start."""

import ast
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from hatchling.build import build_wheel
from support.command import COMMAND, finish, start

import hornbeam as hb

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """A wheel's contents, outside the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        with zipfile.ZipFile(folder / build_wheel(str(folder))) as wheel:
            wheel.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_holds_every_file_of_the_package(unpacked):
    def files(folder):
        found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        return {path.as_posix() for path in found if "__pycache__" not in path.parts}

    assert files(unpacked / "hornbeam") == files(ROOT / "src/hornbeam") > {"py.typed"}
    entry_points = unpacked / f"hornbeam-{hb.__version__}.dist-info/entry_points.txt"
    assert "hornbeam = hornbeam.cli:main" in entry_points.read_text()


def test_the_wheel_does_the_main_job(unpacked, tmp_path):
    def output(*arguments):
        status, out, err = finish(start(arguments, {"PYTHONPATH": unpacked}, cwd=tmp_path))
        assert status == 0, err
        return out

    code = "import hornbeam as hb; X, y = hb.datasets.load('loan'); X.with_columns(y).write_csv('loan.csv')"
    assert output(sys.executable, "-c", f"{code}; print(hb.__file__)").startswith(str(unpacked))
    assert "3 leaves" in output(*COMMAND, "fit", "loan.csv", "--target", "类别", "-o", "model.json")
    assert len(output(*COMMAND, "predict", "model.json", "loan.csv").splitlines()) == 16
    output(*COMMAND, "show", "model.json", "-o", "tree.html")
    assert "有自己的房子" in (tmp_path / "tree.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["-c", "import hornbeam; print(hornbeam.__version__)"], hb.__version__),
        (["-m", "hornbeam", "--version"], hb.__version__),
        (["-m", "hornbeam", "--help"], "hornbeam fit loans.csv"),
    ],
)
def test_starting_loads_neither_numba_nor_scikit_learn(arguments, printed):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, encoding="utf-8")
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert printed in done.stdout
    assert loaded & {"hornbeam", "numba", "sklearn"} == {"hornbeam"}


def test_type_checkers_see_the_names_that_load_lazily():
    source = ast.parse(Path(hb.__file__).read_text(encoding="utf-8"))
    (typed,) = (node for node in source.body if isinstance(node, ast.If))
    seen = {name.asname: line.module for line in typed.body for name in line.names}
    assert seen == {"datasets": "hornbeam"} | {name: f"hornbeam.{module}" for name, module in hb._MODULE_OF.items()}


def test_no_two_files_or_classes_have_the_same_name():
    sources = list((ROOT / "src/hornbeam").rglob("*.py"))
    bodies = (ast.parse(path.read_text(encoding="utf-8")).body for path in sources)
    classes = Counter(node.name for body in bodies for node in body if isinstance(node, ast.ClassDef))
    files = Counter(path.name for path in sources if path.name != "__init__.py")
    assert [name for name, count in (classes | files).items() if count > 1] == []


@pytest.mark.parametrize(("theirs", "ours"), [("plot_tree", "draw"), ("export_text", "to_text"), ("rule", "rules")])
def test_an_unknown_name_points_to_ours(theirs, ours):
    with pytest.raises(AttributeError, match=f"Did you mean '{ours}'"):
        getattr(hb, theirs)
