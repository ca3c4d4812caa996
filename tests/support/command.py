"""Running the command, in this process or in one of its own."""

import os
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

import hornbeam
from hornbeam.cli import app

TABLES = Path(hornbeam.__file__).parent / "datasets"
COMMAND = [sys.executable, "-m", "hornbeam"]


def run(*arguments, status=0, stdin=None):
    """The result, with `stdout` and `stderr`. An exception that would print a traceback fails the test."""
    result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def refusal(*arguments):
    """The one line with which the command refuses."""
    line = run(*arguments, status=1).stderr.splitlines()[-1]
    assert line.startswith("Error: ")
    return line


def start(arguments, env=(), **options):
    """A process with piped output. It compiles nothing unless `env` says otherwise."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
    environment = os.environ | {"HORNBEAM_COMPILE": "never"} | {name: str(value) for name, value in dict(env).items()}
    return subprocess.Popen(list(map(str, arguments)), env=environment, **options)


def finish(process):
    """Its exit status, standard output and standard error."""
    try:
        out, err = process.communicate(timeout=180)
    finally:
        process.kill()
    return process.returncode, out, err
