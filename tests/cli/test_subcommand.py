"""Every command's help, and the mistakes that people make in typing one."""

import re
import shlex
import sys

import click
import pytest
from support.command import COMMAND, finish, refusal, run, start

import hornbeam as hb
from hornbeam.cli import app


def test_the_version():
    assert run("--version").stdout == f"hornbeam {hb.__version__}\n"


def test_the_list_of_commands_loads_none_of_the_library():
    status, out, imports = finish(start([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]))
    assert status == 0 and all(f"\n  {name} " in out for name in app.commands)
    assert not {line.split("|")[-1].strip() for line in imports.splitlines()} & {"numpy", "polars", "rich"}


@pytest.mark.parametrize("name", app.commands)
def test_help_fits_80_columns_and_lists_each_option_once_without_its_type(name):
    text, command = run(name, "--help").stdout, app.get_command(None, name)
    assert run("help", name).stdout == text
    assert max(map(len, text.splitlines())) <= 80
    assert not re.search(r"<\w+>|BOOLEAN|INTEGER|FLOAT|\bNone\b|x>=", text)
    listed = [flag for term in re.findall(r"^  (-\S+(?: --\S+)?)", text, re.M) for flag in re.split(", |/", term)]
    taken = [
        flag for each in command.params if isinstance(each, click.Option) for flag in each.opts + each.secondary_opts
    ]
    assert sorted(listed) == sorted([*taken, "-h", "--help"])


@pytest.mark.parametrize("name", app.commands)
def test_the_examples_parse(name):
    examples = run(name, "--help").stdout.partition("\nExamples:\n")[2].splitlines()
    assert examples
    for example in examples:
        words = shlex.split(example.partition(" < ")[0])
        assert not app.get_command(None, name).make_context(name, words[words.index(name) + 1 :]).args


def test_pythons_spellings_and_capitals_are_taken(in_an_empty_folder):
    run("fit", "example:loan", "-a", "C4.5", "--max_depth", 1, "--prune", "Entropy-Loss", "--no_score", "-o", "m.json")
    tree = hb.load("m.json")
    assert (tree.settings.algorithm, tree.depth) == ("c45", 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit loans.csv -t paid back", "Did not expect 'back'. Put quotes around a name with spaces"),
        ("show model.json tree.svg", "as in:\n  hornbeam show model.json -o tree.svg"),
        ("fit loans.csv --max-leaves 3", "--max-leaf-nodes"),
        ("fit loans.csv --max-depth three", "'three' is not a valid whole number"),
        ("fit loans.csv --max-depth -1", "-1 is not in the range"),
        ("fit loans.csv -a c5", "'c5' is not one of 'cart', 'c45', 'id3', 'chaid'"),
        ("evaluate model.json", "Missing argument 'FILE'"),
        ("train loans.csv", "No such command 'train'"),
    ],
)
def test_a_malformed_line_is_named_and_ends_with_status_2(line, message):
    assert message in run(*line.split(), status=2).stderr


def test_a_table_in_the_models_place(penguin_tree):
    hb.datasets.load("penguins")[0].write_csv("new.csv")
    assert "Name the model first" in refusal("predict", "new.csv", "model.json")


def test_an_option_of_sql_chooses_sql(penguin_tree):
    assert (
        run("export", "model.json", "--dialect", "sqlite").stdout.strip()
        == hb.to_sql(penguin_tree, dialect="sqlite").strip()
    )
