"""MXNet's spellings of sorting, gathering and suppression, whose families serve other dialects too."""

from mxnet_cases import BLOCK, case
from mxnet_oracle import golden


def selections():
    yield from (case("sort", BLOCK, is_ascend=False), case("argsort", BLOCK, axis=0, dtype="int32"))
    yield from (case("topk", BLOCK), case("topk", BLOCK, k=0, axis=1, ret_typ="both", is_ascend=True))
    yield case("pick", (3, 4), [-1, 5, 2], mode="wrap")
    yield case("pick", (4,), [9])
    yield case("gather_nd", BLOCK, [[[1, 0], [0, 1]], [[2, 0], [1, 1]]])
    yield case("Embedding", [3, -1, 7], input_dim=5, output_dim=2)
    yield case("SwapAxis", BLOCK, dim1=-1, dim2=1)
    # An overlap that equals the threshold, a box with reversed corners, and equal scores.
    rows = [[0, 0.9, 0, 0, 2, 1], [0, 0.8, 0, 0, 1, 1], [0, 0.7, 2, 1, 0, 0], [1, 0.7, 0, 0, 2, 1]]
    yield from (case("_contrib_box_nms", rows, id_index=0, force_suppress=force) for force in (False, True))


def cases():
    yield from map(golden, selections())
