"""Boosted trees: grown by LightGBM, kept as arrays, and run without it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hexapla.core.arrays import Floats, Floats32, Ints32
from hexapla.core.kernels import kernel

_BLOCK = 512  # rows that go through all the trees together, within the fastest cache


class Trees(Struct, frozen=True, tag=True):
    """Each tree is the splits that grew it: split k moves rows above its threshold from a leaf to leaf k + 1."""

    parents: Ints32  # [tree, split]: the leaf that is split, or -1 where the tree stopped early
    features: Ints32
    thresholds: Floats32
    values: Floats32  # [tree, leaf]

    def __post_init__(self) -> None:
        trees, splits = self.parents.shape
        if not (self.features.shape == self.thresholds.shape == (trees, splits) and self.features.min(initial=0) >= 0):
            raise ValueError("the trees' splits do not fit together")
        if self.values.shape != (trees, splits + 1):
            raise ValueError("the trees' leaves do not fit their splits")

    def predict(self, x: NDArray[np.floating]) -> Floats:
        """For each row of x [row, feature], the log-odds or the regressed value. Fastest on column-major float32."""
        if self.features.max(initial=0) >= x.shape[1]:
            raise ValueError("the trees were grown on more features than these")
        columns = np.ascontiguousarray(x.T, np.float32)
        return _add_up(columns, self.parents, self.features, self.thresholds, self.values).astype(np.float64)


def fit_trees(
    x: NDArray[np.floating],
    y: NDArray[Any],
    weights: Floats | None = None,
    *,
    objective: str = "binary",
    trees: int = 80,
    leaves: int = 16,
    rate: float = 0.12,
    smallest_leaf: int = 50,
) -> Trees:
    """Grow trees on finite features, on one core."""
    import lightgbm

    settings = {"objective": objective, "num_leaves": leaves, "learning_rate": rate, "lambda_l2": 10.0, "max_bin": 63}
    settings |= {"min_data_in_leaf": smallest_leaf, "use_missing": False, "bin_construct_sample_cnt": 20_000}
    settings |= {"num_threads": 1, "deterministic": True, "force_row_wise": True, "verbosity": -1}
    data = lightgbm.Dataset(x.astype(np.float32, copy=False), y, weight=weights)
    grown = lightgbm.train(settings, data, trees).dump_model()["tree_info"]
    shape = len(grown), leaves - 1
    parents, features = np.full(shape, -1, np.int32), np.zeros(shape, np.int32)
    thresholds, values = np.zeros(shape, np.float32), np.zeros((len(grown), leaves), np.float32)
    for tree, info in enumerate(grown):
        for node in _nodes(info["tree_structure"]):
            if "leaf_value" in node:
                values[tree, node.get("leaf_index", 0)] = node["leaf_value"]
            else:
                at = tree, node["split_index"]
                parents[at] = next(below["leaf_index"] for below in _nodes(node) if "leaf_index" in below)
                features[at], thresholds[at] = node["split_feature"], _round_down(node["threshold"])
    return Trees(parents, features, thresholds, values)


def _nodes(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Left first: in LightGBM a left child keeps the number of the leaf that was split."""
    yield node
    if "split_index" in node:
        yield from _nodes(node["left_child"])
        yield from _nodes(node["right_child"])


def _round_down(threshold: float) -> np.float32:
    """The float32 that parts all float32 values as `threshold` does."""
    near = np.float32(threshold)
    return near if float(near) <= threshold else np.nextafter(near, np.float32(-np.inf))


@kernel
def _add_up(columns: Floats32, parents: Ints32, features: Ints32, thresholds: Floats32, values: Floats32) -> Floats32:
    sums, leaf = np.zeros(columns.shape[1], np.float32), np.empty(_BLOCK, np.int32)
    for first in range(0, len(sums), _BLOCK):
        block = sums[first : first + _BLOCK]
        for tree in range(len(parents)):
            leaf[:] = 0
            for split in range(parents.shape[1]):
                parent, threshold, child = parents[tree, split], thresholds[tree, split], np.int32(split + 1)
                column = columns[features[tree, split], first : first + _BLOCK]
                for row in range(len(column)):  # no branch, so the compiler runs many rows at a time
                    leaf[row] = max(leaf[row], child * ((leaf[row] == parent) & (column[row] > threshold)))
            for row in range(len(block)):
                block[row] += values[tree, np.uint32(leaf[row])]
    return sums
