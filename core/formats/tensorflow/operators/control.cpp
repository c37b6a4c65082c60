#include "core/formats/tensorflow/dialect.h"
#include "core/formats/tensorflow/schema.h"
#include "core/formats/tensorflow/values.h"
#include "core/ops/control/call.h"
#include "core/ops/control/check.h"
#include "core/ops/control/if.h"
#include "core/ops/control/loop.h"
#include "core/ops/control/switch_merge.h"
#include "core/ops/control/tensor_list.h"
#include "core/ops/generate/constant.h"
#include "core/ops/shape/identity.h"

namespace graphstep::tensorflow {
namespace {

/// For Row::when: each of these attributes holds something that we could read.
std::function<bool(NodeReader&)> canRead(std::vector<const char*> names) {
    return [names = std::move(names)](NodeReader& reader) {
        return std::ranges::all_of(
            names, [&](const char* name) { return reader.attribute(name) || !reader.node().source->find(name); });
    };
}

Fact declaredFact(NodeReader& reader, const char* shape) {
    return {elementType(reader.attribute("dtype")), shapeIn(reader.attribute(shape))};
}

void bindSources(Dialect& dialect) {
    dialect.bind<Constant>("Const")
        .inputs({})
        .when(canRead({"value"}))
        .ignore({"dtype"})
        .field(&Constant::value, attribute("value"));
    dialect.alias("HostConst", "Const");
    // A variable's handle stands for its value, as it does once the graph is frozen.
    for (const char* type : {"VariableV2", "VarHandleOp"})
        dialect.bind<Constant>(type)
            .inputs({})
            .when([](NodeReader& reader) { return declaredFact(reader, "shape").extents().has_value(); })
            .ignore({"container", "shared_name", "debug_name", "allowed_devices"})
            .custom([](NodeReader& reader, Constant& op) {
                const Fact declared = declaredFact(reader, "shape");
                const Extents extents = declared.extents().value();
                elementCount(extents);
                op.value = std::make_shared<const Weight>(
                    Weight{declared.dtype, extents, nullptr, "it is a variable, and the graph is not frozen"});
            });
    dialect.bind<DefaultedInput>("PlaceholderWithDefault").inputs({"input:dtype"}).ignore({"shape"});
}

void bindCopies(Dialect& dialect) {
    for (const char* type : {"Identity", "Snapshot", "StopGradient", "PreventGradient", "DeepCopy"})
        dialect.bind<Identity>(type).inputs({"input"}).ignore({"message"});
    dialect.bind<Identity>("ReadVariableOp", {.hasEffect = true}).inputs({"resource:"}).ignore({"dtype"});
    dialect.bind<Identity>("LoopCond", {.hasEffect = true}).inputs({"input:bool"});
    dialect.bind<Identity>("Print", {.hasEffect = true})
        .inputs({"input", "data:*"})
        .ignore({"U", "message", "first_n", "summarize"});
    dialect.bind<IdentityN>("IdentityN").inputs({"input:*"}).outputs({"output*"}).ignore({"T"});
    dialect.bind<IdentityN>("NoOp").inputs({}).outputs({});
}

void readCheckMessage(NodeReader& reader, Check& op) {
    if (const AttributeValue* message = reader.attribute("message")) op.message = textOf(*message);
    // Text that is not ASCII has no value, only its record.
    for (const Attribute& kept : reader.node().source->attributes)
        if (kept.name == "message" && kept.value.index() == 0)
            op.message = wire::bytesAt(kept.record.text(), value_field::Text);
}

void bindChecks(Dialect& dialect) {
    dialect.bind<Check>("Assert")
        .inputs({"condition:bool", "data:*"})
        .outputs({})
        .ignore({"T"})
        .field(&Check::printedElements, attribute("summarize").optional());
    for (const char* type : {"CheckNumerics", "CheckNumericsV2"})
        dialect.bind<Check>(type, {Check::Condition::Finite}).inputs({"input"}).custom(readCheckMessage);
    dialect.bind<CheckedShape>("EnsureShape").inputs({"input"}).custom([](NodeReader& reader, CheckedShape& op) {
        op.shape = shapeIn(reader.attribute("shape"));
    });
}

void bindFunctions(Dialect& dialect) {
    dialect.bind<Call>("PartitionedCall")
        .inputs({"args:*"})
        .outputs({"output*"})
        .when(canRead({"f"}))
        .ignore({"Tin", "Tout", "config", "config_proto", "executor_type"})
        .field(&Call::body, attribute("f"));
    dialect.alias("StatefulPartitionedCall", "PartitionedCall");
    dialect.bind<If>("If")
        .inputs({"cond:Tcond", "input:*"})
        .outputs({"output*"})
        .when([](NodeReader& reader) {
            const AttributeValue* type = reader.attribute("Tcond");
            return canRead({"then_branch", "else_branch"})(reader) && (!type || elementType(type) == DType::Bool);
        })
        .ignore({"Tin", "Tout", "output_shapes"})
        .field(&If::thenBranch, attribute("then_branch"))
        .field(&If::elseBranch, attribute("else_branch"));
    dialect.alias("StatelessIf", "If");
    dialect.bind<While>("While")
        .inputs({"input:*"})
        .outputs({"output*"})
        .when(canRead({"cond", "body"}))
        .ignore({"T", "output_shapes", "parallel_iterations"})
        .field(&While::condition, attribute("cond"))
        .field(&While::body, attribute("body"));
    dialect.alias("StatelessWhile", "While");
}

void bindLists(Dialect& dialect) {
    using enum TensorList::Action;
    const auto row = [&](const char* type, TensorList::Action action) {
        return dialect.bind<TensorList>(type, {action})
            .when([](NodeReader& reader) {
                const AttributeValue* items = reader.attribute("element_dtype");
                return !items || elementType(items) != DType::Unknown;
            })
            .field(&TensorList::dtype,
                   action == Count ? attribute("element_dtype").optional() : attribute("element_dtype"), typeCodec());
    };
    const Location shape = input("element_shape");
    row("TensorListReserve", Reserve)
        .inputs({"element_shape:shape_type", "num_elements:int32"})
        .field(&TensorList::itemShape, shape)
        .field(&TensorList::number, input("num_elements"));
    row("EmptyTensorList", Reserve)
        .inputs({"element_shape:shape_type", "max_num_elements:int32"})
        .field(&TensorList::itemShape, shape);
    row("TensorListFromTensor", Unstack)
        .inputs({"tensor:element_dtype", "element_shape:shape_type"})
        .field(&TensorList::itemShape, shape);
    row("TensorListGetItem", Read)
        .inputs({"input_handle:", "index:int32", "element_shape:"})
        .ignore({"Tshape"})
        .field(&TensorList::itemShape, shape)
        .field(&TensorList::number, input("index"));
    row("TensorListSetItem", Write)
        .inputs({"input_handle:", "index:int32", "item:element_dtype"})
        .field(&TensorList::number, input("index"))
        .field(&TensorList::grows, attribute("resize_if_index_out_of_bounds").optional());
    row("TensorListPushBack", Write).inputs({"input_handle:", "tensor:element_dtype"});
    row("TensorListStack", Stack)
        .inputs({"input_handle:", "element_shape:int32"})
        .ignore({"num_elements"})
        .field(&TensorList::itemShape, shape);
    row("TensorListLength", Count).inputs({"input_handle:"});
}

void bindWiredControl(Dialect& dialect) {
    using enum LoopEdge::Role;
    dialect.bind<Switch>("Switch").inputs({"data", "pred:bool"}).outputs({"output_false", "output_true"});
    dialect.bind<Merge>("Merge").inputs({PortSpec("inputs*").countedBy("N")}).outputs({"output", "value_index?"});
    dialect.bind<LoopEdge>("Enter", {Enter})
        .inputs({"data"})
        .ignore({"frame_name", "is_constant", "parallel_iterations"});
    dialect.bind<LoopEdge>("NextIteration", {NextIteration}).inputs({"data"});
    dialect.bind<LoopEdge>("Exit", {Exit}).inputs({"data"});
    for (const std::string type : {"Identity", "Switch", "Merge", "Enter", "NextIteration", "Exit"})
        dialect.alias("Ref" + type, type);

    using enum TensorArray::Action;
    const auto array = [&](const char* type, TensorArray::Action action) {
        return dialect.bind<TensorArray>(type, {action}).custom([](NodeReader& reader, TensorArray& op) {
            op.item = declaredFact(reader, op.action == Join ? "element_shape_except0" : "element_shape");
        });
    };
    const PortSpec flow = "flow_in:float32";
    array("TensorArrayV3", Create)
        .inputs({"size:int32"})
        .outputs({"handle", "flow"})
        .ignore({"dynamic_size", "clear_after_read", "identical_element_shapes", "tensor_array_name"});
    array("TensorArrayWriteV3", Change).inputs({"handle:", "index:int32", "value", flow});
    array("TensorArrayScatterV3", Change).inputs({"handle:", "indices:int32", "value", flow});
    array("TensorArrayReadV3", Read).inputs({"handle:", "index:int32", flow});
    array("TensorArrayGatherV3", Gather).inputs({"handle:", "indices:int32", flow});
    array("TensorArrayConcatV3", Join).inputs({"handle:", flow}).outputs({"value", "lengths?"});
    array("TensorArraySizeV3", Count).inputs({"handle:", flow});
}

}  // namespace

void bindControl(Dialect& dialect) {
    bindSources(dialect);
    bindCopies(dialect);
    bindChecks(dialect);
    bindFunctions(dialect);
    bindLists(dialect);
    bindWiredControl(dialect);
}

}  // namespace graphstep::tensorflow
