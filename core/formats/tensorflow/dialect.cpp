#include "core/formats/tensorflow/dialect.h"

#include "core/ops/concat.h"
#include "core/ops/convolution.h"
#include "core/ops/elementwise.h"
#include "core/ops/reshape.h"

namespace graphstep {
namespace {

/// TensorFlow's window lists have an entry (or two, for padding) for all four axes, in the order of `data_format`.
struct FourAxisList {
    const char* name;
    std::int64_t neutral;
    int perAxis;

    /// Where each of a window's own entries stands in it.
    std::vector<int> places(const Layout& layout) const {
        std::vector<int> result;
        for (int side = 0; side < perAxis; ++side)
            for (const char letter : {'H', 'W'}) result.push_back(*layout.find(letter) * perAxis + side);
        return result;
    }

    Ints read(NodeReader& reader, const Layout& layout) const {
        const AttributeValue* spelled = reader.attribute(name);
        Ints all = spelled ? toIntegers(*spelled) : Ints();
        if (all.empty()) return all;
        if (all.size() != 4 * perAxis)
            throw Error("the attribute '{}' has {} entries instead of {}", name, all.size(), 4 * perAxis);
        Ints spatial;
        for (const int place : places(layout)) spatial.push_back(std::exchange(all[place], neutral));
        if (std::ranges::count(all, neutral) != std::ssize(all))
            throw Error("the attribute '{}' must be {} along the batch and the channels", name, neutral);
        return spatial;
    }

    void write(Source& source, const Layout& layout, const Ints& spatial) const {
        if (spatial.empty()) return;
        if (spatial.size() != 2 * perAxis) throw Error("Conv2D has two spatial axes");
        Ints all(4 * perAxis, neutral);
        auto next = spatial.begin();
        for (const int place : places(layout)) all[place] = *next++;
        source.set(name, std::move(all));
    }
};

constexpr FourAxisList tensorflowStrides{"strides", 1, 1};
constexpr FourAxisList tensorflowDilations{"dilations", 1, 1};
constexpr FourAxisList tensorflowPads{"explicit_paddings", 0, 2};

void readTensorflowWindow(NodeReader& reader, Convolution& op) {
    op.strides = tensorflowStrides.read(reader, op.layout);
    op.dilations = tensorflowDilations.read(reader, op.layout);
    op.pads = tensorflowPads.read(reader, op.layout);
    if (op.strides.empty()) throw Error("the attribute 'strides' is missing");
    if (op.pads.empty() == (op.padding == WindowPadding::Explicit))
        throw Error("the attribute 'explicit_paddings' must be given exactly when 'padding' is EXPLICIT");
}

void writeTensorflowWindow(const Convolution& op, Spelling& spelling) {
    tensorflowStrides.write(spelling.source, op.layout, op.strides);
    tensorflowDilations.write(spelling.source, op.layout, op.dilations);
    tensorflowPads.write(spelling.source, op.layout, op.pads);
    if (op.pads.empty() && op.padding != WindowPadding::Explicit) spelling.source.erase(tensorflowPads.name);
}

void bindTensorflowConvolution(Dialect& tensorflow) {
    Convolution preset;
    preset.groups = std::nullopt;
    preset.weightLayout = Layout("HWIO");
    tensorflow.bind<Convolution>("Conv2D", preset)
        .inputs({"input", PortSpec("filter").as(PortSpec::Role::Weight)})
        .ignore({"T", "use_cudnn_on_gpu"})
        .field(&Convolution::layout, attribute("data_format").orDefault("NHWC"),
               names<Layout>({{"NHWC", Layout("NHWC")}, {"NCHW", Layout("NCHW")}}))
        .field(&Convolution::padding, attribute("padding"),
               names<WindowPadding>({{"SAME", WindowPadding::SameUpper},
                                     {"VALID", WindowPadding::None},
                                     {"EXPLICIT", WindowPadding::Explicit}}))
        .custom(readTensorflowWindow, writeTensorflowWindow);
}

Dialect makeTensorflowDialect() {
    Dialect tensorflow("tensorflow");
    tensorflow.defaultPorts = {{{"x"}}, {{"output"}}};
    tensorflow.isAnnotation = [](std::string_view name) { return name.starts_with('_'); };
    const std::vector indices{DType::Int32, DType::Int64};
    const PortSpec counted = PortSpec("x*").countedBy("N");

    tensorflow.bind<Elementwise>("AddV2").inputs({"x", "y"}).outputs({"z"}).ignore({"T"});
    tensorflow.alias("Add", "AddV2");
    tensorflow.bind<Elementwise>("AddN", {.broadcasting = Broadcasting::None})
        .inputs({counted})
        .outputs({"sum"})
        .ignore({"T"});
    tensorflow.bind<Concat>("ConcatV2")
        .inputs({counted, PortSpec("concat_dim").of(indices)})
        .ignore({"T", "Tidx"})
        .field(&Concat::axis, constantInput("concat_dim"));
    tensorflow.bind<Reshape>("Reshape")
        .inputs({"tensor", PortSpec("shape").of(indices)})
        .ignore({"T", "Tshape"})
        .field(&Reshape::shape, input("shape"));
    bindTensorflowConvolution(tensorflow);
    return tensorflow;
}

}  // namespace

const Dialect& tensorflowDialect() {
    static const Dialect dialect = makeTensorflowDialect();
    return dialect;
}

}  // namespace graphstep
