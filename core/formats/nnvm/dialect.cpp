#include "core/formats/nnvm/dialect.h"

#include "core/formats/nnvm/spelling.h"
#include "core/ops/nn/fused.h"

namespace graphstep {
namespace {

Dialect makeNnvmDialect() {
    Dialect nnvm("nnvm");
    nnvm.defaultPorts = {{{"data"}}, {{"output"}}};
    nnvm.isAnnotation = isDunder;
    nnvm.checkNew = checkNewSymbolNode;
    nnvm.normalize = asAttributeText;
    bindSharedOperators(nnvm);
    bindNnvmLayers(nnvm);
    bindNnvmTensors(nnvm);
    nnvm.bind<Compiled>("tvm_op")
        .inputs({PortSpec("input*").countedBy("num_inputs")})
        .outputs({PortSpec("output*").countedBy("num_outputs")})
        .field(&Compiled::function, attribute("func_name"))
        .ignore({"num_outputs", "flatten_data", "hash", "layout", "data_layout", "kernel_layout", "out_layout",
                 "src_layout", "dst_layout"});
    return nnvm;
}

}  // namespace

const Dialect& nnvmDialect() {
    static const Dialect dialect = makeNnvmDialect();
    return dialect;
}

}  // namespace graphstep
