#include "core/runtime/buffer_pool.h"

#include "core/ir/error.h"
#include "core/ir/memory_claim.h"

#include "core/base/memory.h"
#include <cstdlib>
#include <mutex>

namespace graphstep {

class BufferPool::Blocks {
public:
    struct Block {
        void* memory = nullptr;
        std::size_t size = 0;
    };

    Blocks() { m_idle.reserve(maxIdleBlocks + 1); }
    Blocks(const Blocks&) = delete;
    Blocks& operator=(const Blocks&) = delete;
    ~Blocks() {
        for (const Block& block : m_idle) std::free(block.memory);
    }

    /// No memory if there is none to be had.
    Block take(std::size_t size) {
        {
            const std::scoped_lock lock(m_mutex);
            const auto fits = [=](const Block& block) { return block.size >= size && block.size / 2 <= size; };
            if (const auto newest = std::find_if(m_idle.rbegin(), m_idle.rend(), fits); newest != m_idle.rend()) {
                const Block block = *newest;
                m_idle.erase(std::next(newest).base());
                m_idleBytes -= block.size;
                return block;
            }
        }
        void* memory = allocateAligned(size);
        return {memory, memory ? size : 0};
    }

    void give(const Block& block) {
        const std::scoped_lock lock(m_mutex);
        m_idle.push_back(block);
        m_idleBytes += block.size;
        while (m_idle.size() > maxIdleBlocks || m_idleBytes > maxIdleBytes) {
            m_idleBytes -= m_idle.front().size;
            std::free(m_idle.front().memory);
            m_idle.erase(m_idle.begin());
        }
    }

private:
    static constexpr std::size_t maxIdleBlocks = 64;
    static constexpr std::size_t maxIdleBytes = std::size_t{512} << 20;

    std::mutex m_mutex;
    std::vector<Block> m_idle;  ///< Oldest first.
    std::size_t m_idleBytes = 0;
};

BufferPool::BufferPool() : m_blocks(std::make_shared<Blocks>()) {}
BufferPool::~BufferPool() = default;

Tensor BufferPool::allocate(DType dtype, Extents extents) {
    constexpr std::int64_t smallestPooled = 16384;
    const std::int64_t size = elementCount(extents) * byteSize(dtype);
    if (size < smallestPooled) return Tensor::allocate(dtype, std::move(extents));
    MemoryClaim claim(dtype, extents);
    const Blocks::Block block = m_blocks->take(size);
    if (!block.memory)
        throw Error("no memory for a {} tensor of {} ({:.1f} GiB)", nameOf(dtype), extentsText(extents), size / 0x1p30);
    auto release = [blocks = std::weak_ptr(m_blocks), block, claim = std::move(claim)](void* memory) {
        if (const auto pool = blocks.lock())
            pool->give(block);
        else
            std::free(memory);
    };
    return Tensor::over(dtype, std::move(extents),
                        {{static_cast<const std::byte*>(block.memory), static_cast<std::size_t>(size)},
                         std::shared_ptr<void>(block.memory, std::move(release))});
}

}  // namespace graphstep
