#pragma once

#include "core/base/progress.h"
#include "core/ir/history.h"

#include <set>

namespace graphstep::simplifying {

/// Facts that hold in every run that a graph accepts.
///
/// InferShape's may not. It takes an open size to be at least 1, though an empty cache is common, and it takes an input
/// that has a default for that default. So this infers again with such inputs left open, and then once more with each
/// open size at 0. What that contradicts is dropped, unless the graph fails at 0 anyway.
class ProvenFacts {
public:
    /// `given` has a fact for each input and weight, by value index.
    ProvenFacts(Graph graph, const std::vector<Fact>& given, const Progress& progress);

    /// By value index.
    std::vector<Fact> all() const { return within(SubgraphPath()); }
    std::vector<Fact> within(SubgraphSite site) const { return within(SubgraphPath{site}); }
    /// The inference for sizes of at least 1.
    const Revision& inferred() const { return m_inferred; }
    Revision subgraph(SubgraphSite site) const { return m_inferred.subgraph(site); }
    /// Whether a size is at least `least` in every run that the graph accepts.
    bool isAtLeast(const Dim& size, std::int64_t least) const;

private:
    /// An inference with some symbols at 0.
    struct EmptyRun {
        std::set<std::string> symbols;
        Revision inferred;
    };

    std::vector<Fact> within(const SubgraphPath& path) const;

    Revision m_inferred;
    std::vector<EmptyRun> m_emptyRuns;
    std::set<std::string> m_mayBeZero;
};

}  // namespace graphstep::simplifying
