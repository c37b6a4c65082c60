#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Concatenates two broadcast tensors of strings element by element.
struct StringConcat {
    static constexpr std::string_view family = "StringConcat";
    static constexpr Category category = Category::Other;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const StringConcat&) const = default;
};

/// Splits each string into pieces along a new last axis, padded with empty ones. Output 1 counts them.
struct StringSplit {
    static constexpr std::string_view family = "StringSplit";
    static constexpr Category category = Category::Other;

    /// Empty splits at runs of white space.
    std::string delimiter;
    /// Negative is no limit.
    std::int64_t maxSplits = -1;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const StringSplit&) const = default;
};

/// Drops stop words from a list of strings and changes the case of the rest. Inferred only.
struct StringNormalizer {
    static constexpr std::string_view family = "StringNormalizer";
    static constexpr Category category = Category::Other;

    Strings stopWords;

    void infer(Inference& facts) const;
    bool operator==(const StringNormalizer&) const = default;
};

/// Whether each string matches a regular expression. Inferred only.
struct RegexFullMatch {
    static constexpr std::string_view family = "RegexFullMatch";
    static constexpr Category category = Category::Other;

    void infer(Inference& facts) const;
    bool operator==(const RegexFullMatch&) const = default;
};

}  // namespace graphstep
