#include "passes/compare/arrangements.h"

#include "core/ir/error.h"

namespace graphstep {
namespace {

/// Four axes of one size. More would match by chance, and cost too much.
constexpr std::size_t mostArrangements = 24;
constexpr int mostReorderedAxes = 6;

Permutation orderOf(const LayoutChange& arrangement, int rank) {
    return arrangement.changes() ? *arrangement.permutation() : Permutation::identity(rank);
}

/// Two orders that agree in this lay the elements out alike.
std::vector<int> orderOfLongAxes(const Permutation& order, const Extents& extents) {
    std::vector<int> axes = order.order();
    std::erase_if(axes, [&](int axis) { return extents[axis] == 1; });
    return axes;
}

}  // namespace

Extents withoutUnitAxes(Extents extents) {
    std::erase(extents, 1);
    return extents;
}

std::vector<LayoutChange> usualChanges(int rank, const Layout& own, const Layout& others) {
    std::vector<LayoutChange> changes{{}};
    if (own != others && own.rank() == rank && own.convertibleTo(others)) changes.push_back({own, others});
    if (const Layout first = Layout::channelsFirst(rank); rank > 2 && first.defined()) {
        changes.push_back({first, Layout::channelsLast(rank)});
        changes.push_back({Layout::channelsLast(rank), first});
    }
    return changes;
}

bool changesInto(Shape shape, const LayoutChange& change, const Shape& wanted) {
    try {
        if (change.changes()) shape = change.apply(shape);
    } catch (const Error&) {
        return false;  // A block does not divide the axis.
    }
    return std::ranges::equal(shape, wanted, [](const Dim& size, const Dim& dim) {
        return !size.constant() || !dim.constant() || size == dim;
    });
}

TensorDifference compareUnderChanges(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance,
                                     const std::vector<LayoutChange>& changes) {
    const auto shapeOf = [](const Tensor& tensor) { return Shape(tensor.extents().begin(), tensor.extents().end()); };
    std::optional<TensorDifference> closest;
    for (const LayoutChange& change : changes) {
        if (!changesInto(shapeOf(expected), change, shapeOf(actual))) continue;
        TensorDifference tried{{}, compareTensors(actual, expected, tolerance, change), change};
        if (tried.comparison.agrees()) return tried;
        if (!closest) closest = std::move(tried);
    }
    return closest ? *closest : TensorDifference{{}, compareTensors(actual, expected, tolerance)};
}

std::vector<LayoutChange> arrangementsBetween(const Extents& own, const Extents& others, bool usualOnly) {
    if (elementCount(own) != elementCount(others)) return {};
    const int rank = static_cast<int>(own.size());
    const Extents wanted = withoutUnitAxes(others);
    std::vector<LayoutChange> found;
    std::vector<std::vector<int>> orders;
    const auto offer = [&](const LayoutChange& change, bool anyShape) {
        const Permutation order = orderOf(change, rank);
        if (!anyShape && withoutUnitAxes(order.apply(own)) != wanted) return;
        std::vector<int> moved = orderOfLongAxes(order, own);
        if (std::ranges::count(orders, moved) > 0) return;
        orders.push_back(std::move(moved));
        found.push_back(change);
    };
    for (const LayoutChange& change : usualChanges(rank)) offer(change, false);
    if (usualOnly) return found;

    if (rank <= mostReorderedAxes && rank > 1) {
        const Layout letters(std::string_view("ABCDEF").substr(0, rank));
        Ints order = Permutation::identity(rank).integers();
        while (found.size() < mostArrangements && std::ranges::next_permutation(order).found)
            offer({letters, letters.permuted(Permutation(order))}, false);
    }
    // Reshaped since: flattened, or with the batch joined to the sequence.
    for (const LayoutChange& change : usualChanges(rank)) offer(change, true);
    return found;
}

Ints positionsAfter(const Ints& positions, const Extents& extents, const LayoutChange& arrangement) {
    if (!arrangement.changes()) return positions;
    const std::vector<int> order = arrangement.permutation()->order();
    Ints strides(extents.size());
    std::int64_t stride = 1;
    for (auto axis = order.rbegin(); axis != order.rend(); stride *= extents[*axis++]) strides[*axis] = stride;
    Ints moved;
    moved.reserve(positions.size());
    for (std::int64_t rest : positions) {
        std::int64_t position = 0;
        for (std::size_t axis = extents.size(); axis-- > 0; rest /= extents[axis])
            position += rest % extents[axis] * strides[axis];
        moved.push_back(position);
    }
    return moved;
}

TensorComparison compareArranged(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance,
                                 const LayoutChange& arrangement) {
    const Extents arranged = orderOf(arrangement, expected.rank()).apply(expected.extents());
    return compareTensors(actual.reshaped(arranged), expected, tolerance, arrangement);
}

}  // namespace graphstep
