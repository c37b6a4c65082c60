#include "core/formats/pytorch/tensor_meta.h"

#include "core/base/limits.h"
#include "core/base/number_text.h"

#include <numeric>

namespace graphstep::pytorch {
namespace {

/// Reads calls such as Add(Symbol('s0', integer=True), Integer(1)).
class SympyReader {
public:
    explicit SympyReader(std::string_view text) : m_rest(text) {}

    Dim expression(int depth = 0) {
        const std::string_view name = takeUntil("(");
        if (depth > maxNesting || m_rest.empty()) return {};
        m_rest.remove_prefix(1);
        if (name == "Integer" || name == "Symbol") return leaf(name == "Symbol");
        Shape operands;
        for (char next = ','; next == ',';) {
            operands.push_back(expression(depth + 1));
            if (m_rest.empty() || !operands.back().known()) return {};
            next = m_rest.front();
            m_rest.remove_prefix(std::min(m_rest.find_first_not_of(' ', 1), m_rest.size()));
        }
        Dim result = operands.front();
        for (const Dim& operand : std::span(operands).subspan(1)) result = combined(name, result, operand);
        return operands.size() > 1 || name == "Identity" ? result : Dim();
    }

private:
    std::string_view takeUntil(std::string_view stops) {
        const std::string_view taken = m_rest.substr(0, m_rest.find_first_of(stops));
        m_rest.remove_prefix(taken.size());
        return taken;
    }

    Dim leaf(bool isSymbol) {
        const std::string_view word = takeUntil(",)");
        takeUntil(")");
        if (m_rest.empty()) return {};
        m_rest.remove_prefix(1);
        if (!isSymbol) return numberSpelled<std::int64_t>(word) ? Dim(*numberSpelled<std::int64_t>(word)) : Dim();
        // Only `s` and a number is a size of an input. Inference names those that depend on data itself.
        const bool isOfInput =
            word.size() > 3 && word.starts_with("'s") && numberSpelled<std::uint64_t>(word.substr(2, word.size() - 3));
        return isOfInput ? Dim::symbol(word.substr(1, word.size() - 2)) : Dim();
    }

    static Dim combined(std::string_view name, const Dim& a, const Dim& b) {
        if (name == "Add") return a + b;
        if (name == "Mul") return a * b;
        if (name == "FloorDiv" || name == "CleanDiv") return floorDiv(a, b);
        if (name == "CeilDiv") return ceilDiv(a, b);
        if (name == "Mod" || name == "PythonMod") return floorMod(a, b);
        if (name == "Min") return min(a, b);
        if (name == "Max") return max(a, b);
        constexpr std::int64_t largestExponent = 8;
        const std::int64_t exponent = b.constant().value_or(-1);
        if ((name != "Pow" && name != "PowByNatural") || exponent < 0 || exponent > largestExponent) return {};
        Dim power = 1;
        for (std::int64_t factor = 0; factor < exponent; ++factor) power = power * a;
        return power;
    }

    std::string_view m_rest;
};

/// A size that depends on data has no example. Any number above 1 keeps its axis in the order of strides.
std::int64_t exampleOf(const Json& size) {
    if (const Json* number = size.find("as_int")) return number->integer();
    const Json* hint = size["as_expr"].find("hint");
    return hint && hint->is(Json::Kind::Object) && hint->find("as_int") ? (*hint)["as_int"].integer() : -1;
}

}  // namespace

DType dtypeOfCode(std::int64_t code) {
    using enum DType;
    constexpr DType first[] = {Unknown, UInt8,   Int8,    Int16,     Int32,      Int64, Float16,
                               Float32, Float64, Unknown, Complex64, Complex128, Bool,  BFloat16};
    constexpr DType later[] = {UInt16,         Float8E4M3FN, Float8E5M2, Float8E4M3FNUZ,
                               Float8E5M2FNUZ, Float8E8M0,   UInt32,     UInt64};
    constexpr std::int64_t laterStart = 28;
    if (code >= 0 && code < std::ssize(first)) return first[code];
    return code >= laterStart && code < laterStart + std::ssize(later) ? later[code - laterStart] : Unknown;
}

Dim sizeSpelled(std::string_view srepr) {
    return SympyReader(srepr).expression();
}

TensorMeta::TensorMeta(const Json& meta) : fact{dtypeOfCode(meta["dtype"].integer()), Shape()} {
    requireAtMost(meta["sizes"].items().size(), "axes in a tensor", maxRank);
    for (const Json& size : meta["sizes"].items()) {
        const Json* number = size.find("as_int");
        if (number && number->integer() < 0) throw size.error("a size cannot be negative");
        fact.shape->push_back(number ? Dim(number->integer()) : sizeSpelled(size["as_expr"]["expr_str"].text()));
        exampleSizes.push_back(exampleOf(size));
    }
    for (const Json& stride : meta.itemsAt("strides")) exampleStrides.push_back(exampleOf(stride));
    exampleStrides.resize(exampleSizes.size(), -1);
    if (const Json* start = meta.find("storage_offset"))
        offset = start->find("as_int") ? std::optional(exampleOf(*start)) : std::nullopt;
}

TensorMeta TensorMeta::scalar(DType dtype) {
    TensorMeta meta;
    meta.fact = Fact::of(dtype, {});
    meta.isNumber = true;
    return meta;
}

std::optional<Ints> TensorMeta::storageOrder() const {
    Ints order(exampleSizes.size());
    std::iota(order.begin(), order.end(), 0);
    if (isContiguous()) return order;
    std::ranges::stable_sort(order, std::greater(), [&](std::int64_t axis) { return exampleStrides[axis]; });
    TensorMeta sorted = *this;
    sorted.exampleSizes = Permutation(order).apply(exampleSizes);
    sorted.exampleStrides = Permutation(order).apply(exampleStrides);
    return sorted.isContiguous() ? std::optional(order) : std::nullopt;
}

bool TensorMeta::isContiguous() const {
    if (std::ranges::count(exampleSizes, 0) > 0) return true;
    double expected = 1;
    for (std::size_t axis = exampleSizes.size(); axis-- > 0 && expected > 0;) {
        if (exampleSizes[axis] != 1 && static_cast<double>(exampleStrides[axis]) != expected) return false;
        expected *= static_cast<double>(exampleSizes[axis]);
    }
    return true;
}

bool TensorMeta::hasStridesOf(const TensorMeta& other) const {
    if (exampleSizes != other.exampleSizes) return false;
    for (std::size_t axis = 0; axis < exampleSizes.size(); ++axis)
        if (exampleSizes[axis] != 1 && exampleStrides[axis] != other.exampleStrides[axis]) return false;
    return true;
}

}  // namespace graphstep::pytorch
