"""Refit the rule card on all rows, and write it as a model, as text and as a workbook."""

from io import BytesIO
from typing import Any

from fuzzysift.core.errors import Refusal
from fuzzysift.evaluation.methods import build
from fuzzysift.evaluation.names import CARD
from fuzzysift.rules.workbook import write_workbook
from fuzzysift.stages.dataset import Dataset
from fuzzysift.stages.job import Job
from fuzzysift.stages.model_file import model_file


def final_card(job: Job, data: Dataset) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The files by their paths under `reports/`, and what the report says of the card."""
    card = build(CARD, job.params["seed"], **job.params["card"])
    try:
        card.fit(data.features, data.labels, groups=data.units())
    except Refusal:  # The folds met it too, and the report gives their reason.
        return {}, {}
    page = card.page(None if data.outcome.positive is None else data.facts["positive"])
    write_workbook(page, workbook := BytesIO())
    contents = {"txt": f"{page.text()}\n".encode(), "xlsx": workbook.getvalue()}
    if job.params["options"]:
        contents["fzs"] = model_file(job, data, card, CARD)
    stem = f"models/{job.params['folder']}.card"
    return {f"{stem}.{suffix}": content for suffix, content in contents.items()}, {
        "stem": stem,
        "title": page.scale.title,
        "rules": page.rules().to_dict("list"),
        "features": [page.names[column] for column in page.card.columns],
        "instructions": page.instructions(),
        "table": page.scale.table().to_dict("list"),
        "sentences": page.scale.sentences(),
    }
