"""One decision tree that a person can read, check and deploy.

Each name is imported when it is first used, so that `import hornbeam` loads neither Numba nor scikit-learn.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # what editors and type checkers see; a test keeps it equal to _NAMES
    from hornbeam import datasets as datasets  # noqa: I001 (sorting would give each name a line)
    from hornbeam.drawing.dot import to_dot as to_dot
    from hornbeam.drawing.drawing import draw as draw
    from hornbeam.drawing.plots import (
        plot_importances as plot_importances,
        plot_impurity as plot_impurity,
        plot_pruning as plot_pruning,
    )
    from hornbeam.drawing.regions import plot_regions as plot_regions
    from hornbeam.errors import (
        EmptyColumnWarning as EmptyColumnWarning,
        HornbeamError as HornbeamError,
        HornbeamWarning as HornbeamWarning,
    )
    from hornbeam.estimators import (
        C45Classifier as C45Classifier,
        CARTClassifier as CARTClassifier,
        CARTRegressor as CARTRegressor,
        CHAIDClassifier as CHAIDClassifier,
        CHAIDRegressor as CHAIDRegressor,
        ID3Classifier as ID3Classifier,
    )
    from hornbeam.validate.comparing.comparison import compare as compare
    from hornbeam.explain.leaves import leaf_table as leaf_table
    from hornbeam.explain.nested import to_dict as to_dict
    from hornbeam.explain.rows import explain_rows as explain_rows
    from hornbeam.explain.rules import rules as rules
    from hornbeam.explain.splits import split_table as split_table
    from hornbeam.explain.text import to_text as to_text
    from hornbeam.export.onnx import to_onnx as to_onnx
    from hornbeam.export.pmml import to_pmml as to_pmml
    from hornbeam.export.python import to_python as to_python
    from hornbeam.export.sql import to_sql as to_sql
    from hornbeam.files import read_table as read_table
    from hornbeam.explain.measures import (
        conditional_entropy as conditional_entropy,
        entropy as entropy,
        gain_ratio as gain_ratio,
        gini as gini,
        gini_index as gini_index,
        information_gain as information_gain,
    )
    from hornbeam.prune import (
        CostComplexity as CostComplexity,
        EarlyStopping as EarlyStopping,
        EntropyLoss as EntropyLoss,
        ErrorBased as ErrorBased,
        MinimumError as MinimumError,
        Pessimistic as Pessimistic,
        ReducedError as ReducedError,
    )
    from hornbeam.prune.functions import prune_tree as prune_tree
    from hornbeam.explain.pruning_tables import pruning_path as pruning_path, pruning_steps as pruning_steps
    from hornbeam.files.labelled import LabelledFile as LabelledFile, read_labelled as read_labelled
    from hornbeam.files.output.predictions import prediction_table as prediction_table
    from hornbeam.files.training import read_training as read_training, read_validation as read_validation
    from hornbeam.runtime.jit.ahead import compile_kernels as compile_kernels
    from hornbeam.runtime.remarks import remarks_to as remarks_to
    from hornbeam.validate.honest import honest_score as honest_score
    from hornbeam.validate.leaks import perfect_predictors as perfect_predictors
    from hornbeam.tree.model_file import load as load, save as save
    from hornbeam.tree.refit import refit as refit
    from hornbeam.tree.tree import Tree as Tree
    from hornbeam.solution.working import working as working
    from hornbeam.validate.evaluation import evaluate as evaluate
    from hornbeam.mining.finding import find_rules as find_rules
    from hornbeam.interop.importing import from_sklearn as from_sklearn
    from hornbeam.interop.exporting import to_sklearn as to_sklearn
    from hornbeam.explain.contributions import shap_values as shap_values
    from hornbeam.drawing.validation_plots import (
        plot_calibration as plot_calibration,
        plot_gains as plot_gains,
        plot_roc as plot_roc,
    )
    from hornbeam.edit.sequence import EditStep as EditStep, apply_edits as apply_edits
    from hornbeam.edit.operations import (
        cut_node as cut_node,
        merge_nodes as merge_nodes,
        regrow as regrow,
        split_node as split_node,
    )
    from hornbeam.reports.validation_report import report as report
    from hornbeam.validate.stability import drift as drift
    from hornbeam.workbench.state import Workbench as Workbench
    from hornbeam.workbench.replay_functions import set_aside as set_aside, with_spellings as with_spellings

__version__ = "0.2.0"
_FIRST_PROCESS = os.getpid()  # a forked worker inherits this, and so can tell that it is one

_NAMES = {
    "drawing.dot": ["to_dot"],
    "drawing.drawing": ["draw"],
    "drawing.plots": ["plot_importances", "plot_impurity", "plot_pruning"],
    "drawing.regions": ["plot_regions"],
    "errors": ["EmptyColumnWarning", "HornbeamError", "HornbeamWarning"],
    "estimators": [
        "C45Classifier",
        "CARTClassifier",
        "CARTRegressor",
        "CHAIDClassifier",
        "CHAIDRegressor",
        "ID3Classifier",
    ],
    "validate.comparing.comparison": ["compare"],
    "explain.leaves": ["leaf_table"],
    "explain.nested": ["to_dict"],
    "explain.rows": ["explain_rows"],
    "explain.rules": ["rules"],
    "explain.splits": ["split_table"],
    "explain.text": ["to_text"],
    "export.onnx": ["to_onnx"],
    "export.pmml": ["to_pmml"],
    "export.python": ["to_python"],
    "export.sql": ["to_sql"],
    "files": ["read_table"],
    "explain.measures": ["conditional_entropy", "entropy", "gain_ratio", "gini", "gini_index", "information_gain"],
    "prune": [
        "CostComplexity",
        "EarlyStopping",
        "EntropyLoss",
        "ErrorBased",
        "MinimumError",
        "Pessimistic",
        "ReducedError",
    ],
    "prune.functions": ["prune_tree"],
    "explain.pruning_tables": ["pruning_path", "pruning_steps"],
    "files.labelled": ["LabelledFile", "read_labelled"],
    "files.output.predictions": ["prediction_table"],
    "files.training": ["read_training", "read_validation"],
    "runtime.jit.ahead": ["compile_kernels"],
    "runtime.remarks": ["remarks_to"],
    "validate.honest": ["honest_score"],
    "validate.leaks": ["perfect_predictors"],
    "tree.model_file": ["load", "save"],
    "tree.refit": ["refit"],
    "tree.tree": ["Tree"],
    "solution.working": ["working"],
    "validate.evaluation": ["evaluate"],
    "mining.finding": ["find_rules"],
    "interop.importing": ["from_sklearn"],
    "interop.exporting": ["to_sklearn"],
    "explain.contributions": ["shap_values"],
    "drawing.validation_plots": ["plot_calibration", "plot_gains", "plot_roc"],
    "edit.sequence": ["EditStep", "apply_edits"],
    "edit.operations": ["cut_node", "merge_nodes", "regrow", "split_node"],
    "reports.validation_report": ["report"],
    "validate.stability": ["drift"],
    "workbench.state": ["Workbench"],
    "workbench.replay_functions": ["set_aside", "with_spellings"],
}
_SCIKIT_LEARNS = {
    "DecisionTreeClassifier": "CARTClassifier",
    "DecisionTreeRegressor": "CARTRegressor",
    "export_graphviz": "to_dot",
    "export_text": "to_text",
    "plot_tree": "draw",
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}
__all__ = ["datasets", *_MODULE_OF]


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return importlib.import_module("hornbeam.datasets")
    if name not in _MODULE_OF:
        from hornbeam.errors import suggestion

        hint = suggestion(_SCIKIT_LEARNS.get(name, name), __all__)
        raise AttributeError(f"module 'hornbeam' has no attribute {name!r}.{hint}")
    from hornbeam.manual import documented

    value = globals()[name] = documented(name, getattr(importlib.import_module(f"hornbeam.{_MODULE_OF[name]}"), name))
    return value


def __dir__() -> list[str]:
    return __all__
