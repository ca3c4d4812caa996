"""`hornbeam fit`: learn a tree from a file, print it, save it and score it."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Annotated

from hornbeam.cli.console import note, progress_bar, say
from hornbeam.cli.figures import scores_text, weight_kind_notes
from hornbeam.cli.new_tree import ModelOutput, check_model_output, note_where_saved, print_tree
from hornbeam.cli.options.declaring import Option
from hornbeam.cli.options.distributed import ClusterOptions, MaxBins
from hornbeam.cli.options.input_files import DataFile, FileOptions, ValidationOptions
from hornbeam.cli.options.learning import GrowthOptions, PruningOptions
from hornbeam.cli.options.recipe import make_learner
from hornbeam.cli.options.targets import TargetOptions
from hornbeam.data.citing import cited, tallied
from hornbeam.data.labelled_rows import TrainingRows
from hornbeam.errors import HornbeamError
from hornbeam.files.labelled import LabelledFile
from hornbeam.files.training import read_training, read_validation
from hornbeam.fit.learner import Learner
from hornbeam.language import marked, tr, tr_in
from hornbeam.prune import ErrorBased
from hornbeam.tree.model_file import save
from hornbeam.tree.tree import Tree
from hornbeam.validate.honest import HonestScore, honest_score
from hornbeam.validate.leaks import perfect_predictors

EXAMPLES = (
    "hornbeam fit loans.xlsx --target repaid -o model.json",
    "hornbeam fit loans.csv -t repaid --max-leaf-nodes 8 --cost no=5",
    "hornbeam fit loans.csv -t repaid --round-cuts --event no --increasing debt",
    "hornbeam fit train.csv -t repaid --prune rep --validation check.csv",
    "hornbeam fit policies.csv -t claims --exposure years",
    "hornbeam fit example:watermelon2 --algorithm id3 --lang zh",
)
ROWS_FOR_A_STEADY_SCORE = 30
LEAK_REMARK = marked(
    "{feature} alone predicts {target} perfectly on held-out rows. That is usually a leak: "
    "if it is known only after the outcome, leave it out with --ignore."
)

Fitted = tuple[Tree, Callable[[], HonestScore]]  # a tree, and the way to its score


def fit(
    file: DataFile,
    goal: TargetOptions,
    pruning: PruningOptions,
    growth: GrowthOptions,
    validation: ValidationOptions,
    reading: FileOptions,
    cluster: ClusterOptions,
    max_bins: MaxBins = None,
    output: ModelOutput = None,
    no_score: Annotated[bool, Option("Skip the second fit, which gives the score.")] = False,
) -> None:
    """Learn a tree from all the rows of a table, print it, and score the method on held-out rows.

    Only --target is needed: by default, a CART tree is grown and then pruned by cross-validation.
    """
    check_model_output(output, file, validation.validation)
    training = goal.of(file, reading)
    options = training.options
    # Without a header, columns match by position, so the same ones must go.
    checks = validation.beside(
        LabelledFile(file, options=replace(options, ignore=() if options.header else options.ignore))
    )
    on_cluster = cluster.is_wanted(file)
    if max_bins and not on_cluster:
        raise HornbeamError("--max-bins does not apply without --distributed or --scheduler.")
    learn = partial(_on_cluster, max_bins=max_bins) if on_cluster else _in_memory
    with cluster.connected(growth.n_jobs) if on_cluster else nullcontext():
        with progress_bar("Fitting", ends_cleanly=on_cluster):
            tree, score = learn(training, checks, goal, growth, pruning)
        note(*weight_kind_notes(growth.weight_kind, tree.settings.weight_kind))
        if output:
            save(tree, output)
        print_tree(tree)
        if not no_score:
            with progress_bar("Scoring", ends_cleanly=on_cluster):
                text = _score_text(score, tree)
            say(text)
    note_where_saved(output)


def _in_memory(
    file: LabelledFile, checks: LabelledFile | None, goal: TargetOptions, growth: GrowthOptions, pruning: PruningOptions
) -> Fitted:
    rows = read_training(file, task=goal.task, criterion=growth.criterion, keep=goal.keep or ())
    learner = make_learner(growth, pruning, rows, validates=checks is not None)
    arguments = rows.arguments() | (read_validation(checks, rows).as_validation() if checks else {})
    tree = learner.learn(**arguments, spellings=rows.spellings)
    _note_leaks(learner, rows)
    return tree, partial(honest_score, learner, **arguments, random_state=growth.random_state)


def _on_cluster(
    file: LabelledFile,
    checks: LabelledFile | None,
    goal: TargetOptions,
    growth: GrowthOptions,
    pruning: PruningOptions,
    max_bins: int | None,
) -> Fitted:
    from hornbeam.cluster import TrainingFiles

    def learner_for(growth: GrowthOptions, pruning: PruningOptions, rows: TrainingRows) -> Learner:
        learner = make_learner(growth, pruning, rows, validates=checks is not None)
        learner.max_bins = max_bins or learner.max_bins
        if isinstance(learner.prune, ErrorBased) and pruning.raising is None:
            learner.prune.raising = False
        return learner

    files = TrainingFiles(file, task=goal.task, criterion=growth.criterion, keep=goal.keep or (), validation=checks)
    # Refusals come before the pass that finds all the classes, which the other options may name.
    files.check(
        learner_for(
            replace(growth, class_weight=None, event=None, costs=None), replace(pruning, priors=None), files.sample
        )
    )
    learner = learner_for(growth, pruning, replace(files.sample, y=files.classes))
    with warnings.catch_warnings(record=True) as caught:
        tree = files.learn(learner)
    note(*(str(warning.message) for warning in caught if "max_leaf_nodes" in str(warning.message)))
    _note_leaks(learner, files.sample)
    return tree, partial(files.honest_score, learner, growth.random_state)


def _note_leaks(learner: Learner, rows: TrainingRows) -> None:
    for name in perfect_predictors(learner, **rows.arguments()):
        note(tr(LEAK_REMARK, feature=cited(name), target=cited(rows.y.name)))


def _score_text(score: Callable[[], HonestScore], tree: Tree) -> str:
    try:
        scores, n_others, n_leaves = score()
    except HornbeamError as error:
        return tr("No honest score. {reason}", reason=tr_in("reason", str(error)))
    unseen = tallied(scores.n_rows, "unseen row")
    sentence = marked("Honest score: {scores} on {unseen}, from a separate fit on the other {others:,}.")
    text = tr(sentence, scores=scores_text(scores, tree), unseen=unseen, others=n_others)
    if n_leaves == 1 < tree.n_leaves:
        text += tr(" That fit kept no split, so the signal is weak: check this tree on other rows.")
    return text + tr(" So few rows make it a rough guide.") * (scores.n_rows < ROWS_FOR_A_STEADY_SCORE)
