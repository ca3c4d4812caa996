"""Branch conditions in words."""

from hornbeam.data.wording import categories_text, category_text, number_text, printable, share_text, threshold_text
from hornbeam.tree.conditions import Comparison, Condition, Membership, Presence, Test, had_gaps, is_oblique


def subject_text(test: Test) -> str:
    """What a test looks at: a column, or a weighted sum of columns."""
    if not is_oblique(test):
        return printable(test.feature.name)
    terms = [
        f"{'-' if coefficient < 0 else '+'} {number_text(abs(coefficient))}·{printable(feature.name)}".replace(
            " 1·", " ", 1
        )
        for feature, coefficient in test.terms
    ]
    text = " ".join(terms)
    return text[2:] if text.startswith("+") else "-" + text[2:]


def predicate_text(test: Test, limit: int | None = None) -> str:
    """What a test asks of its subject, listing at most `limit` categories."""
    match test:
        case Presence():
            return "is present" if test.present else "is missing"
        case Comparison():
            return ", ".join(bound_texts(test))
        case Membership(accepted=(only,)):
            return f"= {category_text(only)}"
    if len(test.accepted) > 3 and len(test.known) == len(test.accepted) + 1 and not test.has_others:
        return f"!= {category_text((set(test.known) - set(test.accepted)).pop())}"
    return f"in {categories_text(test.accepted, limit)}"


def bound_texts(test: Comparison) -> list[str]:
    return [f"{sign} {threshold_text(test.feature, end)}" for sign, end in test.bounds]


def question_text(test: Test, limit: int | None = None) -> str:
    subject = subject_text(test)
    if not isinstance(test, Comparison):
        return f"{subject} {predicate_text(test, limit)}"
    feature, low, high = test.feature, test.low, test.high
    if high is None:
        return f"{subject} > {threshold_text(feature, low or 0.0)}"
    upper = f"{subject} <= {threshold_text(feature, high)}"
    return upper if low is None else f"{threshold_text(feature, low)} < {upper}"


def missing_text(condition: Condition) -> str:
    """Which undecided rows take the branch, to follow its test; empty if none does.

    An unlisted category is one that no branch names: no training row at the node had it, or none at all. Gaps in a
    column that had none in training are left to a footnote.
    """
    test = condition.test
    if len(condition.tests) > 1:
        return ""
    if isinstance(test, Presence):  # its own words say where gaps go, and any category is present
        return "or unlisted" if condition.unlisted_share and condition.names_unseen and not test.present else ""
    has_unlisted = condition.names_unseen or (isinstance(test, Membership) and test.has_others)
    kinds = ["missing"] * (condition.gaps_arrive and condition.missing_share > 0 and had_gaps(test))
    kinds += ["unlisted"] * (has_unlisted and condition.unlisted_share > 0)
    if not (undecided := "/".join(kinds)):
        return ""
    return f"or {share_text(condition.missing_share)} of {undecided}" if condition.fractional else f"or {undecided}"


def condition_text(condition: Condition, limit: int | None = None) -> str:
    """A branch's test and the missing values that take it. Surrogates are worded apart, by `surrogates_text`."""
    return f"{question_text(condition.test, limit)} {missing_text(condition)}".rstrip()


def surrogates_text(condition: Condition, limit: int | None = None) -> str:
    """When a row that lacks the tested value takes this branch; empty without surrogates."""
    if len(condition.tests) == 1:
        return ""
    tests = ", then ".join(question_text(test, limit) for test in condition.tests[1:])
    return f"if missing, ask {tests}; with none known, {'yes' if condition.missing_share else 'no'}"
