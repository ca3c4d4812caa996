"""A learner of every kind, for tests that must hold for all trees."""

import numpy as np
import pandas as pd

from hornbeam.algorithms import C45, ID3, CARTClassification, CARTRegression
from support.tables import random_table

RECIPES = {
    "id3": ID3(),
    "id3 ratio, learned": ID3(criterion="gain_ratio", missing="learned"),
    "id3 filtered, weighted": ID3(criterion="filtered_gain_ratio", class_weight={"c00": 3}),
    "id3 gini, limits": ID3(criterion="gini", min_samples_leaf=4, max_leaf_nodes=5),
    "c45": C45(prune=None),
    "c45 learned": C45(prune=None, missing="learned", class_weight={"c01": 0.4}),
    "cart": CARTClassification(prune=None),
    "cart charged": CARTClassification(prune=None, criterion="entropy", category_penalty=1, min_samples_leaf=3),
    "cart surrogate": CARTClassification(prune=None, missing="surrogate", class_weight={"c02": 2}),
    "cart fractional": CARTClassification(prune=None, missing="fractional", categorical_split="one_vs_rest"),
    "cart oblique": CARTClassification(prune=None, oblique=True),
    "regression": CARTRegression(prune=None, min_samples_leaf=3, category_penalty=1, threshold="observed"),
    "regression surrogate": CARTRegression(prune=None, missing="surrogate", max_depth=4),
    "regression fractional": CARTRegression(prune=None, missing="fractional", max_depth=4),
}
EVERY_KIND = ("tied", "real", "text", "text", "ordered", "boolean", "date")


def table_for(name, seed, n_rows=60, gaps=0.15):
    return random_table(seed, n_rows, classes=3 * RECIPES[name].classifies, gaps=gaps, kinds=EVERY_KIND)


def slanted_table():
    """Classes that a slanted line divides, and a column of noise."""
    X = pd.DataFrame(np.random.default_rng(0).random((200, 3)).round(3), columns=["a", "b", "noise"])
    return X, pd.Series(np.where(X["a"] + 2 * X["b"] > 1.4, "high", "low"), name="y")
