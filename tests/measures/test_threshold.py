import numpy as np
import pytest
from sklearn import metrics

from ltacore import CalibratedMean, InputError
from ltacore.measures.threshold import best_threshold, confusion, threshold_curve
from ltacore.studies.simulate import simulate_plagiarism


def test_the_curve_and_the_counts_match_scikit_learn_with_ties():
    rng = np.random.default_rng(0)
    predicted = rng.integers(8, size=200) / 7
    positive = rng.random(200) < predicted**2
    curve = threshold_curve(predicted, positive)
    assert len(curve) == 8
    for threshold, *ratios in curve.itertuples(index=False):
        called, counts = predicted >= threshold, confusion(predicted, positive, threshold)
        expected = metrics.precision_recall_fscore_support(positive, called, average="binary")[:3]
        np.testing.assert_allclose([ratios, [counts.precision, counts.recall, counts.f]], [expected, expected])
        assert counts.accuracy == metrics.accuracy_score(positive, called)
        np.testing.assert_array_equal(counts.table, metrics.confusion_matrix(positive, called, labels=[True, False]))
    assert confusion(predicted, positive, best_threshold(predicted, positive)).f == curve["f"].max()


def test_adjacent_floats_are_told_apart():
    predicted, positive = [1.0, np.nextafter(1.0, 2.0)], [False, True]
    assert confusion(predicted, positive, best_threshold(predicted, positive)).f == 1


def test_a_model_gives_the_classifier_for_a_cut_off():
    (X, y), (new_X, new_y) = simulate_plagiarism(4000, 0), simulate_plagiarism(4000, 1)
    model = CalibratedMean.paper(solver="nnls").fit(X, y)
    classifier = model.classifier(X, y, cutoff=0.5)
    assert classifier.confusion(new_X, new_y).f == metrics.f1_score(new_y >= 0.5, classifier.predict(new_X)) > 0.7
    with pytest.raises(InputError, match="No row reaches the cut-off"):
        model.classifier(X, y, cutoff=2)


def test_labels_keep_their_places_among_rows_that_lack_the_highest():
    X, y = simulate_plagiarism(300, 0)
    labels = np.array(["low", "medium", "high"])[np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))]
    classifier, lower = CalibratedMean(n_knots=0).fit(X, labels).classifier(X, labels, cutoff=1), labels != "high"
    assert classifier.confusion(X[lower], labels[lower]).table.loc["positive"].sum() == 0
