#pragma once

#include "core/ir/tensor.h"

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace graphstep::test {

/// A small model with a runtime's answers. tests/golden/archive.py writes these and explains the fields.
struct GoldenCase {
    enum class Check { Values, Shapes, Inference, Refusal, Stored };

    std::string name;  ///< "list/case".
    std::string oracle;
    std::vector<std::pair<std::string, std::string>> files;  ///< Name and bytes. The first is the model.
    std::vector<NamedTensor> inputs;
    std::vector<NamedTensor> answers;
    Check check = Check::Values;
    bool dynamic = false;
    int offBy = 0;
};

/// Throws Error if the file is missing or damaged.
std::vector<GoldenCase> readGoldenCases(const std::filesystem::path& path);

/// The first element that differs from the answer, in words, or nothing. The types and shapes must be equal.
/// Integers may differ by `offBy`. This shares no code with the comparison that the program offers.
std::string elementMismatch(const Tensor& got, const Tensor& answer, int offBy);

}  // namespace graphstep::test
