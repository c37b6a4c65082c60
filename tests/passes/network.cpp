#include "tests/passes/network.h"

#include "core/formats/dialects.h"

#include <fmt/format.h>

namespace graphstep::test {

Network::Network(int opset, unsigned seed) : m_random(seed) {
    m_graph.name = "test";
    m_graph.dialect = "onnx";
    m_graph.version = opset;
}

ValueId Network::input(const std::string& name, const std::string& shape) {
    Shape dims;
    for (const std::string& word : toTexts(shape)) dims.push_back(word == "?" ? Dim() : Dim::parse(word));
    return m_graph.addInput(name, {DType::Float32, dims});
}

ValueId Network::weight(const Extents& extents) {
    Tensor tensor = Tensor::allocate(DType::Float32, extents);
    for (float& element : tensor.writable<float>()) element = static_cast<float>(m_random() % 2001) / 2000 - 0.5F;
    return constant(tensor);
}

ValueId Network::constant(const Tensor& tensor) {
    return m_graph.addWeight(fmt::format("constant{}", m_graph.valueCount()), Weight::holding(tensor));
}

ValueId Network::add(const std::string& type, std::vector<ValueId> inputs, const Attributes& attributes,
                     std::string name) {
    if (name.empty()) name = fmt::format("{}{}", type, m_graph.nodeCount());
    Source source{.dialect = "onnx", .type = type, .version = m_graph.version};
    for (const auto& [key, value] : attributes) source.set(key, value);
    const ValueId output = m_graph.addValue({name});
    m_graph.addNode({.name = name,
                     .inputs = std::move(inputs),
                     .outputs = {output},
                     .source = std::make_shared<const Source>(source)});
    return output;
}

ValueId Network::conv(ValueId data, std::int64_t channels, std::int64_t filters, std::string name) {
    return add("Conv", {data, weight({filters, channels, 3, 3}), weight({filters})}, {{"pads", Ints{1, 1, 1, 1}}},
               std::move(name));
}

Model Network::model(std::vector<ValueId> outputs) const {
    auto graph = std::make_shared<Graph>(m_graph);
    graph->outputs = std::move(outputs);
    bindGraph(*graph);
    return {.format = "onnx", .graph = graph, .opsets = {{"", m_graph.version}}};
}

namespace {

class NetworkGrower {
public:
    NetworkGrower(unsigned seed, bool symbolic) : m_random(seed), m_network(seed % 3 == 0 ? 11 : 17, seed) {
        const ValueId image = m_network.input("image", symbolic ? "batch,4,height,width" : "2,4,9,7");
        m_images.push_back({m_network.conv(image, 4, 6), 6, 0});
    }

    void grow() {
        const Image from = pick();
        const ValueId x = from.value;
        const std::int64_t channels = from.channels;
        const auto keep = [&](ValueId value) { m_images.push_back({value, channels, from.size}); };
        const auto resized = [&](ValueId value) { m_images.push_back({value, channels, ++m_sizes}); };
        switch (below(14)) {
        case 0: m_images.push_back({m_network.conv(x, channels, 8), 8, from.size}); break;
        case 1: keep(m_network.add("Tanh", {x})); break;
        case 2: keep(m_network.add("Mul", {x, m_network.weight({channels, 1, 1})})); break;
        case 3: keep(m_network.add("Add", {x, like(from, true).value})); break;
        case 4: {
            const Image other = like(from, false);
            m_images.push_back({m_network.add("Concat", {x, other.value}, {{"axis", std::int64_t{1}}}),
                                channels + other.channels, from.size});
            break;
        }
        case 5:
            resized(m_network.add("MaxPool", {x},
                                  {{"kernel_shape", Ints{3, 1}}, {"strides", Ints{2, 1}}, {"pads", Ints{1, 0, 1, 0}}}));
            break;
        case 6: keep(m_network.add("Softmax", {x}, {{"axis", 1 + below(3)}})); break;
        case 7:
            keep(m_network.add("Sub", {x, m_network.add("ReduceMean", {x}, {{"axes", Ints{1 + below(3)}}})}));
            break;
        case 8: resized(m_network.add("Pad", {x, m_network.integers({0, 0, 1, 0, 0, 0, 0, 2})})); break;
        case 9:
            resized(m_network.add("Slice", {x, m_network.integers({0}), m_network.integers({100}),
                                            m_network.integers({3}), m_network.integers({2})}));
            break;
        case 10: {
            const ValueId last =
                m_network.add("Add", {m_network.transpose(x, {0, 2, 3, 1}), m_network.weight({channels})});
            keep(m_network.transpose(last, {0, 3, 1, 2}));
            break;
        }
        case 11: resized(m_network.transpose(x, {0, 1, 3, 2})); break;
        case 12: m_ends.push_back(m_network.add("Flatten", {x})); break;
        default:
            m_ends.push_back(
                m_network.transpose(m_network.add("Reshape", {x, m_network.integers({0, 0, -1})}), {0, 2, 1}));
        }
    }

    Model finish() {
        m_ends.push_back(m_images.back().value);
        if (const ValueId another = pick().value; another != m_ends.back()) m_ends.push_back(another);
        return m_network.model(m_ends);
    }

private:
    struct Image {
        ValueId value;
        std::int64_t channels = 0;
        int size = 0;  ///< Images with the same number have the same height and width.
    };

    std::int64_t below(std::size_t limit) { return static_cast<std::int64_t>(m_random() % limit); }
    Image pick() { return m_images[m_images.size() - 1 - below(std::min<std::size_t>(3, m_images.size()))]; }
    Image like(const Image& model, bool sameChannels) {
        return *std::ranges::find_if(m_images, [&](const Image& other) {
            return other.size == model.size && (!sameChannels || other.channels == model.channels);
        });
    }

    std::mt19937 m_random;
    Network m_network;
    std::vector<Image> m_images;
    std::vector<ValueId> m_ends;
    int m_sizes = 0;
};

}  // namespace

Model randomNetwork(unsigned seed, int nodes, bool symbolic) {
    NetworkGrower grower(seed, symbolic);
    for (int node = 0; node < nodes; ++node) grower.grow();
    return grower.finish();
}

}  // namespace graphstep::test
