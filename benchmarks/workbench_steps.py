"""Time each step in the workbench, from the click in Chromium until the new tree and its scores are painted."""

import argparse
import shutil
import statistics
import tempfile
import threading
import time
from pathlib import Path

import polars as pl
from playwright.sync_api import Page, sync_playwright

import hornbeam as hb
from benchmarks import data, markdown
from hornbeam.workbench.server import WorkbenchServer

COLUMNS = 30
# Seconds from the request until the tree is painted, the node's competing splits are listed, and all the cards and
# tables have come.
TIMED = """async ([name, fields]) => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const start = performance.now();
  if (!(await workbench.step(name, fields, fields.node ?? 0))) throw new Error(byId("notice").textContent);
  await frame();
  const times = [performance.now()];
  for (const id of ["study", "leaves"]) {
    while (byId(id).ariaBusy === "true") await new Promise((done) => setTimeout(done, 10));
    times.push(performance.now());
  }
  return times.map((time) => (time - start) / 1000);
}"""
STEPS = {
    "Take another split at the root": ("takesplit", {"node": 0, "split": {"feature": "x1"}}),
    "The same, and grow on below": ("takesplit", {"node": 0, "split": {"feature": "x1"}, "regrow": True}),
    "Type two cuts at node 3": ("takesplit", {"node": 3, "split": {"feature": "x2", "cuts": ["-0.5", "0.5"]}}),
    "Regroup categories at node 1": ("takesplit", {"node": 1, "split": {"feature": "text", "groups": [1, 2] * 4}}),
    "Grow one level at node 2": ("growlevel", {"node": 2}),
    "Grow node 2 again": ("growall", {"node": 2}),
    "Grow the whole tree again": ("growall", {"node": 0}),
    "Merge nodes 3 and 4": ("mergenodes", {"nodes": [3, 4]}),
    "Cut node 7": ("cutnode", {"node": 7}),
}


def write_table(path: Path, rows: int) -> None:
    """Numbers, and one column of eight categories."""
    table = data.continuous(rows, COLUMNS)
    frame = pl.DataFrame(table.X[:, :-1], [f"x{j}" for j in range(COLUMNS - 1)])
    text = pl.Series("text", [f"kind {k}" for k in (table.X[:, -1] * 1000 % 8).astype(int)])
    frame.with_columns(text, pl.Series("y", table.y)).write_parquet(path)


def time_steps(page: Page, workbench: hb.Workbench, repeats: int) -> None:
    """Each step is taken from the default tree, and undone. The first round compiles, and is left out."""
    undoing, meter = [], page.context.new_cdp_session(page)
    meter.send("Performance.enable")

    def cpu_seconds() -> float:
        """Of this process, which holds the server, and of the page's. Other work on the machine hardly moves them."""
        metrics = {each["name"]: each["value"] for each in meter.send("Performance.getMetrics")["metrics"]}
        return time.process_time() + metrics["ProcessTime"]

    def timed(step: tuple[str, dict]) -> list[float]:
        before = cpu_seconds()
        return [*page.evaluate(TIMED, step), cpu_seconds() - before]

    for label, step in STEPS.items():
        runs = []
        for _ in range(repeats + 1):
            runs.append(timed(step))
            leaves = workbench.tree.n_leaves
            undoing.append(timed(("goto", {"position": 0})))
        print_row(label, leaves, runs[1:])
    print_row("Undo", workbench.tree.n_leaves, undoing[1:])


def print_row(label: str, leaves: int, runs: list[list[float]]) -> None:
    medians = (markdown.duration(statistics.median(seconds)) for seconds in zip(*runs, strict=True))
    print(markdown.row([label, leaves, *medians]), flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.workbench_steps", description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--algorithm", default="cart")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        write_table(path := Path(folder, "table.parquet"), options.rows)
        workbench = hb.Workbench(path)
        workbench.start(target="y", algorithm=options.algorithm)
        server = WorkbenchServer(workbench)
        threading.Thread(target=server.run, args=[[server.listener]], daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(server.address)
        page.wait_for_selector("#competitors", timeout=300_000)
        print(
            markdown.table(
                ["Step", "Leaves", "Tree and scores", "Competing splits", "All cards and tables", "CPU for all"]
            )
        )
        time_steps(page, workbench, options.repeats)
        server.should_exit = True


if __name__ == "__main__":
    main()
