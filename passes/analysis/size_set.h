#pragma once

#include "core/ir/dim/dim.h"

namespace graphstep {

/// A set of sizes that repeats from some point on: exactly those that satisfy conditions on one symbol.
class SizeSet {
public:
    /// All sizes from `least` on.
    explicit SizeSet(std::int64_t least);

    /// Keeps the sizes at which `difference` is 0, or with `orLess` at most 0. False, with nothing changed, if that
    /// cannot be worked out exactly.
    bool narrow(const Dim& difference, bool orLess);

    bool contains(std::int64_t size) const;
    std::optional<std::int64_t> onlyMember() const;
    /// Clauses that follow "height must be" and together describe the set: "at least 7", "a multiple of 8". None if
    /// it has every size. Nothing if it has no short description.
    std::optional<std::vector<std::string>> clauses() const;
    /// The members that `other` lacks, such as "1 or 3". Empty if they have no short description.
    std::string membersBeyond(const SizeSet& other) const;

    bool operator==(const SizeSet& other) const;

private:
    std::vector<std::int64_t> membersBelow(std::int64_t end) const;

    std::int64_t m_least;
    std::int64_t m_start;
    std::int64_t m_period = 1;
    std::vector<bool> m_table;  ///< Up to `m_start + m_period`.
};

}  // namespace graphstep
