#pragma once

#include <cstdint>
#include <vector>

namespace graphstep::canvas {

/// A sequence of numbers, any stretch of which can be hashed in constant time.
class SequenceHash {
public:
    void append(std::uint64_t element);
    int size() const { return static_cast<int>(m_prefixes.size()) - 1; }
    std::uint64_t of(int start, int length) const;

private:
    std::vector<std::uint64_t> m_prefixes{0};
    std::vector<std::uint64_t> m_powers{1};
};

/// `count` copies in a row of the `period` elements at `start`.
struct Repeat {
    int start = 0;
    int period = 0;
    int count = 0;
};

/// Repeats that do not overlap, in order. One that covers more is preferred.
std::vector<Repeat> findRepeats(const SequenceHash& sequence);

}  // namespace graphstep::canvas
