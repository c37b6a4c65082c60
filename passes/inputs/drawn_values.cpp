#include "passes/inputs/drawn_values.h"

#include "core/ir/error.h"
#include "core/ops/execution.h"
#include "core/ops/number_limits.h"

namespace graphstep {
namespace {

Tensor drawnIntegers(const InputToDraw& input, std::int64_t low, std::int64_t end) {
    return compute(Random{Distribution::Uniform, static_cast<double>(low), static_cast<double>(end),
                          Operand(input.extents), DType::Int64, input.seed},
                   {});
}

Tensor drawnElements(const InputToDraw& input, const Recipe& recipe) {
    using enum Recipe::Integers;
    if (input.tableRows && input.dtype != DType::Bool) {
        const auto most = static_cast<std::int64_t>(std::min(largestFinite(input.dtype), 0x1p40));
        const std::int64_t rows = std::min(*input.tableRows, recipe.integers == ZeroOrOne ? 2 : most + 1);
        Tensor indices = drawnIntegers(input, 0, rows);
        // A table that was cut short or padded differs at its end.
        if (indices.count() > 1) indices.writable<std::int64_t>().back() = rows - 1;
        return indices;
    }
    if (isFloat(input.dtype))
        return compute(
            Random{recipe.distribution, recipe.first, recipe.second, Operand(input.extents), input.dtype, input.seed},
            {});
    if (bitSize(input.dtype) == 8 && input.dtype != DType::Bool) return drawnIntegers(input, 0, 256);
    return drawnIntegers(input, recipe.integers == Ones ? 1 : 0, recipe.integers == Zeros ? 1 : 2);
}

}  // namespace

std::string Recipe::text() const {
    std::vector<std::string> parts;
    if (distribution == Distribution::Uniform)
        parts.push_back(fmt::format("floats from {:g} to {:g}", first, second));
    else if (second != 1)
        parts.push_back(fmt::format("floats with the deviation {:g}", second));
    if (integers == Integers::Ones) parts.emplace_back("1 for integers that index no table");
    if (integers == Integers::Zeros) parts.emplace_back("0 for integers that index no table");
    if (integers == Integers::ZeroOrOne) parts.emplace_back("only 0 and 1 for indices");
    return fmt::format("{}", fmt::join(parts, ", and "));
}

Tensor InputToDraw::draw(const Recipe& recipe) const {
    try {
        return drawnElements(*this, recipe).cast(dtype);
    } catch (const Error& error) {
        throw Error("the input '{}' cannot be generated: {}", name, error.what());
    }
}

}  // namespace graphstep
