// The rows that NNVM and MXNet have in common.

#include "core/formats/nnvm/mxnet_dialect.h"
#include "core/formats/nnvm/spelling.h"
#include "core/ops/generate/fill.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/reduce.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/rearrange.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"

namespace graphstep {
namespace {

void bindSharedArithmetic(Dialect& dialect) {
    using enum UnaryFunction;
    const std::pair<const char*, UnaryFunction> functions[] = {
        {"abs", Abs},   {"ceil", Ceil},       {"exp", Exp},         {"floor", Floor}, {"log", Log},
        {"log2", Log2}, {"logical_not", Not}, {"negative", Neg},    {"relu", Relu},   {"round", RoundAway},
        {"sqrt", Sqrt}, {"tanh", Tanh},       {"sigmoid", Sigmoid}, {"trunc", Trunc}};
    for (const auto& [name, function] : functions)
        dialect.bind(name, Unary{.function = function, .numericTruth = true});
    dialect.bind<Cast>("cast").field(&Cast::to, attribute("dtype"));
    dialect.bind("where", Where{.picksRows = true}).inputs({"condition", "x", "y"});
}

void bindSharedReductions(Dialect& dialect) {
    using enum Reduction;
    const std::pair<const char*, Reduction> reductions[] = {
        {"sum", Sum}, {"mean", Mean}, {"prod", Product}, {"max", Max}, {"min", Min}};
    for (const auto& [name, reduction] : reductions)
        dialect.bind(name, Reduce{reduction})
            .field(&Reduce::axes, attribute("axis").optional(), tupleOperandCodec())
            .field(&Reduce::keepDims, attribute("keepdims").orDefault(0))
            .custom([](NodeReader& reader, Reduce& op) {
                op.exclude = flagAt(reader, "exclude") && op.axes.literal().count() > 0;
                op.neverScalar = !hasNumpyShapes(reader.node().source->version);
            });
}

void bindSharedMovement(Dialect& dialect) {
    dialect.bind<Transpose>("transpose").field(&Transpose::order, attribute("axes").optional(), tupleCodec());
    dialect.bind<Squeeze>("squeeze")
        .field(&Squeeze::axes, attribute("axis").optional(), tupleOperandCodec())
        .custom(
            [](NodeReader& reader, Squeeze& op) { op.keepsOneAxis = !hasNumpyShapes(reader.node().source->version); });
    dialect.bind("broadcast_to", Expand{.zeroCopies = true})
        .field(&Expand::shape, attribute("shape"), tupleOperandCodec());
    dialect.bind("gather_nd", GatherND{.coordinatesFirst = true}).inputs({"data", "indices"});
    dialect.bind<Fill>("zeros_like");
    dialect.bind("ones_like", Fill{.value = Operand(Tensor::scalar(1.0))});
}

}  // namespace

void bindSharedOperators(Dialect& dialect) {
    bindSharedArithmetic(dialect);
    dialect.bind<Clip>("clip").field(&Clip::min, attribute("a_min")).field(&Clip::max, attribute("a_max"));
    bindSharedReductions(dialect);
    bindSharedMovement(dialect);
}

}  // namespace graphstep
