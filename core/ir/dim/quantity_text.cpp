#include "core/ir/dim/quantity_text.h"

#include <fmt/format.h>

#include <cmath>
#include <span>

namespace graphstep {
namespace {

std::string inUnits(double value, double base, std::span<const std::string_view> units) {
    std::size_t unit = 0;
    for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= base;
    return fmt::format("{:.{}f}{}", value, unit > 0 && value < 99.95 ? 1 : 0, units[unit]);
}

}  // namespace

std::string bytesText(const Dim& bytes) {
    constexpr std::string_view units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    if (!bytes.constant()) return bytes.known() ? bytes.display() + " bytes" : "?";
    // A formula is negative at input sizes that are too small for the model.
    return *bytes.constant() < 0 ? "?" : inUnits(static_cast<double>(*bytes.constant()), 1024, units);
}

std::string countText(const Dim& count) {
    constexpr std::string_view units[] = {"", " k", " M", " G", " T", " P", " E"};
    if (!count.constant()) return count.display();
    return *count.constant() < 0 ? "?" : inUnits(static_cast<double>(*count.constant()), 1000, units);
}

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace graphstep
