#include "passes/inputs/example_sizes.h"

#include "passes/inputs/size_search.h"

namespace graphstep {
namespace {

SymbolSizes usualSizes(const Revision& inferred, std::int64_t largest) {
    SymbolSizes sizes;
    for (const ValueId input : inferred.inputs()) {
        const Shape shape = inferred.fact(input).shape.value_or(Shape());
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            const std::int64_t usual = axis == 0 ? 1 : shape.size() == 4 ? 224 : 32;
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

double largestBytes(const std::vector<const Fact*>& facts, const ExampleSizes& sizes) {
    double largest = 0;
    for (const Fact* fact : facts) {
        double bytes = std::max(1, byteSize(fact->dtype));
        for (const Dim& dim : *fact->shape) bytes *= static_cast<double>(sizes(dim).constant().value_or(1));
        largest = std::max(largest, bytes);
    }
    return largest;
}

}  // namespace

ExampleSizes::ExampleSizes(const Revision& inferred) : m_sizes(usualSizes(inferred, INT64_MAX)) {
    if (m_sizes.empty()) return;
    constexpr double mostBytes = 64 << 20;
    const SizeSearch search(inferred.history().assumptions());
    const std::vector<const Fact*> facts = openFacts(inferred);
    m_sizes = search.nearest(m_sizes);
    SymbolSizes best = m_sizes;
    double bestBytes = largestBytes(facts, *this);
    for (std::int64_t largest = 128; largest >= 8 && bestBytes > mostBytes; largest /= 2) {
        m_sizes = search.nearest(usualSizes(inferred, largest));
        if (search.brokenRules(m_sizes) > search.brokenRules(best)) break;
        if (const double bytes = largestBytes(facts, *this); bytes < bestBytes) {
            best = m_sizes;
            bestBytes = bytes;
        }
    }
    m_sizes = std::move(best);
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
