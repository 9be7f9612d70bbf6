"""pyGAM's monotone fit with grid search, as a script: `python pygam_peer.py SPLITS.npz RESULTS.npz`.

pyGAM pins an older SciPy, so it runs in an environment of its own and imports nothing from the project.
"""

import sys
import time

import numpy as np
from pygam import LinearGAM, s
from pygam.terms import TermList
from scipy.stats import spearmanr

if __name__ == "__main__":
    splits, results = np.load(sys.argv[1]), {}
    for index in range(len(splits) // 3):
        X, y, new = (splits[f"arr_{3 * index + part}"] for part in range(3))
        rising = [spearmanr(column, y)[0] >= 0 for column in X.T]
        terms = [s(i, constraints="monotonic_inc" if up else "monotonic_dec") for i, up in enumerate(rising)]
        start = time.process_time()
        model = LinearGAM(TermList(*terms)).gridsearch(X, y, progress=False)
        results[f"seconds_{index}"] = time.process_time() - start
        results[f"predictions_{index}"] = model.predict(new)
    np.savez(sys.argv[2], **results)
