#pragma once

#include "core/ir/graph.h"
#include "core/ops/execution.h"

namespace graphstep {

/// runNode() for a node that runs again and again. While its inputs look the same to a shape rule, the rule is not
/// asked again, which for a small layer takes as long as the kernel.
class RepeatedCall {
public:
    std::vector<Tensor> run(const Node& node, std::vector<Tensor> inputs, ExecutionHost* host);

private:
    struct SeenInput {
        DType dtype = DType::Unknown;
        Extents extents;
        Tensor elements;  ///< If few enough to be a parameter, such as axes or scales.

        bool operator==(const SeenInput&) const = default;
    };

    static std::optional<std::vector<SeenInput>> asRuleSees(const Node& node, const std::vector<Tensor>& inputs);

    std::optional<std::vector<SeenInput>> m_inputs;
    std::vector<std::optional<Fact>> m_outputs;
};

}  // namespace graphstep
