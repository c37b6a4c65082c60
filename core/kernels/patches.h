#pragma once

#include "core/kernels/window.h"

#include <vector>

namespace graphstep::kernels {

/// A rearrangement of one image, padded and with its strides taken apart, in which tap t of output pixel x of row r is
/// slot taps[t] + rows[r] + x. Loops over it test no bounds and read neighbouring pixels from neighbouring slots.
/// Private to the kernels.
class Patches {
public:
    /// The output has at least one pixel.
    Patches(const Window& window, const View& input, const View& output);

    /// Copies an image whose pixels hold `channels` elements each. Slots of padding are left as they are.
    template <class T>
    void spread(const T* image, std::int64_t channels, T* slots) const;

    bool hasPadding() const { return m_copied != slotCount; }
    std::int64_t slotOf(std::int64_t pixel) const { return rows[pixel / width] + pixel % width; }

    std::int64_t slotCount = 1;
    /// Of an output row, which runs along the last spatial axis.
    std::int64_t width = 1;
    std::vector<std::int64_t> taps{0};
    std::vector<std::int64_t> rows{0};

private:
    struct Run {
        std::int64_t slot = 0;
        std::int64_t pixel = 0;
        std::int64_t count = 1;
    };

    std::vector<Run> m_runs{Run{}};
    std::int64_t m_stride = 1;
    std::int64_t m_copied = 0;
};

}  // namespace graphstep::kernels
