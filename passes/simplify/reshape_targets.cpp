#include "passes/simplify/reshape_targets.h"

#include "core/ops/shape/reshape.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"

namespace graphstep::simplifying {
namespace {

bool movesOnlyUnitAxes(const Transpose& transpose, const Fact& data) {
    if (!data.shape) return false;
    std::vector<int> order = transpose.permutation(*data.rank()).order();
    std::erase_if(order, [&](int axis) { return (*data.shape)[axis] == Dim(1); });
    return std::ranges::is_sorted(order);
}

/// The axis for which the node's own target has -1, if any.
std::optional<std::size_t> axisLeftOver(const WorkingGraph& graph, NodeId id) {
    const auto* reshape = graph.as<Reshape>(id);
    if (!reshape || reshape->codes == Reshape::Codes::Cursor) return std::nullopt;
    const auto contents = graph.ports(id).operand(reshape->shape).contents;
    const std::vector<Element> entries = contents ? contents->elements() : std::vector<Element>();
    const auto found = std::ranges::find(entries, Dim(-1), &Element::integer);
    return found == entries.end() ? std::nullopt : std::optional(found - entries.begin());
}

std::optional<Ints> constantTarget(const WorkingGraph& graph, const Shape& copyable, const Shape& to, NodeId last) {
    Ints target;
    std::optional<std::size_t> rest;
    for (std::size_t axis = 0; axis < to.size(); ++axis) {
        if (to[axis].constant() > 0)
            target.push_back(*to[axis].constant());
        else if (axis < copyable.size() && areEqual(copyable[axis], to[axis]))
            target.push_back(0);
        else if (std::exchange(rest, axis) || to[axis] == Dim(0))
            return std::nullopt;
        else
            target.push_back(-1);
    }
    // A runtime refuses -1 beside an empty axis. That is no loss if the node has -1 there already.
    for (std::size_t axis = 0; rest && rest != axisLeftOver(graph, last) && axis < to.size(); ++axis)
        if (axis != *rest && !graph.facts().isAtLeast(to[axis], 1)) return std::nullopt;
    return target;
}

}  // namespace

bool onlyReshapes(const WorkingGraph& graph, NodeId id) {
    const Operator* op = graph.op(id);
    if (!op) return false;
    if (const auto* transpose = op->as<Transpose>()) return movesOnlyUnitAxes(*transpose, graph.fact(graph.input(id)));
    return op->as<Reshape>() || op->as<Flatten>() || op->as<Squeeze>() || op->as<Unsqueeze>();
}

std::vector<Ints> constantTargets(const WorkingGraph& graph, const Fact& from, NodeId last) {
    const std::optional<Shape>& to = graph.fact(graph.output(last)).shape;
    std::vector<Ints> targets;
    if (!to) return targets;
    for (const Shape& copyable : {from.shape.value_or(Shape()), Shape()})
        if (auto target = constantTarget(graph, copyable, *to, last);
            target && std::ranges::count(targets, *target) == 0)
            targets.push_back(std::move(*target));
    return targets;
}

std::string targetText(const Ints& target) {
    Strings codes;
    if (std::ranges::count(target, 0) > 0) codes.emplace_back("0 copies the input's size");
    if (std::ranges::count(target, -1) > 0) codes.emplace_back("-1 stands for the remaining size");
    return fmt::format("[{}]{}{}", fmt::join(target, ", "), codes.empty() ? "" : ", where ", fmt::join(codes, " and "));
}

}  // namespace graphstep::simplifying
