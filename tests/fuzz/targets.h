#pragma once

#include "core/ir/attribute.h"
#include "tests/fuzz/mutators.h"

#include <filesystem>
#include <functional>

namespace graphstep::fuzz {

/// One fuzzer. `folder` is its own to write in.
struct Target {
    std::string_view name;
    /// Anything that it throws is a finding.
    void (*run)(std::string_view input, const std::filesystem::path& folder);
    /// `attempts` is for recipeForEachRow().
    std::function<Strings(int attempts, const std::filesystem::path& folder)> seeds;
    /// Null if libFuzzer's own changes of bytes are enough.
    std::string (*mutate)(const std::string& input, Random& random);
};

const std::vector<Target>& targets();

}  // namespace graphstep::fuzz
