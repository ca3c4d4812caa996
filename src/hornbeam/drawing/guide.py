"""How to read a tree, and why its splits won, in words for someone who has never seen one."""

from hornbeam.data.wording import count_text, printable
from hornbeam.drawing.cards import CardRenderer
from hornbeam.explain.text import event_name
from hornbeam.language import marked, tr
from hornbeam.tree.tree import Tree


def event_in_full(tree: Tree) -> str:
    """With its column, since a bare "yes" under a question reads as the answer to it."""
    return f"{printable(tree.schema.target)} = {event_name(tree)}"


def reading_line(tree: Tree) -> str:
    if tree.event is None:
        return tr("Start at the top and follow the answers down to a leaf, which gives the prediction.")
    sentence = marked("Start at the top and follow the answers down to a leaf, which gives the rate of {event}.")
    return tr(sentence, event=event_in_full(tree))


def purpose_text(tree: Tree) -> str:
    sentence = marked("This tree predicts {target}. Its questions sort the {rows} into groups, called leaves.")
    return tr(sentence, target=printable(tree.schema.target), rows=count_text(tree.rows[0]))


def reading_tips(renderer: CardRenderer) -> list[str]:
    tips = [
        tr("A card with a question divides its rows. Each card below it stands under one answer."),
        tr("A card without a question is a leaf. Its heading ends in what is predicted for its rows."),
        tr("A card that counts more leaves is folded. Click the count to unfold it."),
    ]
    if renderer.tree.settings.is_chaid:
        tips.append(tr("The smaller a question's adjusted p, the less chance alone can explain how its groups differ."))
    if not renderer.is_coloured:
        return tips
    tips.append(tr("The wider a branch, the more rows take it."))
    if renderer.tree.event is not None:
        sentence = marked("Lift is a card's rate of {event} over that of all rows: at 2, it is twice as common there.")
        return [*tips, tr(sentence, event=event_in_full(renderer.tree))]
    if renderer.tree.is_classifier:
        return [*tips, tr("A card's bar shows how likely each class is.")]
    return [*tips, tr("A card's dot is its prediction, and the band around it shows the spread.")]


def score_note(tree: Tree) -> str:
    """What the split tables' score is."""
    if tree.settings.is_chaid:
        return tr("The score counts the zeros of the adjusted p-value: 2 is a p of 0.01, and 3 one of 0.001.")
    if not tree.is_classifier:
        return tr("The score is how much a split lowers the {loss}.", loss=tr(tree.objective.loss_name))
    if tree.settings.criterion.endswith("gain_ratio"):
        return tr(
            "The score is the gain ratio: how much less mixed a split leaves the classes, "
            "divided by how finely it breaks up the rows."
        )
    sentence = marked("The score is how much less mixed a split leaves the classes, as measured by {measure}.")
    return tr(sentence, measure=tr("Gini" if tree.settings.criterion == "gini" else "entropy"))


def verdict(own: tuple[str, str], competitor: tuple[str, str] | None, lead: float, is_chosen: bool) -> str:
    """Why a node has its split. `own` and the best `competitor` are each a feature and its score."""
    if competitor is None:
        return tr("A person chose this split." if is_chosen else "No other feature can split these rows.")
    if is_chosen:
        sentence = marked(
            "A person chose to split on {own}, which scores {ours}. The best other, {competitor}, scores {theirs}."
        )
    elif own[1] == competitor[1]:
        sentence = marked("{own} ({ours}) and {competitor} ({theirs}) separate these rows equally well.")
    elif lead > 0:
        sentence = marked(
            "{own} separates these rows best, with a score of {ours}. Next comes {competitor}, with {theirs}."
        )
    else:
        sentence = marked("{own} scores {ours}. {competitor} scores more on these rows, {theirs}, but was not taken.")
    return tr(sentence, own=own[0], ours=own[1], competitor=competitor[0], theirs=competitor[1])
