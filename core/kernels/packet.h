#pragma once

// Eigen's portable vector registers. Private to the kernels that need to name registers themselves.

#include <Eigen/Core>

// Packets are template arguments, which drops only their permission to alias.
#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace graphstep::kernels {

namespace simd = Eigen::internal;

template <class T>
struct PacketOf {
    using Type = typename simd::packet_traits<T>::type;
};
template <class T>
using Packet = typename PacketOf<T>::Type;
template <class T>
constexpr int lanesOf = simd::packet_traits<T>::size;

template <class T>
[[gnu::always_inline]] inline Packet<T> loadPacket(const T* from) {
    return simd::ploadu<Packet<T>>(from);
}

template <class T>
[[gnu::always_inline]] inline Packet<T> splat(T value) {
    return simd::pset1<Packet<T>>(value);
}

/// Keeps NaN, which a debugger must not hide.
template <class P>
[[gnu::always_inline]] inline P clampPacket(const P& value, const P& low, const P& high) {
    return simd::pmin(simd::pmax(value, low), high);
}

}  // namespace graphstep::kernels
