"""Default CART as a weak learner of scikit-learn's AdaBoost."""

import inspect
from traceback import walk_stack

from hornbeam.algorithms import CART
from hornbeam.fit.learner import Learner


def is_weak_learner(learner: Learner) -> bool:
    """Whether AdaBoost is fitting a CART tree of limited size, whose pruning was left at the default.

    Boosting reweighs the rows until little signal is left. Pruning would then leave one leaf, which ends the rounds.
    Nothing in the call tells its weights or its resampled rows from a survey's, so the callers are looked up.
    """
    if not (isinstance(learner, CART) and learner.prune == "ccp" and learner.ccp_alpha is None):
        return False
    callers = (frame.f_code.co_qualname for frame, _ in walk_stack(inspect.currentframe()))
    is_limited = learner.max_depth is not None or learner.max_leaf_nodes is not None
    return is_limited and any(caller.startswith(("AdaBoostClassifier.", "AdaBoostRegressor.")) for caller in callers)
