#pragma once

#include "core/kernels/view.h"

namespace graphstep::kernels {

/// How a window moves along one spatial axis: output o reads input o * stride + tap * dilation - before.
struct WindowAxis {
    std::int64_t size = 1;
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    std::int64_t before = 0;
    std::int64_t after = 0;
};

/// A sliding window over arrays laid out as (batch, channels, spatial...) or (batch, spatial..., channels).
struct Window {
    std::span<const WindowAxis> axes;
    bool channelsLast = false;

    std::span<const std::int64_t> spatial(const View& array) const {
        return array.extents.subspan(channelsLast ? 1 : 2, axes.size());
    }
    std::int64_t channels(const View& array) const { return channelsLast ? array.extents.back() : array.extents[1]; }
    std::int64_t pixels(const View& array) const { return View{array.dtype, spatial(array)}.count(); }
};

}  // namespace graphstep::kernels
