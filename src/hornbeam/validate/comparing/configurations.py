"""The learners and pruners that a comparison tries, and the calls that stand for them."""

import math
from typing import Any, NamedTuple

from hornbeam.algorithms import ALGORITHMS, CHAID, REGRESSORS, Algorithm
from hornbeam.data.schema import Schema
from hornbeam.data.wording import with_commas
from hornbeam.fit.learner import Learner
from hornbeam.language import tr
from hornbeam.objectives import OBJECTIVES
from hornbeam.prune import CostComplexity
from hornbeam.tree.banding import MAX_MERGED_CATEGORIES


class Configuration(NamedTuple):
    algorithm: str
    prune: str | None
    one_se: bool = False  # cost-complexity pruning's rule
    oblique: bool = False

    @property
    def name(self) -> str:
        title = ALGORITHMS[self.algorithm].title
        kind = tr("{algorithm} oblique", algorithm=title) if self.oblique else title
        return with_commas([kind, (self.prune or tr("unpruned")) + " 1se" * self.one_se])

    def learner(self, classifies: bool, **shared: Any) -> Learner:
        return self._kind(classifies).recipe(**self._parameters(shared))

    def call(self, classifies: bool, **shared: Any) -> str:
        """The estimator as Python source, without the parameters that are at their defaults."""
        _, estimator, recipe = self._kind(classifies)
        given = {name: value for name, value in self._parameters(shared).items() if value != getattr(recipe, name)}
        sources = {name: repr(value) for name, value in given.items()}
        if self.one_se:
            sources["prune"] = "hb.CostComplexity(rule='1se')"
        return f"hb.{estimator}({', '.join(f'{name}={source}' for name, source in sources.items())})"

    def _kind(self, classifies: bool) -> Algorithm:
        return (ALGORITHMS if classifies else REGRESSORS)[self.algorithm]

    def _parameters(self, shared: dict[str, Any]) -> dict[str, Any]:
        """CHAID's criterion is no parameter: it is tried only under squared error."""
        own = {"prune": CostComplexity(rule="1se") if self.one_se else self.prune}
        taken = {name: value for name, value in shared.items() if (self.algorithm, name) != ("chaid", "criterion")}
        return own | ({"oblique": True} if self.oblique else {}) | taken


def configurations_for(schema: Schema, criterion: str | None = None, n_rows: float = math.inf) -> list[Configuration]:
    """Those that suit the table, and any regression criterion. The plainer come first, and so win ties."""
    configurations = [Configuration("cart", "ccp"), Configuration("cart", "ccp", one_se=True)]
    if schema.classes is None:
        configurations += [Configuration("cart", prune) for prune in ("rep", "mep", "early", None)]
    else:
        configurations += [Configuration("cart", prune) for prune in ("ebp", "pep", "mep", "rep", "early")]
        configurations += [Configuration("c45", prune) for prune in ("ebp", "ccp", "pep", "rep")]
        configurations += [Configuration("id3", prune) for prune in (None, "entropy_loss")]
    most_categories = max(len(feature.categories) for feature in schema.features)
    # Even on half the rows, its default node sizes must suit.
    if (
        criterion in (None, "squared_error")
        and n_rows >= 2 * CHAID.few_rows
        and most_categories <= MAX_MERGED_CATEGORIES
    ):
        configurations.append(Configuration("chaid", None))
    has_sums = criterion is None or OBJECTIVES[criterion].has_sums
    if has_sums and sum(feature.kind == "number" for feature in schema.features) > 1:
        configurations.append(Configuration("cart", "ccp", oblique=True))
    return configurations
