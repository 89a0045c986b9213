import json

import pytest
import yaml
from scenarios import ROOT

from fuzzysift.core.errors import Refusal
from fuzzysift.runtime.plan import folder_name
from fuzzysift.settings import Config, check_config

SHIPPED = yaml.safe_load((ROOT / "config.yaml").read_text())


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"fold": 3}, "fold is not a setting. Did you mean folds?"),
        ({"folds": 1}, "folds: Input should be greater than or equal to 2"),
        ({"seed": "any"}, "seed: Input should be a valid integer"),
        ({"datasets": ["sonnar"]}, "'sonnar'"),
        ({"classifiers": ["svm"]}, "must include f1_boost"),
        ({"methods": {"svm": {"gama": 1}}}, "methods.svm.gama is not a setting"),
        ({"overrides": {"pima": {"repeats": 0}}}, "overrides.pima.repeats"),
        ({"overrides": {"pimma": {}}}, "Did you mean pima?"),
        ({"paper": {"published": {"seed": 3}}}, "paper.published.seed is not a setting"),
        ({"tables": {"t": {"path": "t.csv", "taget": "y"}}}, "tables.t.taget"),
    ],
)
def test_a_wrong_key_or_value_is_named(change, named):
    with pytest.raises(Refusal) as refusal:
        check_config(SHIPPED | change)
    assert named in str(refusal.value)


def test_a_datasets_settings_lie_over_the_papers_and_the_general_ones():
    config = check_config(SHIPPED)
    adult = config.study("adult", for_paper=True).published
    assert (adult.components, adult.seeds) == (9, SHIPPED["paper"]["published"]["seeds"])
    assert config.study("ecoli").published.model_dump() == SHIPPED["published"]


def test_the_schema_for_editors_is_up_to_date():
    stored = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())
    assert stored == Config.model_json_schema(), "docs/architecture.md says how to renew it"


def test_different_names_get_different_safe_folders():
    names = ["a b", "a-b", "A B", "../a b", "á b", "{a}", "表", "x" * 300]
    folders = [folder_name(name) for name in names]
    assert len(set(folders)) == len(names)
    assert all(folder.replace("-", "").isalnum() and len(folder) <= 60 for folder in folders)
