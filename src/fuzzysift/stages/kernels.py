"""Compile one method's kernels, so that parallel jobs do not each compile them."""

import numpy as np
import pandas as pd

import fuzzysift
from fuzzysift.stages import artifacts
from fuzzysift.stages.job import Job


def compile_kernels(job: Job) -> None:
    X = np.random.default_rng(0).random((120, 4))
    estimator = getattr(fuzzysift, job.params["estimator"])().fit(X, X[:, 0] > 0.5)
    if hasattr(estimator, "predict"):
        estimator.predict(X)
    artifacts.write(pd.DataFrame({"estimator": [job.params["estimator"]]}), job.output["stamp"])
