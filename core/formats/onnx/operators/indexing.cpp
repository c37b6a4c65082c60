// The operators that pick or place elements by index or by value.
#include "core/formats/onnx/dialect.h"
#include "core/ops/index/compress.h"
#include "core/ops/index/gather.h"
#include "core/ops/index/non_zero.h"
#include "core/ops/index/scatter.h"
#include "core/ops/index/scatter_mean.h"
#include "core/ops/index/unique.h"
#include "core/ops/math/top_k.h"
#include "core/ops/shape/reverse_sequence.h"
#include "core/ops/vision/non_max_suppression.h"

namespace graphstep {
namespace {

void bindGathering(Dialect& onnx) {
    onnx.bind<Gather>("Gather")
        .inputs({"data", "indices"})
        .outputs({"output"})
        .field(&Gather::axis, attribute("axis").optional());
    onnx.bind<GatherElements>("GatherElements")
        .since(11)
        .inputs({"data", "indices"})
        .outputs({"output"})
        .field(&GatherElements::axis, attribute("axis").optional());
    onnx.bind<GatherND>("GatherND")
        .since(11)
        .inputs({"data", "indices"})
        .outputs({"output"})
        .field(&GatherND::batchAxes, attribute("batch_dims").optional());
    onnx.bind<ReverseSequence>("ReverseSequence")
        .since(10)
        .inputs({"input", "sequence_lens"})
        .field(&ReverseSequence::batchAxis, attribute("batch_axis").optional())
        .field(&ReverseSequence::timeAxis, attribute("time_axis").optional());
}

void bindScattering(Dialect& onnx) {
    using enum kernels::Merge;
    const auto merges =
        names<kernels::Merge>({{"none", Replace}, {"add", Add}, {"mul", Multiply}, {"min", Minimum}, {"max", Maximum}});
    const auto mean = [&](const char* type) {
        return onnx.bind<ScatterMean>(type)
            .since(29)
            .where("reduction", "mean")
            .inputs({"data", "indices", "updates"})
            .outputs({"output"});
    };
    mean("ScatterElements").field(&ScatterMean::axis, attribute("axis").orDefault(0));
    mean("ScatterND");
    const auto alongAxis = [&](const char* type) {
        return onnx.bind<ScatterElements>(type)
            .inputs({"data", "indices", "updates"})
            .outputs({"output"})
            .field(&ScatterElements::axis, attribute("axis").optional());
    };
    alongAxis("ScatterElements").since(11).field(&ScatterElements::merge, attribute("reduction").optional(), merges);
    alongAxis("Scatter").since(9);
    onnx.bind<ScatterND>("ScatterND")
        .since(11)
        .inputs({"data", "indices", "updates"})
        .outputs({"output"})
        .field(&ScatterND::merge, attribute("reduction").optional(), merges);
    onnx.bind<TensorScatter>("TensorScatter")
        .since(24)
        .inputs({"past_cache", "update", "write_indices?"})
        .outputs({"present_cache"})
        .field(&TensorScatter::axis, attribute("axis").optional())
        .field(&TensorScatter::circular, attribute("mode").optional(),
               names<bool>({{"linear", false}, {"circular", true}}));
}

void bindSelecting(Dialect& onnx) {
    onnx.bind<NonZero>("NonZero").since(9);
    onnx.bind<Compress>("Compress")
        .since(9)
        .inputs({"input", "condition"})
        .outputs({"output"})
        .field(&Compress::axis, attribute("axis").optional());
    onnx.bind<Unique>("Unique")
        .since(11)
        .outputs({"Y", "indices?", "inverse_indices?", "counts?"})
        .field(&Unique::axis, attribute("axis").optional())
        .field(&Unique::sorted, attribute("sorted").optional());

    const auto topK = [&] {
        return onnx.bind<TopK>("TopK").outputs({"Values", "Indices"}).field(&TopK::axis, attribute("axis").optional());
    };
    topK().until(10).field(&TopK::count, attribute("k"));
    // Without `sorted` any order will do, so the sorted one does.
    topK()
        .since(10)
        .inputs({"X", "K"})
        .ignore({"sorted"})
        .field(&TopK::count, input("K"))
        .field(&TopK::largest, attribute("largest").optional());
    onnx.bind<NonMaxSuppression>("NonMaxSuppression")
        .since(10)
        .inputs({"boxes", "scores", "max_output_boxes_per_class?", "iou_threshold?", "score_threshold?"})
        .outputs({"selected_indices"})
        .field(&NonMaxSuppression::maxBoxesPerClass, input("max_output_boxes_per_class"))
        .field(&NonMaxSuppression::iouThreshold, input("iou_threshold"))
        .field(&NonMaxSuppression::scoreThreshold, input("score_threshold"))
        .field(&NonMaxSuppression::centered, attribute("center_point_box").optional());
}

}  // namespace

void bindOnnxIndexing(Dialect& onnx) {
    bindGathering(onnx);
    bindScattering(onnx);
    bindSelecting(onnx);
}

}  // namespace graphstep
