#pragma once

#include "passes/pipeline.h"

#include <climits>

namespace graphstep {

/// Where the user looks at a model: as it was opened, at one of the passes, or at a run. They compare in that order.
class Stage {
public:
    Stage(PassId pass) : m_place(static_cast<int>(pass.index())) {}
    static Stage model() { return Stage(-1); }
    static Stage run() { return Stage(INT_MAX); }
    static std::vector<Stage> all();
    /// Nothing for an unknown id.
    static std::optional<Stage> named(std::string_view id);

    /// None for the model and for a run.
    PassId pass() const { return *this == model() || *this == run() ? PassId() : PassId(m_place); }
    /// The pass whose history shows the graph at this stage.
    PassId shownPass() const { return *this == model() ? shapePass() : *this == run() ? lastPass() : pass(); }
    std::string_view id() const;
    std::string_view title() const;

    auto operator<=>(const Stage&) const = default;

private:
    explicit Stage(int place) : m_place(place) {}

    int m_place;
};

}  // namespace graphstep
