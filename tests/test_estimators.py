import pytest
from sklearn.utils.estimator_checks import check_estimator

import fuzzysift

CLASSES = [getattr(fuzzysift, name) for name in fuzzysift.__all__ if name[0].isupper()]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", CLASSES)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator())
