#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace graphstep {

/// Gives each of some yes-or-no choices the answer that makes the sum of all charges least, by a minimum cut.
class TwoLayoutCut {
public:
    explicit TwoLayoutCut(std::size_t choices) : m_choices(choices), m_priceOfYes(choices) {}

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

    std::size_t m_choices;
    /// For the choices and then the vertices that join them: what "yes" costs more than "no". It is kept as one number
    /// because Boost's algorithm goes wrong on parallel arcs to the source or sink.
    std::vector<std::int64_t> m_priceOfYes;
    std::vector<Arc> m_arcs;
};

}  // namespace graphstep
