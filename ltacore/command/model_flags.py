"""The estimator that the flags of `lta fit` ask for."""

from argparse import Namespace
from typing import Any

from ltacore.errors import InputError, quote
from ltacore.reading.dataset import Dataset
from ltacore.reading.properties import read_properties
from ltacore.reading.tables import open_table
from ltacore.workflow.fitting import estimator_for

# The other flags of the model are stored under the names of the estimator's arguments.
_APART = ("paper", "random_state", "rising", "falling", "properties_sheet", "property_names")


def estimator_from(arguments: Namespace, dataset: Dataset) -> Any:
    estimator = estimator_for(dataset)
    accepted = estimator().get_params()
    flags = arguments.setting_flags
    settings = {name: value for name in flags if name not in _APART and (value := getattr(arguments, name)) is not None}
    misplaced = [name for name in settings if name not in accepted]
    misplaced += [name for name in ("rising", "falling") if getattr(arguments, name) and "directions" not in accepted]
    misplaced += ["paper"] if arguments.paper and not hasattr(estimator, "paper") else []
    if misplaced:
        data = "given scores" if dataset.kind == "scores" else dataset.kind
        raise InputError(f"{flags[misplaced[0]]} does not apply, as the table was read as {data}.")
    if arguments.random_state is not None and "random_state" in accepted:
        settings["random_state"] = arguments.random_state
    settings |= {name: tuple(settings[name]) for name in ("bounds", "outcome_range") if name in settings}
    settings |= _by_name(settings, flags, dataset) | _directions(arguments, dataset)
    if arguments.properties:
        table = open_table(arguments.properties, sheet=arguments.properties_sheet)
        decimal = table.decimal or arguments.decimal
        settings["properties"] = read_properties(table, arguments.property_names, decimal, dataset.names)
    if arguments.paper and dataset.kind == "measures":
        return estimator.paper(**settings)  # its solver and directions follow from the settings
    return (estimator.paper() if arguments.paper else estimator()).set_params(**settings)


def _by_name(settings: dict[str, Any], flags: dict[str, str], dataset: Dataset) -> dict[str, Any]:
    """The flags that may be given once for each measure or member, as mappings."""
    mappings: dict[str, dict[str, Any]] = {}
    for setting in settings.keys() & {"shapes", "weight_bounds", "curve_pins", "pinned_scores"}:
        mapping = mappings[setting] = {}
        for name, value in settings[setting]:
            name = name if setting == "pinned_scores" else dataset.table.require(name)
            if setting == "curve_pins":
                mapping[name] = [*mapping.get(name, ()), *((_point(dataset, name, x), y) for x, y in value)]
            elif mapping.setdefault(name, value) != value:
                raise InputError(f"{flags[setting]} gives {quote(name)} two different values.")
    return mappings


def _point(dataset: Dataset, name: str, text: str) -> float | str:
    """A place on a measure's curve: a level stays text, even if it is a code such as 007."""
    try:
        return text if dataset.X.dtypes.get(name) == "category" else float(text)
    except ValueError:
        raise InputError(f"{quote(name)} holds numbers, so its curve has no point {quote(text)}.") from None


def _directions(arguments: Namespace, dataset: Dataset) -> dict[str, Any]:
    directions: dict[str, str] = {}
    for direction in ("rising", "falling"):
        for name in map(dataset.table.require, getattr(arguments, direction) or ()):
            if directions.setdefault(name, direction) != direction:
                raise InputError(f"{quote(name)} cannot be both rising and falling.")
    return {"directions": directions} if directions else {}
