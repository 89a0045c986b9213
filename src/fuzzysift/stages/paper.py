"""Publish the account of both papers."""

from fuzzysift.core.errors import Refusal
from fuzzysift.papers.account import paper_files
from fuzzysift.papers.printed import Rerun, Sonar
from fuzzysift.selection.filters import filter_scores
from fuzzysift.stages import artifacts
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job, Publication
from fuzzysift.stages.summary import finish, gather, listed, stacked


def report(job: Job) -> Publication:
    run = gather(job)
    if run.failures:  # The claims are about every dataset.
        raise Refusal(listed(run.failures))
    data = Dataset(job)
    variables, verdicts, binary = (
        artifacts.read(job.input[name]) for name in ("variables", "verdicts", "binary")
    )
    # All seeds' verdicts and binary tables are stacked, the first on top.
    judged = verdicts.head(len(variables)).drop(columns=variables.columns, errors="ignore")
    sonar = Sonar(
        data.features,
        data.labels,
        variables.join(judged),
        binary.head(len(data.rows)),
        filter_scores(data.features, data.labels),
    )
    rerun = Rerun(run, stacked(job, "scree", {}), stacked(job, "leaks", {}), sonar)
    return finish(job, "paper", run, paper_files(rerun))
