#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string_view>

namespace graphstep::fuzz {

/// Numbers at which arithmetic or a check is most likely to go wrong.
constexpr auto edgeIntegers = std::to_array<std::int64_t>({0,
                                                           1,
                                                           -1,
                                                           2,
                                                           -2,
                                                           3,
                                                           -3,
                                                           4,
                                                           -4,
                                                           5,
                                                           -5,
                                                           7,
                                                           8,
                                                           16,
                                                           31,
                                                           32,
                                                           33,
                                                           64,
                                                           65,
                                                           255,
                                                           256,
                                                           1025,
                                                           65'536,
                                                           1 << 30,
                                                           INT32_MAX,
                                                           INT32_MIN,
                                                           UINT32_MAX,
                                                           1LL << 32,
                                                           1LL << 40,
                                                           1LL << 55,
                                                           1LL << 62,
                                                           -(1LL << 62),
                                                           INT64_MAX - 1,
                                                           INT64_MAX,
                                                           INT64_MIN + 1,
                                                           INT64_MIN});
constexpr auto edgeReals =
    std::to_array<double>({0, 1, -1, 0.5, 2, 1.5, -0.5, 1e-5, 1e-30, 3e9, -3e9, 1e19, -1e19, 3e38, 1e300,
                           std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity(),
                           std::numeric_limits<double>::quiet_NaN()});

/// Reads a fuzzer's bytes as decisions. A zero, or the end of the bytes, always gives the first and likeliest answer.
class Choices {
public:
    explicit Choices(std::string_view bytes) : m_bytes(bytes) {}

    /// For counts up to 256.
    int below(std::size_t count) {
        if (m_bytes.empty()) return 0;
        const auto byte = static_cast<unsigned char>(m_bytes.front());
        m_bytes.remove_prefix(1);
        return static_cast<int>(byte % count);
    }
    bool flag() { return below(2) == 1; }
    template <class List>
    auto among(const List& list) {
        return std::data(list)[below(std::size(list))];
    }
    template <class T>
    T among(std::initializer_list<T> list) {
        return list.begin()[below(list.size())];
    }

private:
    std::string_view m_bytes;
};

}  // namespace graphstep::fuzz
