#include "core/formats/tflite/dialect.h"

#include "core/formats/binding/quantization_attributes.h"
#include "core/formats/tflite/int8_kernels.h"
#include "core/formats/tflite/new_nodes.h"
#include "core/formats/tflite/operators/rows.h"
#include "core/formats/tflite/options.h"
#include "core/formats/tflite/port_notes.h"
#include "core/formats/tflite/versions.h"

namespace graphstep::tflite {
namespace {

std::vector<std::pair<std::string, FusedActivation>> activationNames(bool recurrent) {
    using enum kernels::UnaryFunction;
    std::vector<std::pair<std::string, FusedActivation>> table{{"NONE", std::nullopt},
                                                               {"RELU", kernels::Activation{Relu}},
                                                               {"RELU_N1_TO_1", kernels::Activation{Clip, -1, 1}},
                                                               {"RELU6", kernels::Activation{Clip, 0, 6}}};
    if (recurrent) table.emplace_back("TANH", kernels::Activation{Tanh});
    return table;
}

Dialect makeTfliteDialect() {
    Dialect tflite("tflite");
    tflite.defaultPorts = {{{"input"}}, {{"output"}}};
    tflite.isAnnotation = [](std::string_view name) {
        return name == rawOptionsName || (isPortNote(name) && !quantizationAttribute(name));
    };
    // No option spells a layout, so a convolution in another one can be kept only as .graph.json.
    tflite.wraps = true;
    tflite.quantizesValues = int8Kernels();
    tflite.indexType = DType::Int32;
    tflite.checkNew = checkNewNode;
    tflite.imageLayout = Layout::channelsLast;
    tflite.weightLayouts = {Layout("IHWO"), Layout("OHWI"), Layout("DHWIO")};
    for (const auto bind : {bindLayers, bindSequenceLayers, bindArithmetic, bindMovement, bindControl}) bind(tflite);
    limitToKnownVersions(tflite);
    return tflite;
}

}  // namespace

FusedActivation fusedActivation(NodeReader& reader, bool recurrent) {
    try {
        return names(activationNames(recurrent))
            .decode(detail::spellingAt(reader, attribute(fusedOption).orDefault("NONE")));
    } catch (const Error& error) {
        detail::rethrowAt(attribute(fusedOption), error);
    }
}

FusedActivation ownActivation(NodeReader& reader) {
    return isQuantized(reader) ? std::nullopt : fusedActivation(reader);
}

void writeActivation(const FusedActivation& activation, Spelling& spelling) {
    if (spelling.quantized) return;
    for (const auto& [name, named] : activationNames(false))
        if (named == activation) return spelling.source.set(fusedOption, name);
    throw Error("TFLite cannot fuse this activation");
}

std::int64_t integerOption(NodeReader& reader, const char* name, std::int64_t fallback) {
    const AttributeValue* value = reader.attribute(name);
    try {
        return !value ? fallback : std::holds_alternative<bool>(*value) ? toBool(*value) : toInteger(*value);
    } catch (const Error& error) {
        detail::rethrowAt(attribute(name), error);
    }
}

AttributeValue asInt32(const Tensor& numbers) {
    if (!numbers) throw Error("a computed parameter cannot be written");
    return Weight::holding(numbers.cast(DType::Int32));
}

}  // namespace graphstep::tflite

namespace graphstep {

const Dialect& tfliteDialect() {
    static const Dialect dialect = tflite::makeTfliteDialect();
    return dialect;
}

}  // namespace graphstep
