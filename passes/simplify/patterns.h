#pragma once

#include "passes/simplify/working_graph.h"

// What the rules that recognize formulas share. Each question has no answer for a node that must be left alone.
namespace graphstep::simplifying {

/// The float types for which runtimes have kernels of the operators that these rules add.
inline bool isUsualFloat(DType dtype) {
    return dtype == DType::Float32 || dtype == DType::Float16;
}

/// Whether a constant from a file stands for `wanted`, given that exporters round and print it.
bool isAbout(double found, double wanted);

/// The node's operator, if it is a plain elementwise one with this function.
const Elementwise* binaryNode(const WorkingGraph& graph, NodeId id, BinaryFunction function);
/// The operand of the node that gives `value`, if that applies this function. Otherwise none.
ValueId operandOfUnary(const WorkingGraph& graph, ValueId value, UnaryFunction function);
/// A float constant with one element.
std::optional<double> scalarOf(const WorkingGraph& graph, ValueId value);

/// A tensor and a number.
struct Shifted {
    ValueId tensor;
    double number = 0;
};

/// If `value` is a tensor plus a scalar constant.
std::optional<Shifted> shiftOf(const WorkingGraph& graph, ValueId value);

/// A tree of multiplications, small powers and divisions by numbers, whatever way it is nested.
struct Product {
    double coefficient = 1;
    std::vector<ValueId> factors;

    /// Whether it is `wanted` times a power of `x`.
    bool is(double wanted, ValueId x, int power = 1) const;
};

/// Does not look into `opaque`, nor into a factor that has readers outside the product.
Product productOf(const WorkingGraph& graph, ValueId value, ValueId opaque = {});

struct ClipRange {
    double low = 0;
    double high = 0;

    bool operator==(const ClipRange&) const = default;
};

/// For a Relu or a Clip of floats with constant bounds.
std::optional<ClipRange> clipRangeOf(const WorkingGraph& graph, NodeId id);

}  // namespace graphstep::simplifying
