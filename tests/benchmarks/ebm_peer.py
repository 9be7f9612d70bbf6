"""InterpretML's EBM without interactions, as a script: `python ebm_peer.py TABLE.csv RESULTS.npz`.

The table has the measures, `target` and `fold`. The script runs in an environment of its own, and imports nothing from
the project.
"""

import sys
import time

import numpy as np
import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

if __name__ == "__main__":
    X = pd.read_csv(sys.argv[1])
    y, folds = X.pop("target"), X.pop("fold")
    binary, predictions, seconds = y.nunique() == 2, np.empty(len(y)), 0.0
    for fold in folds.unique():
        held = (folds == fold).to_numpy()
        # One job keeps all its work in this process, where it is timed.
        model = (ExplainableBoostingClassifier if binary else ExplainableBoostingRegressor)(interactions=0, n_jobs=1)
        start = time.process_time()
        model.fit(X[~held], y[~held])
        seconds += time.process_time() - start
        predictions[held] = model.predict_proba(X[held])[:, 1] if binary else model.predict(X[held])
    np.savez(sys.argv[2], predictions=predictions, seconds=seconds)
