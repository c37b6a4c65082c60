#include "core/formats/binding/validity.h"
#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/validity/constraints.h"
#include "core/ops/inference.h"
#include "tests/support/onnx_node.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

using namespace graphstep;
using namespace graphstep::test;

class OnnxValidityTest : public QObject {
    Q_OBJECT

    static Tensor zeros(Extents extents, DType dtype = DType::Float32) {
        return Tensor::zeros(dtype, std::move(extents));
    }
    static AttributeValue number(std::int64_t value) { return value; }
    static AttributeValue text(const char* value) { return std::string(value); }

    /// The node's violations, after its shape rule has passed and has sized its first output.
    static std::string violations(const OnnxNode& described) {
        const Model model = described.load();
        const Node& node = model.graph->node(NodeId(0));
        if (!node.meaning.op) return "unbound: " + node.meaning.problem;
        std::vector<Inference::Entry> inputs;
        std::vector<Inference::Entry> outputs;
        for (std::size_t index = 0; index < node.inputs.size(); ++index)
            inputs.push_back({node.inputs[index], node.inputs[index] ? Fact::of(described.inputs[index]) : Fact()});
        for (const ValueId output : node.outputs) outputs.push_back({output});
        Inference facts(inputs, node.meaning.dataInputs, 0, outputs, nullptr);
        if (const auto findings = facts.apply(*node.meaning.op); !findings.conflicts.empty())
            return "rule: " + findings.conflicts.front().message;
        if (!facts.factOf(node.outputs[0]).shapeKnown()) return "the output has no shape";
        return fmt::format("{}", fmt::join(violationsOf(node, facts), "; "));
    }

    static void check(const std::vector<std::pair<OnnxNode, std::string>>& cases) {
        for (const auto& [node, expected] : cases)
            QCOMPARE(QString::fromStdString(violations(node)), QString::fromStdString(expected));
    }

private slots:
    void elementTypesDependOnTheOpset() {
        const Tensor integers = zeros({2}, DType::Int32);
        const auto list32 = [](std::int32_t value) { return Tensor::list<std::int32_t>({value}); };
        check({
            {{"Reshape", 17, {zeros({2}), list32(2)}}, "the input 'shape' is int32, but must be int64"},
            {{"Sqrt", 11, {integers}}, "the input 'X' is int32, but must be float16, float32 or float64"},
            {{"Relu", 13, {integers}},
             "the input 'X' is int32, which Relu allows only from opset 14, and the model uses opset 13"},
            {{"Relu", 14, {integers}}, ""},
            {{"ReduceLogSum", 28, {integers}},
             "the input 'data' is int32, which ReduceLogSum allows only up to opset 27, and the model uses opset 28"},
            {{"Slice", 17, {zeros({2}), list32(0), Tensor::list(Ints{1})}},
             "the input 'starts' is int32 and the input 'ends' is int64, but they must have the same element type"},
            {{"Slice", 17, {zeros({2}), list32(0), list32(1)}}, ""},
            {{"Pow", 11, {zeros({2}), zeros({2}, DType::Float64)}},
             "the input 'X' is float32 and the input 'Y' is float64, but they must have the same element type"},
            {{"Pow", 12, {zeros({2}), integers}}, ""},
            {{"Cast", 11, {zeros({2})}, {{"to", number(16)}}},
             "the output 'output' is bfloat16, which Cast allows only from opset 13, and the model uses opset 11"},
        });
    }

    void portsDependOnTheOpset() {
        check({
            {{"Gemm", 9, {zeros({2, 2}), zeros({2, 2})}}, "the input 'C' is missing, and opset 9 requires it"},
            {{"Gemm", 11, {zeros({2, 2}), zeros({2, 2})}}, ""},
            {{"Relu", 17, {zeros({2})}, {}, 2}, "it has 2 outputs, but Relu has at most 1 in opset 17"},
            {{"TopK", 17, {zeros({2}), Tensor::list(Ints{1})}},
             "the output 'Indices' is missing, and opset 17 requires it"},
            {{"Reshape", 17, {zeros({2}), Tensor::scalar<std::int64_t>(2)}},
             "the input 'shape' has rank 0, but must have rank 1"},
        });
    }

