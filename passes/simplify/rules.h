#pragma once

#include "passes/simplify/rule.h"

namespace graphstep::simplifying {

/// In the order tried.
std::span<const Rule> allRules();
/// Throws Error, with the ids that exist, for an unknown one.
const Rule& ruleNamed(std::string_view id);

// unused.cpp
void dropWeightInputs(RuleContext& context);
void removeDeadNode(RuleContext& context, NodeId id);
void dropZeroStates(RuleContext& context, NodeId id);
// inlining.cpp
void inlineCall(RuleContext& context, NodeId id);
void inlineIf(RuleContext& context, NodeId id);
void unrollListLoop(RuleContext& context, NodeId id);
// sequences.cpp
void bypassSequence(RuleContext& context, NodeId id);
// constants.cpp
void foldConstants(RuleContext& context);
void foldKnownSizes(RuleContext& context);
// size_operands.cpp
void makeSizeOperandsConstant(RuleContext& context, NodeId id);
// shared_sizes.cpp
void shareSizes(RuleContext& context);
// no_ops.cpp
void removeNoOp(RuleContext& context, NodeId id);
// common_subexpressions.cpp
void mergeCommonSubexpressions(RuleContext& context);
// reshapes.cpp
void mergeReshapes(RuleContext& context);
// movement_chains.cpp
void mergeTransposes(RuleContext& context, NodeId id);
void mergeSlices(RuleContext& context, NodeId id);
void mergeConcats(RuleContext& context, NodeId id);
// pointwise_chains.cpp
void mergeCasts(RuleContext& context, NodeId id);
void mergeClips(RuleContext& context, NodeId id);
void mergeScales(RuleContext& context, NodeId id);
void mergeUnary(RuleContext& context, NodeId id);
// channel_affine.cpp
void foldBatchNorm(RuleContext& context, NodeId id);
void foldScale(RuleContext& context, NodeId id);
void foldBias(RuleContext& context, NodeId id);
// padding.cpp
void foldPad(RuleContext& context, NodeId id);
// activations.cpp
void fuseGelu(RuleContext& context, NodeId id);
void fuseHardSwish(RuleContext& context, NodeId id);
// normalizations.cpp
void fuseLayerNorm(RuleContext& context, NodeId id);
void fuseRmsNorm(RuleContext& context, NodeId id);

}  // namespace graphstep::simplifying
