"""The wall times of default fits, as a script that runs under any release: `python release_peer.py EXAMPLE ...`.

For each example it prints the seconds of the default fit, and of one of Check's fits.
"""

import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from ltacore import read_data
from ltacore.studies.examples import EXAMPLES
from ltacore.workflow.fitting import estimator_for, row_arguments


def fits(name):
    example = EXAMPLES[name]
    with TemporaryDirectory() as folder:  # older releases read no compressed file
        (file := Path(folder) / "table.csv").write_bytes(example.content())
        table = read_data(file, **example.roles)
    settings = {"properties": pd.read_csv(example.properties, index_col=0)} if example.properties else {}
    model = estimator_for(table)(**settings)
    for each in (model, (getattr(model, "for_folds", None) or model._for_folds)()):
        yield lambda each=each: each.fit(table.X, table.outcomes, **row_arguments(table))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    next(fits("doubles"))()  # loads all that a fit needs
    for name in sys.argv[1:]:
        for fit in fits(name):
            start = time.perf_counter()
            fit()
            print(time.perf_counter() - start, end=" ")
        print(flush=True)
