#pragma once

#include "core/formats/model.h"

#include <random>

namespace graphstep::test {

/// Builds small ONNX graphs for the passes' tests. A node and its output share a name.
class Network {
public:
    using Attributes = std::vector<std::pair<std::string, AttributeValue>>;

    explicit Network(int opset = 17, unsigned seed = 1);

    /// `shape` is a list of dims such as "batch,3,?,8".
    ValueId input(const std::string& name, const std::string& shape);
    ValueId weight(const Extents& extents);
    ValueId constant(const Tensor& tensor);
    ValueId integers(const Ints& values) { return constant(Tensor::list(values)); }
    ValueId add(const std::string& type, std::vector<ValueId> inputs, const Attributes& attributes = {},
                std::string name = {});
    ValueId conv(ValueId data, std::int64_t channels, std::int64_t filters, std::string name = {});
    ValueId transpose(ValueId data, const Ints& order) { return add("Transpose", {data}, {{"perm", order}}); }

    Graph& graph() { return m_graph; }
    Model model(std::vector<ValueId> outputs) const;

private:
    Graph m_graph;
    std::mt19937 m_random;
};

/// Convolutions, pools, broadcasts, joins, slices, reductions, reshapes and transposes, wired at random. All extents of
/// a tensor differ where they can, so a mixed-up axis changes a shape or a value.
Model randomNetwork(unsigned seed, int nodes, bool symbolic = false);

}  // namespace graphstep::test
