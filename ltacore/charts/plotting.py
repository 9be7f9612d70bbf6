"""The page's charts and its report, from Python."""

from pathlib import Path

import plotly.graph_objects as go

from ltacore.bags.latent import LatentOWA
from ltacore.charts import report
from ltacore.charts.check import comparison_charts
from ltacore.charts.ensembles import ensemble_charts
from ltacore.charts.measures import measure_charts
from ltacore.charts.power import power_charts
from ltacore.charts.results import model_charts, result_tables
from ltacore.charts.subject import Subject
from ltacore.errors import InputError, listing, quote
from ltacore.evaluation.compare import Comparison
from ltacore.evaluation.ensembles import Ensembles, best_ensembles
from ltacore.evaluation.power import PowerAnalysis
from ltacore.evaluation.verdict import verdict
from ltacore.export.files import write_atomically
from ltacore.measures.estimator import CalibratedMean
from ltacore.model import Model
from ltacore.reading.dataset import Dataset
from ltacore.reading.row_names import named_rows
from ltacore.table_model import TableModel


class Figures(dict[str, go.Figure]):
    """Figures by name. Jupyter draws them all."""

    def show(self) -> None:
        for figure in self.values():
            figure.show()

    _ipython_display_ = show

    def __repr__(self) -> str:
        return f"Figures({', '.join(self)})"


def plot(result: Model | Comparison | Ensembles | PowerAnalysis, name: str | None = None) -> go.Figure | Figures:
    """The dashboard's charts of a model or of another result, by name; or the one with that `name`.

    A measure's curve also goes by the measure's name.
    """
    if isinstance(result, Comparison):
        model = result.model
        figures = comparison_charts(Subject(model) if model and model.__sklearn_is_fitted__() else None, result)
    elif isinstance(result, Ensembles):
        figures = ensemble_charts(result)
    elif isinstance(result, PowerAnalysis):
        figures = power_charts(result)
    elif isinstance(result, Model):
        figures = model_charts(Subject(result))
    else:
        raise InputError(f"plot takes a fitted model or a comparison, not a {type(result).__name__}.")
    if name is None:
        return Figures(figures)
    if isinstance(result, CalibratedMean) and name not in figures and name in result.weights_.index:
        return measure_charts(Subject(result), [name])["curve-1"]
    if name not in figures:
        raise InputError(f"There is no chart {quote(name)} here. There are {listing(figures, 30)}.")
    return figures[name]


def write_report(
    model: Model, path: str | Path, data: Dataset | None = None, comparison: Comparison | None = None
) -> None:
    """Write one HTML file that needs no network: the verdict, the charts, the tables and the settings.

    With the `data` from `read_data` it says how the table was read, and with a `comparison` how well the model holds.
    """
    given = ((model, Model), (data, Dataset | None), (comparison, Comparison | None))
    if not all(isinstance(value, kind) for value, kind in given):
        raise InputError("write_report takes a fitted model, a path, and then what read_data and compare return.")
    subject, found = Subject(model), verdict(model, comparison)
    sections = [
        report.model_section(subject, data, model_charts(subject), result_tables(subject)),
        *(report.ranking_sections(Subject(model), named_rows(data)) if data and isinstance(model, TableModel) else []),
        report.check_section(subject, found, comparison),
        report.settings_section(model),
        *([report.data_section(data)] if data else []),
    ]
    if data and data.predictions and isinstance(model, LatentOWA):
        sections.insert(0, report.ensemble_section(best_ensembles(model, data)))
    write_atomically(path, report.report(data.table.name if data else Path(path).stem, found, sections).encode())
