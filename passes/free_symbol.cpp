#include "passes/free_symbol.h"

#include "core/edit/edit.h"
#include "core/ir/error.h"
#include "core/ops/reshape.h"
#include "passes/input_rules.h"
#include "passes/lookup.h"

namespace graphstep {
namespace {

/// Each edit can reveal the next frozen Reshape, so inference runs again after every round of them.
constexpr int mostFreeingRounds = 256;

std::optional<std::int64_t> frozenSizeOf(const Revision& inferred, const std::string& symbol) {
    for (const InputRule& rule : inputRules(inferred))
        if (rule.fixes && rule.fixes->first == symbol) return rule.fixes->second;
    return std::nullopt;
}

/// The target with the frozen number replaced, if the symbol enters a Reshape in its first axis and does not leave it
/// there.
std::optional<Ints> followingTarget(const Reshape& op, const Fact& input, const std::string& symbol,
                                    std::int64_t frozen) {
    if (!op.shape.literal() || op.fromEnd || input.rank().value_or(0) == 0) return std::nullopt;
    Ints target = op.shape.literal().integers();
    const Dim& leading = input.shape->front();
    if (target.empty() || target[0] < 1 || std::ranges::count(leading.symbols(), symbol) == 0) return std::nullopt;
    const auto whenFrozen = [&](const Dim& dim) {
        return dim.substituted(
            [&](const std::string& name) { return name == symbol ? std::optional(Dim(frozen)) : std::nullopt; });
    };
    const Dim leadingWhenFrozen = whenFrozen(leading);
    if (op.codes != Reshape::Codes::Plain && leadingWhenFrozen == Dim(target[0])) {
        target[0] = 0;
        return target;
    }
    if (const auto open = std::ranges::find(target, -1); open != target.end()) {
        // Only one entry can be left open, so this one needs its number.
        Dim rest = whenFrozen(input.count());
        for (const std::int64_t size : target)
            if (size != -1) rest = size > 0 ? floorDiv(rest, size) : Dim();
        if (rest.constant().value_or(0) < 1 || leadingWhenFrozen != Dim(target[0])) return std::nullopt;
        *open = *rest.constant();
    }
    target[0] = -1;
    return target;
}

/// Whether any node changed.
bool freeReshapes(FreedModel& freed, const Revision& inferred, const std::string& symbol, std::int64_t frozen) {
    const Graph& graph = *inferred.history().base();
    const std::size_t before = freed.edits.size();
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        const auto* op = node.meaning.status == Meaning::Status::Whole ? node.meaning.op->as<Reshape>() : nullptr;
        if (!op) continue;
        const auto target =
            followingTarget(*op, inferred.fact(node.inputs[node.meaning.dataInputs[0]]), symbol, frozen);
        if (!target) continue;
        Reshape following = *op;
        following.shape = Operand(*target);
        freed.model = withOperator(freed.model, id, makeOperator(following));
        freed.edits.push_back(fmt::format("{}: the target {} becomes {}", nodeTitle(graph, id),
                                          textOf(op->shape.literal().integers()), textOf(*target)));
    }
    return freed.edits.size() > before;
}

}  // namespace

std::optional<FreedModel> freeSymbol(const Model& model, const std::string& symbol, InferOptions options,
                                     const Progress& progress) {
    options.symbols.erase(symbol);
    Revision inferred(inferShape(model.graph, options, progress));
    const auto frozen = frozenSizeOf(inferred, symbol);
    if (!frozen) return std::nullopt;
    const bool hadConflict = inferred.history().hasConflict();

    FreedModel freed{model};
    try {
        for (int round = 0; round < mostFreeingRounds && freeReshapes(freed, inferred, symbol, *frozen); ++round)
            inferred = Revision(inferShape(freed.model.graph, options, progress));
    } catch (const Error&) {
        return std::nullopt;  // A Reshape's dialect cannot spell the new target.
    }
    if (frozenSizeOf(inferred, symbol) || (inferred.history().hasConflict() && !hadConflict)) return std::nullopt;
    return freed;
}

}  // namespace graphstep
