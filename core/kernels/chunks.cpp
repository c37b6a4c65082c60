#include "core/kernels/chunks.h"

#include "core/kernels/threads.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace graphstep::kernels {
namespace {

template <class Word>
void repeatWord(const void* element, void* output, std::int64_t count) {
    Word word;
    std::memcpy(&word, element, sizeof word);
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(static_cast<Word*>(output) + i, &word, sizeof word);
}

void repeatElement(const void* element, DType type, void* output, std::int64_t count) {
    switch (byteSize(type)) {
    case 1: return repeatWord<std::uint8_t>(element, output, count);
    case 2: return repeatWord<std::uint16_t>(element, output, count);
    case 4: return repeatWord<std::uint32_t>(element, output, count);
    case 8: return repeatWord<std::uint64_t>(element, output, count);
    default: return repeatWord<std::array<std::uint64_t, 2>>(element, output, count);
    }
}

/// Reads an operand as though it had been expanded to the output's extents and converted.
class BroadcastReader {
public:
    void open(const Operand& operand, std::span<const std::int64_t> extents) {
        m_operand = operand;
        const auto own = operand.view.extents;
        std::int64_t stride = 1;
        for (std::size_t back = 1; back <= extents.size(); ++back) {
            const std::int64_t extent = extents[extents.size() - back];
            if (extent == 1) continue;
            const bool repeated = back > own.size() || own[own.size() - back] == 1;
            if (m_rank > 0 && repeated == (m_axes[m_rank - 1].stride == 0))
                m_axes[m_rank - 1].extent *= extent;
            else
                m_axes[m_rank++] = {extent, repeated ? 0 : stride};
            if (!repeated) stride *= extent;
        }
        if (m_rank == 0) m_axes[m_rank++] = {1, 1};
    }

    const void* read(std::int64_t begin, std::int64_t count) {
        const bool isScalar = m_rank == 1 && m_axes[0].stride == 0;
        if (isScalar && count <= m_lastCount) return m_last;
        m_lastCount = count;
        m_last = expand(begin, count);
        if (m_operand.as == m_operand.view.dtype) return m_last;
        convert(m_operand.view.dtype, m_last, m_operand.as, m_converted.bytes, count);
        return m_last = m_converted.bytes;
    }

private:
    struct MergedAxis {
        std::int64_t extent;
        std::int64_t stride;
    };
    /// Every merged axis holds at least two elements, and their product fits 63 bits.
    static constexpr int maxAxes = 63;

    const void* expand(std::int64_t begin, std::int64_t count) {
        const View& view = m_operand.view;
        std::array<std::int64_t, maxAxes> index;
        std::int64_t row = 0;
        for (int axis = 0; axis < m_rank; ++axis) {
            index[axis] = begin % m_axes[axis].extent;
            begin /= m_axes[axis].extent;
            if (axis > 0) row += index[axis] * m_axes[axis].stride;
        }
        const MergedAxis inner = m_axes[0];
        for (std::int64_t done = 0; done < count; index[0] = 0) {
            const std::int64_t run = std::min(inner.extent - index[0], count - done);
            const void* source = elementAt(view.data, view.dtype, row + index[0] * inner.stride);
            void* destination = elementAt(m_expanded.bytes, view.dtype, done);
            if (inner.stride == 0)
                repeatElement(source, view.dtype, destination, run);
            else if (run == count)
                return source;
            else
                std::memcpy(destination, source, run * byteSize(view.dtype));
            done += run;
            for (int axis = 1; axis < m_rank; ++axis) {
                row += m_axes[axis].stride;
                if (++index[axis] < m_axes[axis].extent) break;
                row -= m_axes[axis].stride * m_axes[axis].extent;
                index[axis] = 0;
            }
        }
        return m_expanded.bytes;
    }

    ChunkBuffer m_expanded;
    ChunkBuffer m_converted;
    Operand m_operand;
    std::array<MergedAxis, maxAxes> m_axes;  ///< Innermost first.
    const void* m_last = nullptr;
    std::int64_t m_lastCount = 0;
    int m_rank = 0;
};

}  // namespace

void forEachChunk(std::initializer_list<Operand> operands, const Target& output, DType resultType,
                  const std::function<void(const Chunk&)>& body, const CastOptions& options) {
    const std::int64_t total = output.count();
    // Tasks begin at whole chunks, so that results do not depend on how the work was split.
    parallelFor((total + chunkSize - 1) / chunkSize, elementsPerTask / chunkSize,
                [&](std::int64_t first, std::int64_t last) {
                    std::array<BroadcastReader, Chunk::maxOperands> readers;
                    for (std::size_t i = 0; i < operands.size(); ++i)
                        readers[i].open(operands.begin()[i], output.extents);
                    ChunkBuffer results;
                    for (std::int64_t begin = first * chunkSize; begin < last * chunkSize; begin += chunkSize) {
                        void* destination = elementAt(output.writable(), output.dtype, begin);
                        const bool direct = resultType == output.dtype;
                        Chunk chunk{.result = direct ? destination : results.bytes,
                                    .count = std::min(chunkSize, total - begin)};
                        for (std::size_t i = 0; i < operands.size(); ++i)
                            chunk.inputs[i] = readers[i].read(begin, chunk.count);
                        body(chunk);
                        if (!direct)
                            convert(resultType, results.bytes, output.dtype, destination, chunk.count, options);
                    }
                });
}

}  // namespace graphstep::kernels
