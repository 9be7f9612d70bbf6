"""What all bag models can do once fitted: show their operator, predict, and explain a prediction."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ltacore import checks, limits
from ltacore.bags import learning, owa, pins, properties, schema
from ltacore.bags.breakdown import breakdown
from ltacore.bags.container import as_bags
from ltacore.bags.design import Design
from ltacore.bags.diagnostics import ROUGH
from ltacore.bags.fit import BagFit
from ltacore.bags.prediction import NewBags
from ltacore.bags.training import Settings
from ltacore.core.covariates import checked_context
from ltacore.core.posterior import interval, interval_frame
from ltacore.core.summaries import effect_tables, response_table
from ltacore.export.workbook import tables_workbook
from ltacore.model import DRAFT, Model

_MOST_SIZES = 60
_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    **dict.fromkeys(["gamma", "shrinkage"], checks.strength),
    **dict.fromkeys(["size_terms", "response", "synergy", "intervals"], checks.switch),
    **dict.fromkeys(["lower_is_better", "role_importance", "role_effects", "published_penalty"], checks.true_or_false),
    "draws": lambda draws, _: learning.checked_draws(draws),
    "properties": lambda table, _: properties.checked(table),
    "pinned_scores": lambda scores, _: pins.checked_scores(scores),
    "pinned_weights": lambda weights, _: pins.checked_weights(weights),
}
_WORKBOOK_GUIDE = """\
These sheets are summaries of a fitted model. They hold no formulas.
They do not reproduce its predictions, which can depend on the size and average over what is uncertain.
To score new rows, use the model file with lta predict or in the dashboard."""


class BagModel(Model[BagFit]):
    """A bag is a list of members or a mapping from member to amount. The two may be mixed in one call."""

    _schema = schema
    _in_folds = False
    # Arguments of the estimators that learn an operator.
    order: int
    n_knots: int | str
    random_state: int | None

    @property
    def knots_(self) -> np.ndarray:
        """The BUM function's knots, both ends counted."""
        return self.state.basis.knots.copy()

    @property
    def typical_size_(self) -> float:
        """n̄, the mean size of the training bags."""
        return self.state.sizes.typical

    @property
    def size_range_(self) -> tuple[int, int]:
        """The smallest and the largest training bag."""
        return self.state.sizes.span

    @property
    def settings_(self) -> dict[str, Any]:
        return dict(self.state.settings)

    @property
    def warnings_(self) -> list[str]:
        if not self.draft_:
            return list(self.state.warnings)
        # A draft's chains are short on purpose.
        return [DRAFT, *(each for each in self.state.warnings if not each.startswith((ROUGH, "The chains")))]

    @property
    def diagnostics_(self) -> dict[str, Any]:
        """How well the chains have mixed, and how alike the repeats of a bag are."""
        return dict(self.state.diagnostics)

    @property
    def has_intervals_(self) -> bool:
        return self.state.draws is not None

    def bum(self, x: ArrayLike) -> np.ndarray:
        """q(x): the weight that goes to the lowest-scoring share x of a bag."""
        fit = self.state
        return fit.basis.curve(fit.estimate.mean("increments"), np.ravel(x)).reshape(np.shape(x))[()]

    def weights(self, n: int) -> np.ndarray:
        """The OWA weights in a bag of n, lowest score first."""
        return self._weights(self.state.estimate.mean("increments"), n)

    def orness(self, n: int) -> float:
        """0 if the lowest score of n decides, 0.5 for the mean, 1 if the highest decides."""
        return float(owa.orness(self.weights(n)))

    def dispersion(self, n: int) -> float:
        """0 if one rank of n takes all the weight, 1 for equal weights."""
        return float(owa.dispersion(self.weights(n)))

    def bum_intervals(self, x: ArrayLike, level: float = 0.9) -> pd.DataFrame:
        return interval_frame(self.state.basis.curve(self.state.posterior["increments"], x), level)

    def weight_intervals(self, n: int, level: float = 0.9) -> pd.DataFrame:
        return interval_frame(self._weights(self.state.posterior["increments"], n), level)

    def orness_interval(self, n: int, level: float = 0.9) -> tuple[float, float]:
        drawn = owa.orness(self._weights(self.state.posterior["increments"], n))
        low, high = interval(drawn, level)
        return float(low), float(high)

    def response_curve(self, level: float = 0.9) -> pd.DataFrame:
        """The expected outcome, `value`, against `x`: what a straight response would give, or the log-odds."""
        return response_table(self.state, self.state.eta_range or self._plain_range(), level)

    def context_effects(self, level: float = 0.9) -> dict[str, pd.DataFrame]:
        """For each column of the context, how far each `value` moves a typical bag's outcome from the average."""
        return effect_tables(self.state, self.state.context, "context", level)

    def contributions(self, bag: Any, *, context: Any = None) -> pd.DataFrame:
        """One bag's prediction in parts that add up to it: a baseline, the members from the lowest up, the pairs,
        the size and the context, which is one row or a mapping.

        A member's contribution is its weight times how far its score lies from the baseline.
        """
        return breakdown(self.new_rows([bag], one_row(context)))

    def for_folds(self) -> Self:
        copy = super().for_folds()
        copy._in_folds = True
        return copy.set_params(intervals=False) if "intervals" in copy.get_params() else copy

    def _settings(self, **further: Any) -> Settings:
        """Those of the shared arguments that this estimator has, checked."""
        checked = {name: check(getattr(self, name), name) for name, check in _CHECKS.items() if hasattr(self, name)}
        checked.pop("lower_is_better")  # it needs no refit
        return Settings(self.order, self.n_knots, for_folds=self._in_folds, **checked | further)

    def _saved_params(self) -> dict[str, Any]:
        params = super()._saved_params()
        if (table := properties.checked(params.get("properties"))) is not None:
            params["properties"] = table.to_dict("split")
        if (scores := pins.checked_scores(params.get("pinned_scores"))) is not None:
            params["pinned_scores"] = scores.to_dict()
        return params | {
            name: np.asarray(params[name]).tolist() for name in params.keys() & {"bounds", "pinned_weights"}
        }

    @classmethod
    def _from_saved_params(cls, params: dict[str, Any]) -> Model[BagFit]:
        table = params.get("properties")
        return cls(**params | ({"properties": pd.DataFrame(**table)} if table else {}))

    def _learn(self, design: Design) -> BagFit:
        previous = getattr(self, "_state", None) if getattr(self, "warm_start", False) else None
        return learning.learn(design, np.random.default_rng(self.random_state), previous)

    def new_rows(self, X: Any, context: Any = None) -> NewBags:
        bags, fit = as_bags(X), self.state
        return NewBags(fit, bags, checked_context(context, len(bags), fit.context) if fit.context else None)

    def _plain_range(self) -> tuple[float, float]:
        """The range of η for a fit that has not kept it: that of bags whose members are all alike."""
        fit = self.state
        scores = fit.estimate.mean("scores") if fit.names else fit.estimate.mean("slope") * fit.given_range
        eta = fit.estimate.mean("intercept") + scores
        return eta.min(), eta.max()

    def workbook(self, n_rows: int | None = None) -> bytes:
        return tables_workbook(self._summaries(), f"{DRAFT}\n{_WORKBOOK_GUIDE}" if self.draft_ else _WORKBOOK_GUIDE)

    def _summaries(self) -> dict[str, pd.DataFrame]:
        """The workbook's sheets, by title."""
        smallest, largest = np.minimum(self.size_range_, limits.BAG_MEMBERS)
        sizes = np.unique(np.linspace(smallest, largest, _MOST_SIZES).round().astype(int)).tolist()
        ranks = [{"size": n, "orness": self.orness(n), "rank, lowest score first": range(1, n + 1)} for n in sizes]
        weights = pd.concat(pd.DataFrame(each).assign(weight=self.weights(each["size"])) for each in ranks)
        sheets = {"Weights by size (summary)": weights}
        if context := self.context_effects():
            sheets["Context (summary)"] = pd.concat(context, names=["column"]).reset_index(0)
        return sheets if self.state.straight else sheets | {"Response curve (summary)": self.response_curve()}

    def _weights(self, increments: np.ndarray, n: int) -> np.ndarray:
        return owa.bum_weights(self.state.basis, increments, checks.whole_number(n, "n", 1, limits.BAG_MEMBERS))


def one_row(context: Any) -> pd.DataFrame | None:
    return context if context is None or isinstance(context, pd.DataFrame) else pd.DataFrame([dict(context)])
