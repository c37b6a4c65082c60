#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/type_codes.h"
#include "core/ops/control/if.h"
#include "core/ops/control/loop.h"
#include "core/ops/control/optional_value.h"
#include "core/ops/control/scan.h"
#include "core/ops/control/sequence.h"
#include "core/ops/generate/constant.h"

namespace graphstep {
namespace {

Tensor tensorOfConstantSpelling(std::string_view name, const AttributeValue& value) {
    if (name == "value_int") return Tensor::scalar(toInteger(value));
    if (name == "value_ints") return Tensor::list(toIntegers(value));
    if (name == "value_float") return Tensor::scalar(static_cast<float>(toReal(value)));
    if (name == "value_floats") return Tensor::list(toReals(value)).cast(DType::Float32);
    if (name == "value_string") return Tensor::ofStrings({}, {toText(value)});
    if (name != "value_strings") return toTensor(value);
    const Strings strings = toTexts(value);
    return Tensor::ofStrings({std::ssize(strings)}, strings);
}

constexpr const char* constantSpellings[] = {"value",       "sparse_value", "value_int",    "value_ints",
                                             "value_float", "value_floats", "value_string", "value_strings"};

void readConstant(NodeReader& reader, Constant& constant) {
    for (const char* name : constantSpellings) {
        const AttributeValue* value = reader.node().source->find(name);
        if (!value || value->index() == 0) continue;
        reader.attribute(name);
        if (constant.value) throw Error("it has more than one value");
        const auto* weight = std::get_if<WeightPtr>(value);
        constant.value = weight ? *weight : Weight::holding(tensorOfConstantSpelling(name, *value));
    }
    if (!constant.value) throw Error("the attribute 'value' is missing");
}

void writeConstant(const Constant& constant, Spelling& spelling) {
    for (const char* name : constantSpellings) spelling.source.erase(name);
    spelling.source.set("value", constant.value);
}

void bindOnnxLoops(Dialect& onnx) {
    onnx.bind<Loop>("Loop")
        .inputs({"M?", "cond?", "v_initial*"})
        .outputs({"v_final_and_scan_outputs*"})
        .field(&Loop::body, attribute("body"))
        .field(&Loop::limit, input("M"))
        .field(&Loop::condition, input("cond"));
    const auto scan = [&](Scan preset) {
        return onnx.bind<Scan>("Scan", std::move(preset))
            .outputs({"final_state_and_scan_outputs*"})
            .field(&Scan::body, attribute("body"))
            .field(&Scan::scannedInputs, attribute("num_scan_inputs"));
    };
    scan({.batched = true})
        .since(8)
        .until(9)
        .inputs({"sequence_lens?", "initial_state_and_scan_inputs*"})
        .field(&Scan::lengths, input("sequence_lens"))
        .field(&Scan::inputsReversed, attribute("directions").optional());
    scan({})
        .since(9)
        .inputs({"initial_state_and_scan_inputs*"})
        .field(&Scan::inputAxes, attribute("scan_input_axes").optional())
        .field(&Scan::inputsReversed, attribute("scan_input_directions").optional())
        .field(&Scan::outputAxes, attribute("scan_output_axes").optional())
        .field(&Scan::outputsReversed, attribute("scan_output_directions").optional());
}

void bindOnnxSequences(Dialect& onnx) {
    using enum SequenceAccess::Action;
    onnx.bind<SequenceConstruct>("SequenceConstruct").since(11).inputs({"inputs*"}).outputs({"output_sequence"});
    onnx.bind<SequenceConstruct>("SequenceEmpty", {DType::Float32})
        .since(11)
        .inputs({})
        .outputs({"output"})
        .field(&SequenceConstruct::dtype, attribute("dtype").optional(), onnxTypeCodec());
    const auto access = [&](const char* type, SequenceAccess::Action action) {
        return onnx.bind<SequenceAccess>(type, {action})
            .since(11)
            .outputs({action == Read ? "tensor" : "output_sequence"})
            .field(&SequenceAccess::position, input("position"));
    };
    access("SequenceAt", Read).inputs({"input_sequence", "position"});
    access("SequenceInsert", Insert).inputs({"input_sequence", "tensor", "position?"});
    access("SequenceErase", Erase).inputs({"input_sequence", "position?"});
    onnx.bind<SequenceLength>("SequenceLength").since(11).inputs({"input_sequence"}).outputs({"length"});
    onnx.bind<SplitToSequence>("SplitToSequence")
        .since(11)
        .inputs({"input", "split?"})
        .outputs({"output_sequence"})
        .field(&SplitToSequence::axis, attribute("axis").orDefault(0))
        .field(&SplitToSequence::sizes, input("split"))
        .field(&SplitToSequence::keepAxis, attribute("keepdims").orDefault(1));
    onnx.bind<ConcatFromSequence>("ConcatFromSequence")
        .since(11)
        .inputs({"input_sequence"})
        .outputs({"concat_result"})
        .field(&ConcatFromSequence::axis, attribute("axis"))
        .field(&ConcatFromSequence::newAxis, attribute("new_axis").orDefault(0));
    onnx.bind<SequenceMap>("SequenceMap")
        .since(17)
        .inputs({"input_sequence", "additional_inputs*"})
        .outputs({"out_sequence*"})
        .field(&SequenceMap::body, attribute("body"));
}

}  // namespace

void bindOnnxControl(Dialect& onnx) {
    using enum OptionalValue::Action;
    onnx.bind<Constant>("Constant").inputs({}).outputs({"output"}).custom(readConstant, writeConstant);
    onnx.bind<If>("If")
        .inputs({"cond"})
        .outputs({"outputs*"})
        .field(&If::thenBranch, attribute("then_branch"))
        .field(&If::elseBranch, attribute("else_branch"));
    bindOnnxLoops(onnx);
    bindOnnxSequences(onnx);
    onnx.bind<OptionalValue>("Optional", {Make}).since(15).inputs({"input?"}).outputs({"output"}).ignore({"type"});
    onnx.bind<OptionalValue>("OptionalHasElement", {Test}).since(15).inputs({"input?"}).outputs({"output"});
    onnx.bind<OptionalValue>("OptionalGetElement", {Open}).since(15).inputs({"input"}).outputs({"output"});
}

}  // namespace graphstep
