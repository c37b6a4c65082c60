#include "core/formats/onnx/dialect.h"
#include "core/ops/concat.h"

namespace graphstep {

void bindOnnxMovement(Dialect& onnx) {
    onnx.bind<Concat>("Concat")
        .until(4)
        .inputs({"inputs*"})
        .outputs({"concat_result"})
        .field(&Concat::axis, attribute("axis").orDefault(1));
    onnx.bind<Concat>("Concat")
        .since(4)
        .inputs({"inputs*"})
        .outputs({"concat_result"})
        .field(&Concat::axis, attribute("axis"));
}

}  // namespace graphstep
