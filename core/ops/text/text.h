#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Joins two broadcast tensors of strings element by element.
struct StringJoin {
    static constexpr std::string_view family = "StringJoin";
    static constexpr Category category = Category::Other;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const StringJoin&) const = default;
};

/// Cuts each string into pieces along a new last axis, padded with empty ones. Output 1 counts them.
struct StringSplit {
    static constexpr std::string_view family = "StringSplit";
    static constexpr Category category = Category::Other;

    /// Empty cuts at runs of white space.
    std::string delimiter;
    /// Negative is no limit.
    std::int64_t maxCuts = -1;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const StringSplit&) const = default;
};

/// Drops stop words from a list of strings and changes the case of the rest. Inferred only.
struct StringFilter {
    static constexpr std::string_view family = "StringFilter";
    static constexpr Category category = Category::Other;

    Strings stopWords;

    void infer(Inference& facts) const;
    bool operator==(const StringFilter&) const = default;
};

/// Whether each string matches a regular expression. Inferred only.
struct StringMatch {
    static constexpr std::string_view family = "StringMatch";
    static constexpr Category category = Category::Other;

    void infer(Inference& facts) const;
    bool operator==(const StringMatch&) const = default;
};

/// Counts the known n-grams in each row of tokens, which are integers or strings.
struct NgramCounts {
    static constexpr std::string_view family = "NgramCounts";
    static constexpr Category category = Category::Other;

    enum class Weighting { Count, Presence, WeightedCount };

    /// The tokens of all known n-grams, shortest first, in one of the two.
    Ints integerPool;
    Strings stringPool;
    /// Where in the pool those of length 1, 2… start.
    Ints starts;
    /// Each n-gram's column in the result.
    Ints columns;
    std::int64_t minLength = 1;
    std::int64_t maxLength = 1;
    /// An n-gram's tokens may stand evenly apart, with up to this many between them.
    std::int64_t maxSkip = 0;
    Weighting weighting = Weighting::Count;
    Reals weights;  ///< In the order of the pool.

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const NgramCounts&) const = default;
};

}  // namespace graphstep
