#include "core/kernels/fixed_point.h"

#include <algorithm>
#include <cmath>

namespace graphstep::kernels {
namespace {

constexpr std::int64_t fixedOne = std::int64_t{1} << 31;

}  // namespace

Multiplier::Multiplier(double factor) {
    fraction = std::llround(std::frexp(factor, &shift) * fixedOne);
    if (fraction == fixedOne) {
        fraction /= 2;
        ++shift;
    }
    if (shift < -31) fraction = shift = 0;
    shift = std::min(shift, 31);
}

std::int64_t roundedShift(std::int64_t number, int bits) {
    if (bits <= 0) return number;
    const std::int64_t size = (std::abs(number) + (std::int64_t{1} << (bits - 1))) >> bits;
    return number < 0 ? -size : size;
}

std::int64_t Multiplier::times(std::int64_t number) const {
    // What does not fit 32 bits is far outside any range of levels, and stays so.
    const auto narrowed = [](std::int64_t wide) { return std::clamp(wide, -fixedOne, fixedOne - 1); };
    const std::int64_t product = narrowed(narrowed(number) << std::max(shift, 0)) * fraction;
    return roundedShift((product + fixedOne / 2) >> 31, -shift);
}

std::int64_t Multiplier::timesWide(std::int64_t number) const {
    constexpr std::int64_t widest = std::int64_t{1} << 47;
    const std::int64_t shortened = std::min<std::int64_t>((fraction + (1 << 15)) >> 16, INT16_MAX);
    const int bits = std::max(15 - shift, 1);
    return (std::clamp(number, -widest, widest) * shortened + (std::int64_t{1} << (bits - 1))) >> bits;
}

void multiply(const Target& numbers, std::span<const Multiplier> multipliers, bool wide) {
    std::size_t next = 0;
    for (std::int64_t& number : std::span(numbers.as<std::int64_t>(), numbers.count())) {
        number = wide ? multipliers[next].timesWide(number) : multipliers[next].times(number);
        if (++next == multipliers.size()) next = 0;
    }
}

void roundToOwnRange(const View& rows, bool symmetric, const Target& output) {
    const std::int64_t length = rows.extents[1];
    for (std::int64_t start = 0; start < rows.count(); start += length) {
        const std::span row(rows.as<float>() + start, length);
        float low = 0;
        float high = 0;
        for (const float value : row) {
            low = std::min(low, value);
            high = std::max(high, value);
        }
        const float reach = std::max(-low, high);
        const double step = reach == 0 ? 1 : symmetric ? reach / 127 : (static_cast<double>(high) - low) / 255;
        const auto scale = static_cast<float>(step);
        const float inverse = symmetric && reach != 0 ? 127 / reach : static_cast<float>(1.0 / scale);
        const auto zero = static_cast<float>(symmetric ? 0 : std::round(-128 - low / step));
        float* to = output.as<float>() + start;
        for (const float value : row)
            *to++ =
                (std::clamp(std::round(zero + value * inverse), symmetric ? -127.0F : -128.0F, 127.0F) - zero) * scale;
    }
}

}  // namespace graphstep::kernels
