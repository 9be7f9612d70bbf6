"""Bayes factors for sets of a linear model's columns being in it, for Gibbs sampling over those choices."""

import numpy as np
from scipy.linalg.blas import dgemm


class Subsets:
    """A normal posterior, kept by Goodnight's sweep operator as parts come in and go out.

    The matrix starts as the posterior precision, bordered by the products with the target. For a part that is out
    it holds these given all that are in. For one that is in, it holds minus its covariance, and its estimate.
    """

    def __init__(
        self, gram: np.ndarray, moment: np.ndarray, prior: np.ndarray, blocks: list[np.ndarray], inflation: np.ndarray
    ) -> None:
        """It starts with all in. `blocks` are each part's columns, and `inflation` multiplies its variance."""
        covariance = np.linalg.inv(gram + np.diag(prior))
        estimate = covariance @ moment
        self.swept = np.block([[-covariance, estimate[:, None]], [estimate, 0.0]])
        self.swept = (self.swept + self.swept.T) / 2
        self.prior, self.blocks, self.inflation = prior, blocks, inflation
        self.present = np.ones(len(blocks), bool)
        self._weighed: dict[tuple[bytes, tuple[int, ...]], tuple[float, float]] = {}

    def weigh(self, parts: list[int]) -> tuple[float, float]:
        """The log Bayes factor for these parts being in, given the others, and the z of their first column."""
        if (key := (self.present.tobytes(), tuple(parts))) not in self._weighed:
            self._weighed[key] = self._weigh(parts)
        return self._weighed[key]

    def _weigh(self, parts: list[int]) -> tuple[float, float]:
        block, inflation = np.concatenate([self.blocks[index] for index in parts]), self.inflation[parts].max()
        precision, score, prior = self.swept[block[:, None], block], self.swept[block, -1], self.prior[block]
        if self.present[parts[0]]:
            precision = np.linalg.inv(-precision)
            score = precision @ score
        precision, score = (precision - np.diag(prior)) / inflation + np.diag(prior), score / inflation
        covariance, occam = np.linalg.inv(precision), np.linalg.slogdet(precision / prior)[1]
        return (score @ covariance @ score - occam) / 2, covariance[0] @ score / np.sqrt(abs(covariance[0, 0]))

    def set(self, part: int, present: bool) -> None:
        if self.present[part] == present:
            return
        block, sign = self.blocks[part], 1.0 if present else -1.0
        values, vectors = np.linalg.eigh(self.swept[block[:, None], block])
        root = vectors / np.sqrt(np.abs(values))
        rows = root.T @ self.swept[block]
        # An update that is not exactly symmetric would let rounding errors grow with each step.
        self.swept = dgemm(-sign, rows, rows, 1.0, self.swept.T, trans_a=True, overwrite_c=True).T
        self.swept[block], self.swept[:, block] = root @ rows, (root @ rows).T
        self.swept[block[:, None], block] = -sign * (root @ root.T)
        self.present[part] = present
