import io

import numpy as np
import openpyxl
import pytest

import ltacore
from tests.criteria.tables import exported
from tests.export.libreoffice import calculated, sheets
from tests.export.test_sql import widest
from tests.measures.tables import EXPORTED, WHOLE, awkward_export, whole_export

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    """Each model, its new rows, and its Score sheet. In the plain models' sheets, every other gap is typed as text."""
    plain, whole = [awkward_export(**settings) for settings in EXPORTED], list(map(whole_export, WHOLE))
    typed = [
        (m, new.astype(object).mask(new.isna() & (np.arange(len(new)) % 2 == 1)[:, None], "n/a")) for m, new in plain
    ]
    scored = calculated(typed + whole, tmp_path_factory.mktemp("workbooks"))
    return [(*case, sheet) for case, sheet in zip(plain + whole, scored, strict=True)]


@pytest.mark.parametrize("index", range(len(EXPORTED + WHOLE)), ids=map(str, EXPORTED + WHOLE))
def test_the_formulas_match_predict(recalculated, index):
    model, new, sheet = recalculated[index]
    assert sheet["prediction"][len(new) :].isna().all()
    sheet, expected = sheet.head(len(new)), model.predict(new, context=new)
    np.testing.assert_allclose(sheet["prediction"].astype(float), expected, rtol=0, atol=1e-6)
    calibrated = sheet.filter(like=", calibrated").astype(float)
    np.testing.assert_allclose(calibrated, model.transform(new), rtol=0, atol=1e-6)
    assert sheet["note"].notna().tolist() == [bool(flag) for flag in model.flags(new, context=new)]
    if model.outcome_ != "number":
        labels = model.classes_[model.predict_proba(new, context=new).argmax(axis=1)]
        assert sheet["label"].fillna("").tolist() == np.where(np.isnan(expected), "", labels).tolist()


def test_the_widest_models_keep_to_excels_longest_formula():
    X = np.random.default_rng(0).random((60, 40))
    ranked = ltacore.CriteriaRegressor("owa", n_knots=41, gamma=1.0, intervals=False).fit(X, X.min(axis=1))
    for model in (widest()[0], ranked, exported("wowa", "capped")[0]):
        row = openpyxl.load_workbook(io.BytesIO(model.workbook(n_rows=1)))["Score"][2]
        assert max(len(cell.value) for cell in row if cell.data_type == "f") < 8192


def test_names_stay_text_and_the_stored_examples_are_right():
    model, new = awkward_export()
    content = model.workbook(n_rows=5)
    cells = [cell for sheet in openpyxl.load_workbook(io.BytesIO(content)) for row in sheet.rows for cell in row]
    assert {cell.parent.title for cell in cells if cell.data_type == "f" and cell.row > 1} == {"Score"}
    assert all(cell.data_type == "s" for cell in cells if cell.row == 1)
    book = sheets(content)
    assert book["Weights"]["measure"].tolist() == book["Curves"]["measure"].unique().tolist() == list(new.columns)
    examples = book["Score"].head(3)
    np.testing.assert_allclose(examples["prediction"].astype(float), model.predict(examples))


@pytest.mark.parametrize(
    ("kind", "summaries"),
    [
        ("LatentOWA", ["Scores", "Weights by size"]),
        ("NormalizedLinear", ["Scores"]),
        ("OWARegressor", ["Weights by size"]),
    ],
)
def test_a_bag_model_gives_summaries(kind, summaries):
    rng = np.random.default_rng(0)
    numbers = [rng.integers(4, size=rng.integers(2, 5)) for _ in range(40)]
    names = np.array(["=1+1", "007", "http://example.org", "{=A1}"])
    bags = [(bag if kind == "OWARegressor" else names[bag]).tolist() for bag in numbers]
    model = getattr(ltacore, kind)().fit(bags, [bag.min() + 0.1 * rng.random() for bag in numbers])
    book = sheets(model.workbook())
    assert list(book) == ["How to use", *(f"{title} (summary)" for title in summaries)]
    if "Scores" in summaries:
        scores = book["Scores (summary)"].set_index("constituent")["score"]
        assert scores.to_dict() == pytest.approx(model.scores_.to_dict())
    if "Weights by size" in summaries:
        weights = book["Weights by size (summary)"]
        np.testing.assert_allclose(weights["weight"], np.concatenate([model.weights(n) for n in (2, 3, 4)]))
