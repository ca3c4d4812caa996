"""Fitting, scoring and predicting on files too large for memory: each piece of a file is a Dask task.

It needs the [dask] extra. Work runs on the active client, such as one from `connected`, or else on Dask's threads.
"""

from hornbeam.cluster.applying import evaluate_files, predict_files
from hornbeam.cluster.connecting import connected
from hornbeam.cluster.training_files import TrainingFiles

__all__ = ["TrainingFiles", "connected", "evaluate_files", "predict_files"]
