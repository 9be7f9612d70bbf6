"""A model of criteria in a model file, from version 2 on: the fields of `CriteriaFit`, whose names are the format."""

from dataclasses import fields
from typing import Any

from ltacore.criteria.fit import CriteriaFit
from ltacore.export.schema import SavedLabels, SavedNumber, decoded, restored_likelihood, saved_likelihood


def saved(fit: CriteriaFit) -> dict[str, Any]:
    same = {each.name: getattr(fit, each.name) for each in fields(fit) if each.name not in ("outcome", "response")}
    return same | {"draws": fit.draws and fit.draws.blocks, "likelihood": saved_likelihood(fit.outcome, fit.response)}


def restored(content: Any, version: int) -> CriteriaFit:
    likelihood: Any = SavedNumber | SavedLabels
    outcome, response = restored_likelihood(decoded(content["likelihood"], likelihood))
    draws = content["draws"] and {"blocks": content["draws"]}
    return decoded(content | {"draws": draws, "outcome": outcome, "response": response}, CriteriaFit)
