"""Draw how many times longer than hornbeam each peer takes."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.external import PROGRAMS
from benchmarks.results import Results
from benchmarks.workloads import PYTHON_PEERS, WORKLOADS

# Okabe and Ito's colours, with a shape for each as well.
COLOURS = ("#0072B2", "#009E73", "#D55E00", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#777777")
MARKERS = "osD^vPX*"


def draw(results: Results, path: Path) -> None:
    """One line for each workload, at its largest measured size, on one thread."""
    ours = sorted(case for case in results if case.learner == "hornbeam" and case.threads == 1)
    largest = {case.workload: case for case in ours}
    cases = [largest[name] for name, workload in WORKLOADS.items() if name in largest and workload.goals]

    figure = Figure(figsize=(9, 1.6 + 0.27 * len(cases)), layout="constrained")
    axes = figure.subplots()
    for peer, colour, marker in zip(PYTHON_PEERS + PROGRAMS, COLOURS, MARKERS, strict=True):
        ratios = {
            line: theirs.seconds / results[case].seconds
            for line, case in enumerate(cases)
            if (theirs := results.get(case._replace(learner=peer)))
        }
        if ratios:
            axes.scatter(list(ratios.values()), list(ratios), c=colour, marker=marker, label=peer, zorder=3)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log")
    axes.set_xticks([0.5, 1, 2, 5, 10, 20, 50, 100])
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.xaxis.set_minor_formatter("")
    axes.set_xlabel("The peer's time over hornbeam's, on one thread (right of the line, hornbeam is faster)")
    axes.set_yticks(range(len(cases)), [f"{case.workload}, {case.rows:,} rows" for case in cases])
    axes.set_ylim(len(cases), -1)
    axes.grid(color="#E6E6E6")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=130)
