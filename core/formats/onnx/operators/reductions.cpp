#include "core/formats/onnx/dialect.h"
#include "core/ops/math/determinant.h"
#include "core/ops/math/log_cumulative.h"
#include "core/ops/math/reduce.h"

namespace graphstep {

void bindOnnxReductions(Dialect& onnx) {
    using enum Reduction;
    const Location keepDims = attribute("keepdims").orDefault(1);
    for (const auto& [type, reduction] :
         std::initializer_list<std::pair<const char*, Reduction>>{{"ReduceSum", Sum},
                                                                  {"ReduceMean", Mean},
                                                                  {"ReduceProd", Product},
                                                                  {"ReduceMin", Min},
                                                                  {"ReduceMax", Max},
                                                                  {"ReduceL1", L1},
                                                                  {"ReduceL2", L2},
                                                                  {"ReduceSumSquare", SumSquare},
                                                                  {"ReduceLogSum", LogSum},
                                                                  {"ReduceLogSumExp", LogSumExp}}) {
        const int axesAsInput = reduction == Sum ? 13 : 18;
        onnx.bind(type, Reduce{reduction})
            .until(axesAsInput)
            .inputs({"data"})
            .outputs({"reduced"})
            .field(&Reduce::axes, attribute("axes").optional())
            .field(&Reduce::keepDims, keepDims);
        onnx.bind(type, Reduce{reduction})
            .since(axesAsInput)
            .inputs({"data", "axes?"})
            .outputs({"reduced"})
            .field(&Reduce::axes, input("axes"))
            .field(&Reduce::keepDims, keepDims)
            .field(&Reduce::emptyMeansNone, attribute("noop_with_empty_axes").optional());
    }
    onnx.bind<Determinant>("Det");
    for (const bool largest : {true, false})
        onnx.bind(largest ? "ArgMax" : "ArgMin", ArgReduce{largest})
            .inputs({"data"})
            .outputs({"reduced"})
            .field(&ArgReduce::axis, attribute("axis").orDefault(0))
            .field(&ArgReduce::keepDims, keepDims)
            .field(&ArgReduce::preferLast, attribute("select_last_index").optional());
    for (const bool product : {false, true})
        onnx.bind(product ? "CumProd" : "CumSum", Cumulative{product})
            .inputs({"x", "axis"})
            .outputs({"y"})
            .field(&Cumulative::axis, input("axis"))
            .field(&Cumulative::exclusive, attribute("exclusive").optional())
            .field(&Cumulative::reverse, attribute("reverse").optional());
    onnx.bind<LogCumulativeSum>("LogCumSumExp").since(29).field(&LogCumulativeSum::axis, attribute("axis").optional());
}

}  // namespace graphstep
