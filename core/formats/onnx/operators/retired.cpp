// Experimental operators that left the standard at opset 10, and that ONNX Runtime still runs.

#include "core/formats/binding/composite_rows.h"
#include "core/formats/onnx/dialect.h"
#include "core/ops/shape/slice.h"

namespace graphstep {

void bindOnnxRetired(Dialect& onnx) {
    const auto define = [&](std::string_view outline, Category category, const char* sentence,
                            void (*lower)(CompositeCall&)) {
        bindComposite(onnx, RowOutline(outline), {sentence, category, lower});
    };
    define("ImageScaler(input; scale=1, bias) -> output", Category::Normalization,
           "Scales an image, and adds a bias to each channel.", [](CompositeCall& call) {
               const Term x = call["input"] * call.real("scale");
               if (!call.has("bias") || toReals(call.attribute("bias")).empty()) return call.give(x);
               call.give(x + call.constant(Tensor::list(toReals(call.attribute("bias"))).cast(x.dtype()))
                                 .alignedAt(0, x.rank() - 1));
           });
    define("Scale(input; scale=1) -> output", Category::Arithmetic, "Multiplies each element by a number.",
           [](CompositeCall& call) { call.give(call["input"] * call.real("scale")); });
    define("Crop(input; border, scale) -> output", Category::Shape,
           "Cuts a border off an image, or cuts out a window of a given size.", [](CompositeCall& call) {
               const Ints border = call.integers("border", 4);
               Term x = call["input"];
               for (const int axis : {2, 3}) {
                   const Term start = call.list({border[3 - axis]});
                   x = x.slice(axis, start,
                               call.has("scale") ? start + call.list({call.integers("scale", 2)[axis - 2]})
                                                 : x.size(axis) - call.list({border[5 - axis]}));
               }
               call.give(x);
           });
    define("ParametricSoftplus(X; alpha=1, beta=1) -> Y", Category::Activation,
           "Gives alpha · log(1 + exp(beta · x)) for each element x.", [](CompositeCall& call) {
               call.give((call["X"] * call.real("beta")).apply(UnaryFunction::Softplus) * call.real("alpha"));
           });
    onnx.bind<Slice>("DynamicSlice")
        .readOnly()
        .inputs({"data", "starts", "ends", "axes?"})
        .outputs({"output"})
        .field(&Slice::starts, input("starts"))
        .field(&Slice::ends, input("ends"))
        .field(&Slice::axes, input("axes"));
}

}  // namespace graphstep
