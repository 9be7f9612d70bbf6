"""The README's figures and the dashboard's speed, from the topics that hold them."""

import warnings

from tests.benchmarks import bags_accuracy, bags_real_rows, dashboard, matches_accuracy, measures_whole_tables, mixtures


def run(data):
    warnings.simplefilter("ignore")
    yield from bags_accuracy.orness_intervals()
    yield from bags_real_rows.true_means()
    yield from bags_real_rows.least_squares_rival()
    if data:
        yield from bags_accuracy.ensembles(data)
        yield from mixtures.real_tables(data)
        yield from matches_accuracy.real_tables(data)
        yield from measures_whole_tables.run(data)
    yield from dashboard.run(data)
