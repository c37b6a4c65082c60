#pragma once

#include "core/formats/binding/binding.h"
#include "core/formats/tflite/quantized_nodes.h"
#include "core/ops/activation.h"

namespace graphstep::tflite {

void bindLayers(Dialect& tflite);
void bindSequenceLayers(Dialect& tflite);
void bindArithmetic(Dialect& tflite);
void bindMovement(Dialect& tflite);
void bindControl(Dialect& tflite);

constexpr const char* fusedOption = "fused_activation_function";

/// Only a recurrent operator may apply anything but a clamp.
FusedActivation fusedActivation(NodeReader& reader, bool recurrent = false);
/// None for a quantized node, where the operator around the row's takes the activation.
FusedActivation ownActivation(NodeReader& reader);
/// Leaves a quantized node's as it is. Throws Error for a function that cannot be fused.
void writeActivation(const FusedActivation& activation, Spelling& spelling);
template <class Family>
Row<Family> withActivation(Row<Family> row) {
    return row.custom([](NodeReader& reader, Family& op) { op.activation = ownActivation(reader); },
                      [](const Family& op, Spelling& spelling) { writeActivation(op.activation, spelling); });
}
std::int64_t integerOption(NodeReader& reader, const char* name, std::int64_t fallback);

inline PortSpec weightPort(const char* spelling) {
    return PortSpec(spelling).as(PortSpec::Role::Weight);
}

inline PortSpec int32Port(const char* spelling) {
    return PortSpec(spelling).of({DType::Int32});
}

/// The runtime takes shapes and orders of axes only as int32.
AttributeValue asInt32(const Tensor& numbers);

}  // namespace graphstep::tflite