    void attributesDependOnTheOpset() {
        const Tensor image = zeros({1, 1, 4});
        check({
            {{"Relu", 17, {image}, {{"slope", 0.5}}}, "Relu has no attribute 'slope' in opset 17"},
            {{"Relu", 17, {image}, {{"__note", 0.5}}}, ""},
            {{"LeakyRelu", 17, {image}, {{"alpha", number(1)}}},
             "the attribute 'alpha' is an integer, but must be a float"},
            {{"ReduceSum", 13, {image}, {{"axes", Ints{0}}}},
             "ReduceSum has the attribute 'axes' only up to opset 12, and the model uses opset 13"},
            {{"AveragePool", 17, {image}, {{"kernel_shape", Ints{2}}, {"dilations", Ints{1}}}},
             "AveragePool has the attribute 'dilations' only from opset 19, and the model uses opset 17"},
            {{"GridSample", 20, {zeros({1, 1, 2, 2}), zeros({1, 1, 1, 2})}, {{"mode", text("bilinear")}}},
             "the attribute 'mode' is 'bilinear', but must be 'nearest', 'linear' or 'cubic' in opset 20"},
            {{"GridSample", 16, {zeros({1, 1, 2, 2}), zeros({1, 1, 1, 2})}, {{"mode", text("bilinear")}}}, ""},
        });
    }

    void attributesMustFitTogether() {
        const Tensor image = zeros({1, 1, 4});
        const Tensor filter = zeros({1, 1, 2});
        check({
            {{"Conv", 17, {image, filter}, {{"pads", Ints{1}}}},
             "the attribute 'pads' needs 2 entries, a start and an end for each spatial axis, but has 1"},
            {{"Conv", 17, {image, filter}, {{"pads", Ints{0, 0}}, {"auto_pad", text("VALID")}}},
             "it has both 'auto_pad' and 'pads', but may have only one of them"},
            {{"Conv", 17, {image, filter}, {{"pads", Ints{0, 0}}, {"auto_pad", text("")}}}, ""},
            {{"Conv", 17, {image, filter, zeros({8})}}, "rule: there is one bias for each filter, but 8 is not 1"},
            {{"ConvTranspose", 17, {image, filter}, {{"output_padding", Ints{1}}}},
             "the attribute 'output_padding' holds 1, but must be less than the stride (1) or the dilation (1)"},
            {{"MaxPool", 17, {image}, {{"kernel_shape", Ints{2}}, {"pads", Ints{0, 2}}}},
             "the attribute 'pads' holds 2, but must be less than the window's size, 2"},
            {{"Mod", 17, {image, image}}, "before opset 28 the attribute 'fmod' must be 1 for floating-point inputs"},
            {{"Sum", 7, {zeros({2}), zeros({1})}}, "before opset 8 it does not broadcast, but its inputs are 2 and 1"},
            {{"Dropout", 17, {image, Tensor::scalar(1.5F)}},
             "the ratio is 1.5, but must be at least 0 and less than 1"},
            {{"Mod", 28, {image, image}}, ""},
            {{"Split", 18, {zeros({2})}, {}, 2},
             "from opset 18 it needs either the input 'split' or the attribute 'num_outputs', but has neither"},
            {{"Upsample", 9, {image, Tensor::list<float>({1, 1, 0.5})}}, "a scale is 0.5, but Upsample cannot shrink"},
        });
    }

    void anOperatorOfAnotherOpsetIsInferredAndReported() {
        const Tensor matrix = zeros({2, 2});
        check({
            {{"Gelu", 17, {matrix}}, "Gelu exists only from opset 20, and the model uses opset 17"},
            {{"Trilu", 13, {matrix}}, "Trilu exists only from opset 14, and the model uses opset 13"},
            {{"Upsample", 13, {matrix, Tensor::list<float>({1, 2})}},
             "Upsample exists only up to opset 9, and the model uses opset 13"},
            {{"LayerNormalization", 11, {matrix, zeros({2})}}, ""},
            {{"Trilu", 13, {matrix}, {{"plugin_version", text("1")}}},
             "unbound: this version or mode of Trilu is not known"},
        });
    }

    void whatIsNewerThanTheRowsIsUnknown() {
        const OnnxNode node{"Relu", newestOnnxOpset + 1, {zeros({2})}};
        QCOMPARE(node.load().graph->node(NodeId(0)).meaning.status, Meaning::Status::Unknown);
        QCOMPARE(violations({"Relu", 30, {zeros({2})}}),
                 "unbound: Relu of opset 30 is not known; graphstep knows opsets up to 29");
    }

    void everyStandardRowHasConstraintsThatListItsAttributes() {
        for (const auto& row : onnxDialect().bindings()) {
            if (!row->domain.empty()) continue;
            const onnx::OperatorConstraints* constraints = onnx::constraintsOf("", row->type);
            QVERIFY2(constraints, row->type.c_str());
            for (const Binding::Field& field : row->fields) {
                const Location& location = field.location;
                // DeformConv and MaxUnpool share their fields with operators that have auto_pad.
                if (location.kind != Location::Kind::Attribute || location.name.empty() || location.name == "auto_pad")
                    continue;
                QVERIFY2(std::ranges::count(constraints->attributes, location.name, &onnx::AttributeConstraint::name) >
                             0,
                         (row->type + " " + location.name).c_str());
            }
        }
    }
};

GRAPHSTEP_TEST(OnnxValidityTest)
#include "onnx_validity_test.moc"
