#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace graphstep {

/// Gives each of some yes-or-no choices the answer that makes the sum of all charges least, by a minimum cut.
class TwoLayoutCut {
public:
    explicit TwoLayoutCut(std::size_t choices) : m_choices(choices), m_vertices(choices + 2) {}

    /// Charges `cost` once if any of these choices gets `answer`, however many do.
    void chargeIfAny(const std::vector<std::size_t>& choices, bool answer, std::int64_t cost);
    /// The costs must add up to less than 2^61.
    std::vector<bool> solve() const;

private:
    struct Arc {
        std::size_t from = 0;
        std::size_t to = 0;
        std::int64_t capacity = 0;
    };

    std::size_t source() const { return m_choices; }
    std::size_t sink() const { return m_choices + 1; }

    std::size_t m_choices;
    std::size_t m_vertices;
    std::vector<Arc> m_arcs;
};

}  // namespace graphstep
