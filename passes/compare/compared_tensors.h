#pragma once

#include "passes/compare/diff.h"

#include <mutex>

namespace graphstep {

/// Both sides of a compared tensor as float32, with the extents and layout of the first.
struct TensorPair {
    Tensor first;
    Tensor second;
    Layout layout;
};

/// Gives the tensors of a comparison on demand. Each model runs as far as needed, and keeps what fits in its cache. Any
/// thread may call it.
class ComparedTensors {
public:
    ComparedTensors(GraphPtr first, std::vector<NamedTensor> inputs, std::shared_ptr<const DiffTarget> target)
        : m_graph(std::move(first)), m_inputs(std::move(inputs)), m_target(std::move(target)) {}

    /// The arguments are as in a TensorDifference. Throws Error if the two cannot be laid over each other.
    TensorPair pair(ValueId value, const std::string& counterpart, const LayoutChange& change,
                    const Progress& progress);

private:
    Tensor secondTensor(const std::string& name, const Progress& progress);

    GraphPtr m_graph;
    std::vector<NamedTensor> m_inputs;
    std::shared_ptr<const DiffTarget> m_target;
    std::mutex m_mutex;
    std::optional<Executor> m_first;
    std::optional<Executor> m_second;
    std::vector<Layout> m_layouts;
};

}  // namespace graphstep
