#include "core/base/limits.h"

#include "core/ir/error.h"

#include <algorithm>
#include <vector>

namespace graphstep {

void requireAtMost(std::size_t count, std::string_view things, std::size_t limit) {
    if (count > limit) throw Error("it has {} {}; the limit is {}", count, things, limit);
}

void countUnnamedOutputs(std::size_t& total, std::size_t outputs, std::string_view nodeName) {
    // Each gets a copy of the node's name, so a long name counts as several.
    constexpr std::size_t usualNameBytes = 256;
    if (outputs > 1) total += (outputs - 1) * (1 + nodeName.size() / usualNameBytes);
    if (total > maxUnnamedOutputs)
        throw Error("there are too many unnamed outputs in all; the limit is {}", maxUnnamedOutputs);
}

void requireJsonWithinLimits(std::string_view text, std::size_t mostKeysOfAnObject) {
    const auto refuse = [&](std::size_t at, std::string_view what, std::size_t limit) {
        const std::string_view before = text.substr(0, at);
        throw Error("line {}, column {}: {}; the limit is {}", std::ranges::count(before, '\n') + 1,
                    at - before.rfind('\n'), what, limit);
    };
    struct Container {
        std::size_t keys = 0;
        std::size_t objects = 0;
    };
    std::vector<Container> open(1);
    std::size_t values = 0;
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '"') quoted = !quoted;
        if (quoted && letter == '\\') ++at;
        if (quoted) continue;
        switch (letter) {
        case '{':
            if (++open.back().objects > maxNodes) refuse(at, "there are too many nodes or tensors", maxNodes);
            [[fallthrough]];
        case '[':
            if (open.size() > maxJsonNesting) refuse(at, "the JSON is nested too deep", maxJsonNesting);
            open.emplace_back();
            [[fallthrough]];
        case ',':
            if (++values > maxJsonValues) refuse(at, "the JSON holds too many values", maxJsonValues);
            break;
        case ':':
            if (++open.back().keys > mostKeysOfAnObject) refuse(at, "an object has too many keys", mostKeysOfAnObject);
            break;
        case ']':
        case '}':
            if (open.size() > 1) open.pop_back();
            break;
        default: break;
        }
    }
}

void requireModestGrowth(std::uint64_t storedBytes, std::uint64_t unpackedBytes) {
    if (unpackedBytes > storedBytes + maxGrowthOnUnpacking)
        throw Error("it would unpack to {:.1f} GiB; the limit is {} GiB more than its own size",
                    static_cast<double>(unpackedBytes) / 0x1p30, maxGrowthOnUnpacking >> 30);
}

}  // namespace graphstep
