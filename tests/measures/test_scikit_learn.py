import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from ltacore import CalibratedMean, InputError
from tests.measures.tables import half_useless

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")

TABLE = half_useless(100, 0)
X, Y = TABLE.X, TABLE.y

_OWN_WORDS = "It is refused, in other words than scikit-learn's"
EXPECTED_FAILURES = {
    "check_all_zero_sample_weights_error": _OWN_WORDS,
    "check_complex_data": _OWN_WORDS,
    "check_estimators_empty_data_messages": _OWN_WORDS,
    "check_fit2d_1sample": _OWN_WORDS,
    "check_fit2d_predict1d": _OWN_WORDS,
    "check_n_features_in_after_fitting": _OWN_WORDS,
    "check_requires_y_none": _OWN_WORDS,
    "check_sample_weight_equivalence_on_dense_data": "Weights are relative, and do not count as more rows",
    "check_supervised_y_2d": "A column of outcomes is taken without a warning",
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_scikit_learns_own_checks():
    results = check_estimator(CalibratedMean(n_knots=1, intervals=False), on_fail=None)
    assert {each["check_name"] for each in results if each["status"] == "failed"} <= set(EXPECTED_FAILURES)
    assert len(results) > 40


@pytest.mark.parametrize("intervals", [True, False])
@pytest.mark.parametrize("names", [list(X), range(4)])
def test_a_notebook_can_show_it(intervals, names):
    model, table = CalibratedMean(intervals=intervals), X.set_axis(names, axis=1)
    assert "CalibratedMean" in model._repr_html_() and "CalibratedMean" in model.fit(table, Y)._repr_html_()
    assert list(model.set_output(transform="pandas").transform(table)) == list(names)
    assert "Ridge" in make_pipeline(model, Ridge()).fit(X, Y)._repr_html_()


def test_it_is_a_step_of_a_pipeline_that_keeps_names():
    pipeline = make_pipeline(CalibratedMean(), Ridge(1e-3)).set_output(transform="pandas").fit(X, Y)
    assert pipeline[:-1].get_feature_names_out().tolist() == pipeline[-1].feature_names_in_.tolist() == list(X)
    assert pipeline.score(X, Y) > 0.8
    with pytest.raises(InputError, match="not equal to feature_names_in_"):
        pipeline[0].get_feature_names_out(list("wxyz"))


def test_an_arrow_tables_columns_are_found_by_name():
    model, reordered = CalibratedMean().fit(pa.table(X), Y), pa.table(X.iloc[:, ::-1])
    np.testing.assert_array_equal(model.predict(reordered), model.predict(X))
    assert isinstance(model.transform(reordered), pd.DataFrame)
