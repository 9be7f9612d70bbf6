"""The pair effects as a square table, ordered so that structure shows."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage


def pair_grid(synergies: pd.DataFrame, most: int) -> pd.DataFrame:
    """Of the `most` members with the largest effects, those with alike partners stand side by side.

    A pair that has no effect of its own, as one that never met, is NaN.
    """
    turned = synergies.rename(columns={"first": "second", "second": "first"})
    both = pd.concat([synergies, turned], ignore_index=True)
    names = both["effect"].pow(2).groupby(both["first"]).sum().nlargest(most).index
    shown = both[both["first"].isin(names) & both["second"].isin(names)]
    grid = shown.pivot(index="first", columns="second", values="effect").reindex(index=names, columns=names)
    # A member counts as its own best partner, which draws the two of a good pair together.
    profiles = grid.fillna(0.0).to_numpy() + np.diag(grid.max().clip(lower=0).fillna(0.0))
    order = leaves_list(linkage(profiles, "average", optimal_ordering=True))
    return grid.iloc[order, order]
