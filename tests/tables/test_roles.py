import pytest
from pydantic import ValidationError

from fuzzysift.core.errors import Refusal


def test_a_site_is_text_and_no_feature(clinic, read):
    table = read(clinic.assign(centre=[1, 2, 3] * 20), site="Centre")
    assert table.sites.name == "centre"
    assert table.sites.tolist() == ["1", "2", "3"] * 20
    assert "centre" not in table.features
    with pytest.raises(Refusal, match="Give every row a site"):
        read(clinic.assign(centre=[1, 2, None] * 20), site="centre")


def test_a_covariate_is_a_feature_whatever_it_looks_like(clinic, read):
    table = read(clinic.assign(order=range(60)), adjust=["Order"])
    assert table.covariates == ["order"]
    assert "order" in table.features
    with pytest.raises(Refusal, match="both name 'site'"):
        read(clinic, adjust=["site"], ignore=["site"])


def test_a_subgroup_may_be_a_feature_ignored_or_the_site(clinic, read):
    names = ["c.r.p", "platelets", "site"]
    table = read(clinic, subgroup=names, ignore=["platelets"], site="site")
    assert table.subgroups.to_dict("list") == clinic[names].to_dict("list")
    assert list(table.features) == ["âge {years}", "c.r.p"]


def test_a_threshold_is_a_probability_of_one_of_two_classes(clinic, read):
    with pytest.raises(ValidationError):
        read(clinic, threshold=1)
    with pytest.raises(Refusal, match=r"--threshold .* needs two classes"):
        read(clinic.assign(diagnosis=list("abc") * 20), threshold=0.2)
