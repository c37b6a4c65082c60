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

}  // namespace graphstep
