#include "views/canvas/repeats.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace graphstep::canvas {
namespace {

// The modulus is a prime, because long regular sequences such as models can collide modulo 2^64.
constexpr std::uint64_t hashModulus = (std::uint64_t{1} << 61) - 1;
constexpr std::uint64_t hashBase = 0x1f3d5b79a7c15e1;
constexpr int periodsTried = 40;

std::uint64_t multiplyModulo(std::uint64_t a, std::uint64_t b) {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b % hashModulus);
}

/// By position: where the same element comes next, or the size.
std::vector<int> nextOccurrences(const SequenceHash& sequence) {
    std::vector<int> next(sequence.size(), sequence.size());
    std::unordered_map<std::uint64_t, int> seen;
    for (int i = sequence.size() - 1; i >= 0; --i) {
        const auto [entry, isNew] = seen.try_emplace(sequence.of(i, 1), i);
        if (!isNew) next[i] = std::exchange(entry->second, i);
    }
    return next;
}

}  // namespace

void SequenceHash::append(std::uint64_t element) {
    // Squaring keeps a sequence of hashes from hashing like the sequences that they stand for.
    m_prefixes.push_back((multiplyModulo(m_prefixes.back(), hashBase) + multiplyModulo(element, element)) %
                         hashModulus);
    m_powers.push_back(multiplyModulo(m_powers.back(), hashBase));
}

std::uint64_t SequenceHash::of(int start, int length) const {
    return (m_prefixes[start + length] + hashModulus - multiplyModulo(m_prefixes[start], m_powers[length])) %
           hashModulus;
}

std::vector<Repeat> findRepeats(const SequenceHash& sequence) {
    const int size = sequence.size();
    const std::vector<int> next = nextOccurrences(sequence);
    std::unordered_map<int, int> knownUntil;  // By period: the end of the last repeat found with it.
    std::vector<Repeat> found;
    const auto length = [](const Repeat& repeat) { return repeat.period * repeat.count; };
    for (int start = 0; start < size; ++start) {
        Repeat best;
        for (int other = next[start], tries = 0; other < size && tries < periodsTried; other = next[other], ++tries) {
            Repeat repeat{start, other - start, 1};
            if (start + 2 * repeat.period > size) break;
            const std::uint64_t unit = sequence.of(start, repeat.period);
            if (sequence.of(other, repeat.period) != unit || start < knownUntil[repeat.period]) continue;
            while (start + length(repeat) + repeat.period <= size &&
                   sequence.of(start + length(repeat), repeat.period) == unit)
                ++repeat.count;
            knownUntil[repeat.period] = start + length(repeat);
            if (length(repeat) > length(best)) best = repeat;
        }
        if (best.count == 0) continue;
        found.push_back(best);
        if (length(best) * 2 > size) start += length(best) - 1;  // Nothing inside it can be longer.
    }

    std::ranges::stable_sort(found, std::greater(), length);
    std::vector<bool> taken(size);
    std::vector<Repeat> chosen;
    for (Repeat repeat : found) {
        // Drops the copies at either end that a longer repeat has claimed.
        for (; repeat.count > 0 && taken[repeat.start]; --repeat.count) repeat.start += repeat.period;
        while (repeat.count > 0 && taken[repeat.start + length(repeat) - 1]) --repeat.count;
        const auto first = taken.begin() + repeat.start;
        if (repeat.count < 2 || std::find(first, first + length(repeat), true) != first + length(repeat)) continue;
        std::fill(first, first + length(repeat), true);
        chosen.push_back(repeat);
    }
    std::ranges::sort(chosen, {}, &Repeat::start);
    return chosen;
}

}  // namespace graphstep::canvas
