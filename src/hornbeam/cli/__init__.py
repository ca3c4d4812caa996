"""The `hornbeam` command. Each subcommand is a function in NAME_command.py, which is loaded only if it is called."""

import importlib
import io
import sys

import click

from hornbeam import __version__

COMMANDS = {
    "Make a tree": {
        "fit": "Learn a tree from a table, print it and score it.",
        "edit": "Split, merge, cut or regrow the nodes of a saved tree.",
        "workbench": "Build a tree by hand, in the browser.",
        "refit": "Keep a tree's splits, and give it the figures of other rows.",
        "compare": "Find the learner and the pruner that suit a table.",
        "find-rules": "Find a few short rules that select segments of high risk.",
    },
    "Read it": {
        "show": "Print a tree, or draw it.",
        "explain": "Give the figures of its leaves, a node's splits or a row's path.",
        "working": "Work out its growth and pruning, formula by formula.",
    },
    "Validate it": {
        "evaluate": "Score a tree on labelled rows.",
        "drift": "Measure how far new rows have moved from its training rows.",
        "report": "Write a validation report, as a workbook or a page.",
    },
    "Put it to work": {
        "predict": "Add a tree's predictions to a table.",
        "export": "Write it as SQL, Python, ONNX, PMML, a graph or rules.",
        "compile": "Compile the kernels now, so that common jobs never wait.",
    },
}
FIRST_EXAMPLE = "hornbeam fit loans.csv --target repaid -o model.json"


class MainCommand(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            return None
        from hornbeam.cli.subcommand import Subcommand

        name = cmd_name.replace("-", "_")
        module = importlib.import_module(f"hornbeam.cli.{name}_command")
        return Subcommand(cmd_name, getattr(module, name), module.EXAMPLES)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [*args[1:], "--help"] if args[:1] == ["help"] else args)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)  # as a shell reports it

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, summaries in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in summaries.items()])

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Start with"):
            formatter.write_text(FIRST_EXAMPLE)
            formatter.write_text("hornbeam fit --help")


@click.group(
    "hornbeam",
    cls=MainCommand,
    commands=[click.Command(name) for summaries in COMMANDS.values() for name in summaries],  # only their names
    # Python's spelling of a parameter, such as --max_depth, is taken too.
    context_settings={
        "help_option_names": ["-h", "--help"],
        "token_normalize_func": lambda name: name.replace("_", "-"),
    },
)
@click.version_option(__version__, message="hornbeam %(version)s")
def app() -> None:
    """Learn one decision tree that a person can read, check and deploy: ID3, C4.5, CART or CHAID."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file or a pipe gets UTF-8 in any locale; a terminal gets escapes for what it cannot show.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    app(prog_name="hornbeam")
