"""The largest input that is accepted. `docs/reference/data.md` states the same figures."""

from ltacore.errors import InputError

FILE_BYTES = 200_000_000
UNPACKED_BYTES = 1_000_000_000
ROWS = 2_000_000
CONSTITUENTS = 50_000
PAIRS_OF_SIDES = 20_000_000  # that meet, over all contests
BAG_MEMBERS = 10_000
MEASURES = 200
CONTEXT_COEFFICIENTS = 3_000  # levels and knots, over all columns
CONTEXT_CELLS = 60_000_000  # rows times those, where they must be written out
MODELS = 500  # in a table of predictions
COMPARED_PAIRS = 100_000  # in all preferences together
RANKED_ROWS = 200_000  # with intervals
ROLES = 50
CRITERIA = 40
CHOQUET_CRITERIA = 20
CHOQUET_CELLS = 50_000_000  # of its design matrix
MOBIUS_CRITERIA = 12  # of an operator that has a coefficient for every set of criteria


def refuse_above(count: int, limit: int, what: str) -> None:
    """Refuse `count` of `what` (a plural, such as "rows") if that is past the limit."""
    if count > limit:
        raise InputError(f"Too many {what}: {count:,}, and the limit is {limit:,}.")
