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
    card = build(CARD, job.params["seed"], kind=data.outcome.kind, **job.params["card"])
    try:
        card.fit(data.features, data.outcome, groups=data.units())
    except Refusal:  # The folds met it too, and the report gives their reason.
        return {}, {}
    page = card.page(*_stated(data))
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


def _stated(data: Dataset) -> list[Any]:
    """What the card gives the risk of: the positive class, or the event by the horizon."""
    if data.outcome.kind == "survival":
        return [[data.outcome.horizon]]
    return [] if getattr(data.outcome, "positive", None) is None else [data.facts["positive"]]
