#pragma once

#include "core/ir/tensor.h"

#include <memory>

namespace graphstep {

/// Hands a freed tensor's memory to a later one. Fresh pages cost more than most kernels that fill them, and the block
/// freed last is still in the processor's cache. Its tensors may outlive it, on any thread.
class BufferPool {
public:
    BufferPool();
    ~BufferPool();

    /// Uninitialized. Throws Error if the memory cannot be had.
    Tensor allocate(DType dtype, Extents extents);

private:
    class Blocks;
    std::shared_ptr<Blocks> m_blocks;
};

}  // namespace graphstep
