"""The README and the manual: their examples run, pasted output is true, and links lead somewhere.

A page runs from top to bottom in an empty folder. A `python` block runs whole. In an `sh` block, the lines that start
with `hornbeam` or `python -c` run. An `output` block is what the block before it printed. A `text` block is only shown.
"""

import contextlib
import inspect
import io
import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support.command import run

import hornbeam as hb

ROOT = Path(__file__).parents[1]
EXAMPLE_PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = sorted({*EXAMPLE_PAGES, *ROOT.glob("*.md")})


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    return [token for token in tokens(page) if token.type == "fence"]


def run_python(source, names, where):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(source, where, "exec"), names)
    return printed.getvalue()


def run_line(line):
    match shlex.split(line, comments=True):
        case ["hornbeam", *arguments]:
            return run(*arguments).stdout
        case ["python", "-c", source]:
            return run_python(source, {}, "<command>")
    return ""


def pasted_and_printed(page):
    """Run the page, giving each `output` block with what was really printed."""
    names, printed = {"__name__": "__main__"}, ""
    for block in blocks(page):
        if block.info == "python":
            printed = run_python("\n" * (block.map[0] + 1) + block.content, names, str(page))
        elif block.info == "sh":
            printed = "".join(map(run_line, block.content.replace("\\\n", "").splitlines()))
        elif block.info == "output":
            yield block, "\n".join(line.rstrip() for line in printed.splitlines()).strip("\n")
        else:
            assert block.info or not re.search("^hornbeam ", block.content, re.M), "Mark commands as sh or as text."


@pytest.mark.parametrize("page", [page for page in EXAMPLE_PAGES if blocks(page)], ids=name_of)
def test_examples_run_and_print_what_is_pasted(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page.parent == ROOT:  # the README's commands are typed in a clone
        Path("docs").mkdir()
    for block, printed in pasted_and_printed(page):
        assert block.content.strip("\n") == printed, f"{name_of(page)}, line {block.map[0] + 1}"


def links(page):
    for token in tokens(page):
        yield from re.findall('<img src="(.*?)"', token.content) if token.type == "html_block" else ()
        for child in token.children or ():
            if child.type in ("link_open", "image"):
                yield MarkdownIt().normalizeLinkText(child.attrs.get("href") or child.attrs["src"])


def anchors(page):
    """The headings, as GitHub names them."""
    parsed = tokens(page)
    headings = [parsed[at + 1].content for at, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_resolve(page):
    assert [link for link in links(page) if "://" not in link and not resolves(link, page)] == []


def test_the_readme_lists_every_page():
    assert set(map(name_of, PAGES)) - set(links(ROOT / "README.md")) == {"README.md"}


def test_the_students_guide_has_the_same_examples_in_both_languages():
    english, chinese = (
        [re.sub("  # .*", "", block.content) for block in blocks(ROOT / "docs" / name)]
        for name in ("student.md", "student.zh.md")
    )
    assert english == chinese


@pytest.mark.parametrize("name", hb.__all__)
def test_public_names_have_a_docstring_and_a_place_in_the_reference(name):
    docstring = getattr(hb, name).__doc__
    assert docstring and not docstring.startswith(f"{name}(")  # a dataclass without one is given its signature
    assert re.search(rf"`(hb\.)?{name}\b", (ROOT / "docs/api.md").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["fit", "predict", "predict_proba", "apply", "score", "get_n_leaves", "get_depth"])
def test_the_estimators_methods_have_docstrings(name):
    assert inspect.getdoc(getattr(hb.CARTClassifier, name))
