#include "core/formats/tflite/operators/rows.h"
#include "core/ops/control/call.h"
#include "core/ops/control/if.h"
#include "core/ops/control/loop.h"
#include "core/ops/nn/stateful_layers.h"
#include "core/ops/shape/identity.h"

namespace graphstep::tflite {

void bindControl(Dialect& tflite) {
    tflite.bind<If>("IF")
        .inputs({"condition", "inputs*"})
        .outputs({"outputs*"})
        .field(&If::thenBranch, attribute("then_subgraph"))
        .field(&If::elseBranch, attribute("else_subgraph"));
    for (const char* type : {"WHILE", "STABLEHLO_WHILE"})
        tflite.bind<While>(type)
            .inputs({"inputs*"})
            .outputs({"outputs*"})
            .field(&While::condition, attribute("cond_subgraph"))
            .field(&While::body, attribute("body_subgraph"));
    tflite.bind<Call>("STABLEHLO_COMPOSITE")
        .inputs({"inputs*"})
        .outputs({"outputs*"})
        .ignore({"name", "composite_attributes", "composite_attributes_format", "version"})
        .field(&Call::body, attribute("decomposition_subgraph"));

    // The reader has joined each read to what was assigned before it, so the rest only has to be there.
    tflite.bind<VariableHandle>("VAR_HANDLE").inputs(PortList()).ignore({"container", "shared_name"});
    tflite.bind<IdentityN>("CALL_ONCE").inputs(PortList()).outputs(PortList()).ignore({"init_subgraph"}).readOnly();
    tflite.bind<IdentityN>("ASSIGN_VARIABLE").inputs({"resource", "value"}).outputs(PortList()).readOnly();
    tflite.bind<Identity>("READ_VARIABLE", {.hasEffect = true})
        .inputs({"resource", "value"})
        .dataOrder({"value"})
        .when([](NodeReader& reader) { return reader.position("value") >= 0; })
        .readOnly();
}

}  // namespace graphstep::tflite
