import pickle
from contextlib import nullcontext

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_moons

from fuzzysift import ElbowPCA, F1TransformClassifier, MFCClassifier
from fuzzysift.core.errors import Refusal
from fuzzysift.tables.catalogue import load

BOTH = pytest.mark.parametrize("kind", [F1TransformClassifier, MFCClassifier])


@BOTH
def test_the_default_learns_a_curved_boundary_on_any_number_of_threads(kind):
    X, y = make_moons(900, noise=0.15, random_state=0)
    one, two = (kind(random_state=0, n_jobs=jobs).fit(X[:600], y[:600]) for jobs in (1, 2))
    assert one.score(X[600:], y[600:]) > 0.96
    np.testing.assert_array_equal(one.predict_proba(X), two.predict_proba(X))
    best = one.history_.loc[one.history_.validation_brier.idxmin()]
    assert (one.n_nodes_, one.n_components_) == (best.n_nodes, best.n_components)


def test_only_the_published_variant_depends_on_the_order_of_labels():
    X, y = load_wine(return_X_y=True)
    swap = np.array([1, 0, 2])

    def changes(model):
        return not np.allclose(
            model.fit(X, y).predict_proba(X), model.fit(X, swap[y]).predict_proba(X)[:, swap]
        )

    assert not changes(F1TransformClassifier(3, 4))
    assert changes(F1TransformClassifier.paper())


@BOTH
@pytest.mark.parametrize("jitter", [0.0, 0.01])
def test_validation_keeps_duplicates_and_groups_whole(kind, jitter):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(120), 6)
    X = rng.normal(size=(120, 4))[patient] + jitter * rng.normal(size=(720, 4))
    y = rng.integers(2, size=120)[patient]
    model = kind(random_state=0).fit(X, y, groups=patient if jitter else None)
    assert model.history_.validation_accuracy.max() < 0.66


@BOTH
def test_the_published_search_stops_at_theta_or_at_its_cap(kind):
    X, y = make_moons(300, noise=0.2, random_state=0)
    history = kind.paper(n_components=2, theta=0.95).fit(X, y).history_
    assert history.n_nodes.tolist() == list(range(3, 3 + len(history)))
    assert (history.train_accuracy >= 0.95).tolist() == [False] * (len(history) - 1) + [True]
    assert kind.paper(theta=2).fit(X, y).n_nodes_ == 30


def test_the_literal_algorithm_refuses_wine_and_fails_without_its_check():
    wine = load("wine_red")
    with pytest.raises(Refusal, match=r"Data cannot be classified.*\d% of the cells are empty"):
        F1TransformClassifier.literal(n_components=5).fit(wine.features, wine.labels)
    waived = F1TransformClassifier.literal(n_components=5, n_nodes=10, require_dense=False)
    repaired = F1TransformClassifier.paper(n_components=5, n_nodes=10)
    assert waived.fit(wine.features, wine.labels).history_.train_accuracy[0] < 0.15
    assert repaired.fit(wine.features, wine.labels).history_.train_accuracy[0] > 0.7


@BOTH
def test_scores_from_a_separate_pca_give_the_same_model(kind):
    X, y = load_wine(return_X_y=True)
    scores = ElbowPCA(12).fit_transform(X)
    staged = kind(3, 4, reduce=False, variant="paper").fit(scores, y)
    direct = kind(3, 4, variant="paper").fit(X, y)
    assert np.mean(staged.predict(scores) == direct.predict(X)) > 0.98
    assert kind(reduce=False, random_state=0).fit(scores, y).score(scores, y) > 0.9


def test_partial_fit_learns_a_late_class_in_constant_memory():
    rng = np.random.default_rng(0)
    model, sizes = F1TransformClassifier(2, 6), []
    for batch in range(6):
        X = rng.random((3000, 2))
        y = np.array(["a", "b", "c"])[np.minimum(3 * X[:, 0], 2 if batch else 1).astype(int)]
        with nullcontext() if batch else pytest.warns(match="first batch lacks some classes"):
            sizes.append(len(pickle.dumps(model.partial_fit(X, y, classes=["c", "a", "b"]))))
    assert model.score(X, y) > 0.9
    assert sizes[-1] <= 1.05 * sizes[1]
    with pytest.raises(Refusal, match="are new"):
        model.partial_fit(X[:1], ["d"])


def test_far_points_get_probabilities():
    X, y = load_wine(return_X_y=True)
    for model in F1TransformClassifier(4, 9), F1TransformClassifier.paper(n_nodes=9):
        np.testing.assert_allclose(model.fit(X, y).predict_proba(-1e9 * X).sum(axis=1), 1)


def test_too_many_components_are_refused():
    X = np.random.default_rng(0).normal(size=(100, 40))
    with pytest.raises(Refusal, match="too large"):
        F1TransformClassifier.paper(n_components=30).fit(X, X[:, 0] > 0)
