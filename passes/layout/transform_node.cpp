#include "passes/layout/transform_node.h"

#include "core/formats/dialects.h"
#include "core/ir/dialect.h"
#include "core/ir/error.h"
#include "core/ops/regrouping.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/transpose.h"

namespace graphstep {
namespace {

std::optional<Respelled> spelledAsReshape(const Graph& graph, ValueId input, const Shape& from, const Shape& to) {
    const auto target = reshapeTarget(from, to);
    if (!target) return std::nullopt;
    return spell(graph, makeOperator(Reshape{Operand(*target), Reshape::Codes::ZeroCopies}), {input});
}

Respelled spelledAsInNnvm(ValueId input, const LayoutChange& change) {
    Source source{.dialect = "nnvm", .type = "__layout_transform__"};
    source.set("src_layout", change.from.text());
    source.set("dst_layout", change.to.text());
    Node node{.inputs = {input}, .source = std::make_shared<const Source>(std::move(source))};
    node.meaning = meaningOf(node, {nullptr}, {});
    return {std::move(node)};
}

}  // namespace

Fact changedFact(const Fact& fact, const LayoutChange& change) {
    if (!change.changes()) return fact;
    try {
        return {fact.dtype, fact.shape ? std::optional(change.apply(*fact.shape)) : std::nullopt};
    } catch (const Error&) {
        return {fact.dtype};
    }
}

Respelled transformNode(const Graph& graph, ValueId input, const Fact& fact, const LayoutChange& change) {
    std::optional<Respelled> node;
    if (!traitsOf(graph.dialect).hasLayoutRules) {
        if (const Fact result = changedFact(fact, change); result.shape && !change.movesElements(*fact.shape))
            node = spelledAsReshape(graph, input, *fact.shape, *result.shape);
        if (const auto order = change.permutation(); order && !node)
            node = spell(graph, makeOperator(Transpose{order->integers()}), {input});
    }
    return node ? std::move(*node) : spelledAsInNnvm(input, change);
}

}  // namespace graphstep
