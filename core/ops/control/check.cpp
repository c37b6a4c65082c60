#include "core/ops/control/check.h"

#include "core/ir/graph.h"
#include "core/kernels/cast.h"
#include "core/kernels/statistics.h"
#include "core/ops/lowering.h"
#include "core/ops/pointwise.h"
#include "core/ops/shape/identity.h"

#include <unordered_set>

namespace graphstep {
namespace {

std::string printedElement(const Tensor& element) {
    if (element.dtype() == DType::Bool) return element.integers()[0] != 0 ? "true" : "false";
    if (element.dtype() == DType::UInt64) return std::to_string(element.elements<std::uint64_t>()[0]);
    return isFloat(element.dtype()) ? fmt::format("{:g}", element.reals()[0]) : std::to_string(element.integers()[0]);
}

std::string printedStart(const Tensor& tensor, std::int64_t wanted) {
    constexpr std::int64_t maxPrinted = 100;
    const std::int64_t count = std::min({tensor.count(), wanted < 0 ? maxPrinted : wanted, maxPrinted});
    if (tensor.dtype() != DType::String && !kernels::canCast(tensor.dtype(), DType::Float64))
        return std::string(nameOf(tensor.dtype()));
    Strings words;
    for (std::int64_t index = 0; index < count; ++index) {
        if (tensor.dtype() == DType::String) {
            words.push_back(tensor.strings()[index]);
            continue;
        }
        Tensor element = Tensor::allocate(tensor.dtype(), {});
        const int width = byteSize(tensor.dtype());
        std::ranges::copy(tensor.bytes().subspan(index * width, width), element.writableBytes().begin());
        words.push_back(printedElement(element));
    }
    return fmt::format("{}{}", fmt::join(words, " "), count < tensor.count() ? "..." : "");
}

}  // namespace

void Check::infer(Inference& facts) const {
    if (condition == Condition::Finite) return passOn(facts, facts.input(0), facts.output());
    if (condition == Condition::True) return facts.equate(facts.input(0).count(), 1, "the condition is one boolean");
    facts.equate(facts.input(0).count(), 1, "a range holds for one size");
    for (const Size& size : facts.input(0).integers().value_or(Sizes())) {
        if (least) facts.requireAtMost(*least, size, "the model was exported for a range of sizes");
        if (most) facts.requireAtMost(size, *most, "the model was exported for a range of sizes");
    }
}

LayoutAnswer Check::under(const LayoutQuestion& question) const {
    if (condition != Condition::Finite) return LayoutAnswer::refusal("prints its inputs as they are");
    return question.dataFollows(makeOperator(*this), "passes its input on");
}

void Check::run(Execution& io) const {
    if (condition == Condition::InRange) return;  // The shape rule has seen the number.
    const kernels::Statistics found = kernels::statistics(numbersOf(io.input(0)));
    if (condition == Condition::Finite) {
        if (found.nans == 0 && found.infinities() == 0) return io.setOutput(0, io.input(0));
        const char* what = found.infinities() == 0 ? "NaN" : found.nans == 0 ? "Inf" : "Inf and NaN";
        throw Error("{}{}the tensor has {} values", message, message.empty() ? "" : ": ", what);
    }
    if (found.zeros == 0) return;
    std::string text = "assertion failed:";
    for (int index = 1; index < io.inputCount(); ++index)
        text += fmt::format(" [{}]", printedStart(io.input(index), printedElements));
    throw Error("{}", text);
}

bool holdsCheck(const Node& node) {
    // Many calls may share one subgraph.
    std::unordered_set<const Graph*> seen;
    std::vector<const Graph*> pending;
    const auto visit = [&](const Node& visited) {
        const OperatorPtr& op = visited.meaning.op;
        if (!op) return false;
        if (op->category() != Category::Control) return op->as<Check>() || op->as<CheckedShape>();
        for (const auto& [name, region] : visited.source->regions())
            if (seen.insert(region.graph.get()).second) pending.push_back(region.graph.get());
        return false;
    };
    if (visit(node)) return true;
    while (!pending.empty()) {
        const Graph& graph = *pending.back();
        pending.pop_back();
        if (std::ranges::any_of(graph.nodes(), [&](NodeId id) { return visit(graph.node(id)); })) return true;
    }
    return false;
}

void Check::lower(Lowering& lowering) const {
    lowering.differsWhere("an assertion of the original fails");
    lowering.setOutput(0, lowering.input(0));
}

}  // namespace graphstep
