#include "passes/simplify/rules.h"

namespace graphstep::simplifying {
namespace {

constexpr auto backward = RuleContext::Direction::Backward;

// Rules that take many nodes in one step come before those that would take the same nodes one by one.
constexpr Rule ruleTable[] = {
    {"weight-inputs", "Makes constants of the weights, where an exporter listed all of them as inputs.",
     dropWeightInputs, true},
    {"dead-nodes", "Removes nodes that no output needs.", atEachNode<removeDeadNode, backward>},
    {"inline-calls", "Before a conversion, replaces a call by the nodes of its function.", atEachNode<inlineCall>,
     true},
    {"inline-if", "Replaces an If whose condition is known by the branch that it takes.", atEachNode<inlineIf>, true},
    {"unroll-loop", "Unrolls a short loop that builds a list.", atEachNode<unrollListLoop>, true},
    {"sequences", "Reads tensors directly instead of through a sequence.", atEachNode<bypassSequence>},
    {"zero-states", "Drops a recurrent layer's initial state where nodes compute it as zeros.",
     atEachNode<dropZeroStates>},
    {"known-sizes", "Replaces shape arithmetic whose result is the same at every size by a constant.", foldKnownSizes},
    {"fold-constants",
     "Computes what depends on constants alone, unless that inflates the file or undoes a quantization.",
     foldConstants},
    {"size-operands", "Gives a Reshape, Expand or Slice a constant in place of computed sizes.",
     atEachNode<makeSizeOperandsConstant>},
    {"share-sizes", "Computes each distinct list of sizes once, in the shortest way found.", shareSizes},
    {"no-ops", "Removes nodes that pass their input on unchanged.", atEachNode<removeNoOp>},
    {"common-subexpressions", "Keeps one of several nodes that compute the same.", mergeCommonSubexpressions},
    {"merge-reshapes", "Merges a chain of Reshape, Flatten, Squeeze and Unsqueeze.", mergeReshapes},
    {"merge-transposes", "Merges Transposes, or makes one a part of a matrix product.", atEachNode<mergeTransposes>},
    {"merge-slices", "Merges a Slice of a Slice, or of a Concat.", atEachNode<mergeSlices>},
    {"merge-casts", "Skips a Cast that loses nothing and is followed by another.", atEachNode<mergeCasts>},
    {"merge-clips", "Merges a Relu or Clip that follows another.", atEachNode<mergeClips>},
    {"merge-concats", "Merges a Concat into the Concat that reads it.", atEachNode<mergeConcats>},
    {"merge-unary", "Removes a second Not, Neg, Abs or rounding, and a Not before a Where.", atEachNode<mergeUnary>},
    {"fuse-gelu", "Recognizes Gelu, where the opset has it.", atEachNode<fuseGelu>},
    {"fuse-hardswish", "Recognizes HardSwish, where the opset has it or HardSigmoid.", atEachNode<fuseHardSwish>},
    {"fuse-layernorm", "Recognizes LayerNormalization, where the opset has it.", atEachNode<fuseLayerNorm>},
    {"fuse-rmsnorm", "Recognizes RMSNormalization, where the opset has it.", atEachNode<fuseRmsNorm>},
    {"fold-batchnorm", "Folds a BatchNormalization into the layer before it.", atEachNode<foldBatchNorm>},
    {"fold-scale", "Folds a multiplication or division by a constant into the layer before it.", atEachNode<foldScale>},
    {"fold-bias", "Folds an added constant into the bias of the layer before it.", atEachNode<foldBias>},
    {"merge-scales", "Merges two multiplications by constants.", atEachNode<mergeScales>},
    {"fold-pad", "Folds a Pad into the convolution or pooling after it, where that is exact.", atEachNode<foldPad>},
};

}  // namespace

std::span<const Rule> allRules() {
    return ruleTable;
}

const Rule& ruleNamed(std::string_view id) {
    if (const auto* found = std::ranges::find(ruleTable, id, &Rule::id); found != std::end(ruleTable)) return *found;
    std::vector<std::string_view> ids;
    for (const Rule& rule : ruleTable) ids.push_back(rule.id);
    throw Error("Simplify has no rule '{}'; its rules are {}", id, fmt::join(ids, ", "));
}

}  // namespace graphstep::simplifying
