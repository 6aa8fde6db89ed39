"""Each engine's form: how much better than usual it does on sources like this one, by kernel ridge regression."""

import numpy as np

from hexapla.base.arrays import Bools, Floats, Floats32

_PENALTY = 3.0  # for a segment of the usual length; a longer one tells more
_LENGTH = 0.1  # the weight of like length, beside like wording


def likeness(cosines: Floats32, sizes: Floats, known_sizes: Floats) -> Floats32:
    """The regression's kernel, [source, training segment]. Sizes are relative to the usual one in training."""
    kernel = np.outer(np.float32(_LENGTH) * np.log(sizes, dtype=np.float32), np.log(known_sizes, dtype=np.float32))
    return np.add(kernel, cosines, out=kernel)


class FormFit:
    """The regression of gains [segment, voter] for each character. They are NaN where a voter was absent."""

    def __init__(self, cosines: Floats32, sizes: Floats, gains: Floats, strengths: Floats) -> None:
        present, weights = np.isfinite(gains), (sizes * strengths)[:, None]
        level = np.nansum(gains, axis=1, keepdims=True) / np.maximum(present.sum(1, keepdims=True), 1)
        rates = np.nan_to_num(gains - level) / sizes[:, None]
        rates -= present * (rates * weights).sum(0) / np.maximum((present * weights).sum(0), 1e-9)
        rates /= np.sqrt((rates**2 * weights).sum() / max((present * weights).sum(), 1e-9)) + 1e-9
        kernel = likeness(cosines, sizes, sizes)
        kernel[np.diag_indices(len(sizes))] += _PENALTY / np.maximum(weights[:, 0], 1e-6)
        self._inverse = _inverted(kernel)
        self.coefficients: Floats32 = self._inverse @ rates.astype(np.float32)

    def without(self, hidden: Bools) -> Floats32:
        """The coefficients had these segments been left out, with no need to fit again."""
        columns = self._inverse[:, hidden]
        return np.asarray(self.coefficients - columns @ np.linalg.solve(columns[hidden], self.coefficients[hidden]))


def _inverted(matrix: Floats32) -> Floats32:
    """In place. NumPy would make three copies as doubles, which was the peak of training's memory."""
    from scipy.linalg import lapack

    factors, pivots, _ = lapack.sgetrf(matrix.T, overwrite_a=True)
    return np.asarray(lapack.sgetri(factors, pivots, lwork=64 * len(matrix), overwrite_lu=True)[0].T)
