#include "passes/accuracy/float16_risks.h"

#include "passes/accuracy/accuracy_text.h"

#include <fmt/format.h>

#include <cmath>

namespace graphstep {
namespace {

/// From here on, a number rounds to infinity.
constexpr double overflowing = 65520;
/// Up to here, it rounds to 0.
constexpr double vanishing = 0x1p-25;
/// Below this, the largest element has fewer than 5 bits.
constexpr double smallestUsable = 0x1p-20;
/// No activation of a working model is so far below zero.
constexpr double highestMaskValue = -1e8;

std::optional<Float16Risk> riskIn(ValueId id, const Tensor& tensor, bool isConstant) {
    std::int64_t masks = 0;
    std::int64_t overflows = 0;
    std::int64_t nonzero = 0;
    std::int64_t vanished = 0;
    double reach = 0;
    double maskReach = 0;
    const Tensor reals = tensor.cast(DType::Float32);
    for (const double element : reals.elements<float>()) {
        const double magnitude = std::abs(element);
        if (!std::isfinite(element) || magnitude == 0) continue;
        const bool isMask = element <= highestMaskValue;
        (isMask ? maskReach : reach) = std::max(isMask ? maskReach : reach, magnitude);
        ++(isMask ? masks : nonzero);
        overflows += !isMask && magnitude >= overflowing ? 1 : 0;
        vanished += magnitude <= vanishing ? 1 : 0;
    }
    const auto share = [](std::int64_t part, std::int64_t whole) {
        return static_cast<double>(part) / static_cast<double>(whole);
    };
    // Beside other values that overflow, the very low ones are no mask.
    if (overflows > 0)
        return Float16Risk{id, Float16Risk::Kind::Overflow, std::max(reach, maskReach < 1e3 * reach ? maskReach : 0),
                           share(overflows + (maskReach < 1e3 * reach ? masks : 0), tensor.count())};
    if (masks > 0)
        return isConstant
                   ? std::optional(Float16Risk{id, Float16Risk::Kind::Mask, maskReach, share(masks, tensor.count())})
                   : std::nullopt;
    if (nonzero > 0 && reach < smallestUsable)
        return Float16Risk{id, Float16Risk::Kind::Vanishes, reach, share(vanished, nonzero)};
    return std::nullopt;
}

}  // namespace

std::string_view Float16Risk::kindId() const {
    return kind == Kind::Overflow ? "overflow" : kind == Kind::Vanishes ? "vanishes" : "mask";
}

std::string Float16Risk::text() const {
    if (kind == Kind::Overflow)
        return fmt::format("it reaches {:.3g}, and {} of its elements become infinite", reach, shareText(share));
    if (kind == Kind::Mask)
        return fmt::format("{:.3g} becomes -inf, which gives NaN if it is multiplied by 0 or fills a softmax's row",
                           -reach);
    return fmt::format("it stays within {:.3g}, and {}", reach,
                       share > 0 ? shareText(share) + " of its nonzero elements become 0" : "keeps only a few bits");
}

std::vector<Float16Risk> float16Risks(Executor& run, const RunRecord& record, const Progress& progress) {
    const Graph& graph = *run.graph();
    std::vector<Float16Risk> risks;
    std::vector<bool> visited(graph.valueCount());
    const auto visit = [&](ValueId id) {
        if (!id || visited[id.index()]) return;
        visited[id.index()] = true;
        progress.checkpoint();
        const WeightPtr& weight = graph.value(id).weight;
        const Tensor stored = weight && weight->available() && isFloat(weight->dtype) ? weight->load() : Tensor();
        const std::optional<Observation> seen = stored ? observe(stored) : record.values[id.index()];
        if (!seen || seen->isSequence || !isFloat(seen->dtype) || seen->dtype == DType::Float16) return;
        const double reach = std::fmax(-seen->statistics.min, seen->statistics.max);
        if (!(reach >= overflowing || (reach > 0 && reach < smallestUsable))) return;
        if (const auto risk = riskIn(id, stored ? stored : run.tensor(id, progress), bool(stored)))
            risks.push_back(*risk);
    };
    for (const NodeId id : record.order) {
        // A scale is not cast.
        if (!graph.node(id).meaning.op || graph.node(id).meaning.op->category() != Category::Quantization)
            std::ranges::for_each(graph.node(id).inputs, visit);
        std::ranges::for_each(graph.node(id).outputs, visit);
    }
    return risks;
}

}  // namespace graphstep
