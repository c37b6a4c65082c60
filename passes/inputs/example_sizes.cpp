#include "passes/inputs/example_sizes.h"

#include "passes/inputs/size_search.h"

#include <set>

namespace graphstep {
namespace {

constexpr std::int64_t usualBatch = 1;
constexpr std::int64_t usualImageSize = 224;

SymbolSizes usualSizes(const Revision& inferred, std::int64_t largest) {
    SymbolSizes sizes;
    for (const ValueId input : inferred.inputs()) {
        const Shape shape = inferred.fact(input).shape.value_or(Shape());
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            const std::int64_t usual = axis == 0 ? usualBatch : shape.size() == 4 ? usualImageSize : 32;
            for (const std::string& symbol : shape[axis].symbols()) sizes.emplace(symbol, std::min(usual, largest));
        }
    }
    return sizes;
}

/// The values with an open size. Neighbors often share a shape, so a recent repeat is left out.
std::vector<const Fact*> openFacts(const Revision& inferred) {
    constexpr std::size_t recent = 16;
    std::vector<const Fact*> facts;
    for (std::size_t index = 0; index < inferred.history().valueCount(); ++index) {
        const Fact& fact = inferred.fact(ValueId(index));
        const auto isSame = [&](const Fact* other) { return other->dtype == fact.dtype && other->shape == fact.shape; };
        if (fact.shapeKnown() && !fact.extents() &&
            std::ranges::none_of(std::span(facts).last(std::min(recent, facts.size())), isSame))
            facts.push_back(&fact);
    }
    return facts;
}

double largestBytes(const std::vector<const Fact*>& facts, const SymbolSizes& sizes) {
    double largest = 0;
    for (const Fact* fact : facts) {
        double bytes = std::max(1, byteSize(fact->dtype));
        for (const Dim& dim : *fact->shape) bytes *= static_cast<double>(atSizes(dim, sizes).constant().value_or(1));
        largest = std::max(largest, bytes);
    }
    return largest;
}

}  // namespace

ExampleSizes::ExampleSizes(const Revision& inferred) : m_sizes(usualSizes(inferred, INT64_MAX)) {
    if (m_sizes.empty()) return;
    constexpr double mostBytes = 64 << 20;
    const SizeSearch search(inferred.history().inference().assumptions());
    const std::vector<const Fact*> facts = openFacts(inferred);
    m_sizes = search.nearest(m_sizes);
    SymbolSizes best = m_sizes;
    double bestBytes = largestBytes(facts, m_sizes);
    for (std::int64_t largest = 128; largest >= 8 && bestBytes > mostBytes; largest /= 2) {
        m_sizes = search.nearest(usualSizes(inferred, largest));
        if (search.brokenRules(m_sizes) > search.brokenRules(best)) break;
        if (const double bytes = largestBytes(facts, m_sizes); bytes < bestBytes) {
            best = m_sizes;
            bestBytes = bytes;
        }
    }
    m_sizes = std::move(best);
}

std::vector<SymbolSizes> trialSizes(const Revision& inferred) {
    const SymbolSizes usual = usualSizes(inferred, INT64_MAX);
    if (usual.empty()) return {};
    std::vector<SymbolSizes> trials(2);
    std::int64_t images = 0;
    std::int64_t others = 0;
    for (const auto& [symbol, size] : usual) {
        trials[0][symbol] = size == usualBatch ? 1 : size == usualImageSize ? 32 : 4;
        trials[1][symbol] = size == usualBatch       ? 2
                            : size == usualImageSize ? 64 - 32 * (images++ % 2)
                                                     : 7 + 2 * (others++ % 4);
    }
    const SizeSearch search(inferred.history().inference().assumptions());
    const SymbolSizes example = ExampleSizes(inferred).bySymbol();
    for (SymbolSizes& trial : trials)
        if (trial = search.nearest(trial); search.brokenRules(trial) > search.brokenRules(example)) trial = example;
    if (trials[0] == trials[1]) {
        for (auto& [symbol, size] : trials[1]) size *= 2;
        trials[1] = search.nearest(trials[1]);
    }
    if (trials[0] == trials[1] || search.brokenRules(trials[1]) > search.brokenRules(trials[0])) trials.pop_back();
    return trials;
}

std::vector<SymbolSizes> fallbackSizes(const Revision& inferred, const SymbolSizes& trial) {
    constexpr double maxBytes = 16 << 20;
    const SizeSearch search(inferred.history().inference().assumptions());
    const std::vector<const Fact*> facts = openFacts(inferred);
    const SymbolSizes usual = usualSizes(inferred, INT64_MAX);
    const SymbolSizes example = ExampleSizes(inferred).bySymbol();
    std::vector<SymbolSizes> larger;
    std::set<std::string> lastAxes;
    std::int64_t batch = 1;
    for (const ValueId input : inferred.inputs())
        if (const Fact& fact = inferred.fact(input); fact.rank() > 1)
            for (const std::string& symbol : fact.shape->back().symbols()) lastAxes.insert(symbol);
    for (const auto& [symbol, size] : trial) batch = usual.at(symbol) == usualBatch ? size : batch;
    // Audio models take frames of a few hundred samples, and a state whose unnamed size is the batch.
    for (const std::int64_t least : {0, 256, 512}) {
        SymbolSizes sizes = trial;
        for (auto& [symbol, size] : sizes)
            if (usual.at(symbol) != usualBatch)
                size = least == 0 ? std::max(size, example.at(symbol)) : lastAxes.contains(symbol) ? least : batch;
        sizes = search.nearest(sizes);
        const bool fits = least == 0 || largestBytes(facts, sizes) <= maxBytes;
        if (fits && sizes != trial && std::ranges::count(larger, sizes) == 0) larger.push_back(std::move(sizes));
    }
    return larger;
}

Dim ExampleSizes::operator()(const Dim& figure) const {
    return atSizes(figure, m_sizes);
}

std::optional<Extents> ExampleSizes::extents(const Fact& fact) const {
    if (!fact.shape) return std::nullopt;
    Extents extents;
    for (const Dim& dim : *fact.shape) {
        const auto size = (*this)(dim).constant();
        if (!size) return std::nullopt;
        extents.push_back(*size);
    }
    return extents;
}

}  // namespace graphstep
