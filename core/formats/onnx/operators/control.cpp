#include "core/formats/onnx/dialect.h"
#include "core/ops/constant.h"

namespace graphstep {

void bindOnnxControl(Dialect& onnx) {
    onnx.bind<Constant>("Constant").inputs({}).outputs({"output"}).field(&Constant::value, attribute("value"));
}

}  // namespace graphstep
