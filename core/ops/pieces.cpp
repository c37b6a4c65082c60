#include "core/ops/pieces.h"

#include "core/kernels/copy.h"
#include "core/ops/movement.h"
#include "core/ops/shape/concat.h"

namespace graphstep {

Tensor pieceOf(const Tensor& whole, int axis, std::int64_t start, std::int64_t size) {
    Extents extents = whole.extents();
    extents[axis] = size;
    Tensor piece = Tensor::allocate(whole.dtype(), extents);
    const Ints from = stridesOf(whole.extents());
    const Ints to = stridesOf(extents);
    if (piece.count() > 0)
        kernels::stridedCopy(extents, whole.view(), {start * from[axis], from}, piece.target(), {0, to});
    return piece;
}

Tensor pieceAt(const Tensor& whole, int axis, std::int64_t index) {
    Extents extents = whole.extents();
    extents.erase(extents.begin() + axis);
    return pieceOf(whole, axis, index, 1).reshaped(std::move(extents));
}

Tensor joinedPieces(std::span<const Tensor> pieces, Axis axis) {
    if (pieces.empty()) throw Error("there is nothing to join");
    const Tensor& first = pieces.front();
    if (first.dtype() == DType::String) return compute(Concat{axis}, {pieces.begin(), pieces.end()});
    const int joined = axis.resolve(first.rank());
    Extents extents = first.extents();
    std::int64_t total = 0;
    std::vector<kernels::View> views;
    views.reserve(pieces.size());
    for (const Tensor& piece : pieces) {
        if (piece.rank() == first.rank()) extents[joined] = piece.extents()[joined];
        if (piece.isSequence() || piece.dtype() != first.dtype() || piece.extents() != extents ||
            __builtin_add_overflow(total, extents[joined], &total))
            throw Error("{} {} cannot be joined with {} {}", nameOf(first.dtype()), extentsText(first.extents()),
                        nameOf(piece.dtype()), extentsText(piece.extents()));
        views.push_back(piece.view());
    }
    extents[joined] = total;
    Tensor result = Tensor::allocate(first.dtype(), std::move(extents));
    kernels::concat(views, joined, result.target());
    return result;
}

Tensor stackedPieces(std::span<const Tensor> pieces, Axis newAxis) {
    std::vector<Tensor> widened;
    widened.reserve(pieces.size());
    for (const Tensor& piece : pieces) {
        if (!piece) throw Error("one of the tensors to join is missing");
        Extents extents = piece.extents();
        extents.insert(extents.begin() + newAxis.resolve(piece.rank() + 1), 1);
        widened.push_back(piece.reshaped(std::move(extents)));
    }
    return joinedPieces(widened, newAxis);
}

Fact withAxis(const Fact& item, Axis axis, const Dim& size) {
    Fact whole{item.dtype, item.shape};
    if (whole.shape) whole.shape->insert(whole.shape->begin() + axis.resolve(*item.rank() + 1), size);
    return whole;
}

Fact withoutAxis(const Fact& whole, Axis axis) {
    Fact item{whole.dtype, whole.shape};
    if (item.shape) item.shape->erase(item.shape->begin() + axis.resolve(*whole.rank()));
    return item;
}

}  // namespace graphstep
