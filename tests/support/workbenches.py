"""A table of loans for the workbench, and a server for it on this machine."""

import http.client
import json
import runpy
import threading
from contextlib import chdir, contextmanager

import numpy as np
import polars as pl

import hornbeam as hb
from hornbeam.workbench.server import WorkbenchServer


def loans(n=160):
    random = np.random.default_rng(0)
    income, region = random.integers(10, 90, n) * 1000, random.choice(["east", "north", "south", "west"], n)
    risk = (income < 40_000) + 0.7 * (region == "north") + random.normal(0, 0.35, n)
    return pl.DataFrame(
        {
            "loan_id": np.arange(n),
            "income": [None if k % 16 == 0 else int(value) for k, value in enumerate(income)],
            "region": [None if k % 20 == 7 else str(value) for k, value in enumerate(region)],
            "opened": np.datetime64("2020-01-01") + random.integers(900, size=n).astype("timedelta64[D]"),
            "years": random.integers(1, 6, n),
            "claims": random.poisson(np.exp(risk)),
            "outcome": np.where(risk > 0.8, "bad", "good"),
        }
    )


def loans_file(folder, name="loans.csv"):
    loans().write_csv(folder / name)
    return folder / name


def saved(tree, folder):
    hb.save(tree, folder / "compared.json")
    return (folder / "compared.json").read_bytes()


def replayed(script, folder):
    """The model file that a script writes, when it is run in a folder of its own."""
    (own := folder / "elsewhere").mkdir(exist_ok=True)
    (own / "replay.py").write_text(script, encoding="utf-8")
    with chdir(own):
        runpy.run_path("replay.py")
    return (own / "replayed.json").read_bytes()


@contextmanager
def serving():
    """A test gives it a `workbench` of its own."""
    server = WorkbenchServer(hb.Workbench("example:loan"))
    thread = threading.Thread(target=server.run, args=[[server.listener]])
    thread.start()
    try:
        yield server
    finally:
        server.should_exit = True
        thread.join()


def request(port, body, headers, method="POST", path="/api"):
    """The status, and the answer."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        response = connection.getresponse()
        content = response.read()
        return response.status, json.loads(content) if "json" in response.getheader("Content-Type") else content
    finally:
        connection.close()
