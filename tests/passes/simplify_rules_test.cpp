#include "core/edit/edit.h"
#include "core/ir/input_default.h"
#include "tests/passes/network.h"
#include "tests/passes/simplified.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

#include <cmath>

using namespace graphstep;

namespace {

/// A network with the input x, and words for what the cases below have in common.
struct Sketchpad : test::Network {
    explicit Sketchpad(const std::string& shape, int opset) : Network(opset), x(input("x", shape)) {}

    ValueId number(float value) { return constant(Tensor::scalar(value)); }
    ValueId index(std::int64_t value) { return constant(Tensor::scalar(value)); }
    ValueId with(const std::string& type, ValueId data, float value) { return add(type, {data, number(value)}); }
    ValueId cast(ValueId data, std::int64_t code) { return add("Cast", {data}, {{"to", code}}); }
    /// As PyTorch exports it: a list of one size.
    ValueId size(ValueId data, std::int64_t axis) {
        return add("Unsqueeze", {add("Gather", {add("Shape", {data}), index(axis)}), integers({0})});
    }
    ValueId concat(const std::vector<ValueId>& parts, std::int64_t axis = 0) {
        return add("Concat", parts, {{"axis", axis}});
    }
    ValueId reshape(ValueId data, const std::vector<ValueId>& sizes) { return add("Reshape", {data, concat(sizes)}); }
    ValueId slice(ValueId data, std::int64_t start, std::int64_t end, std::int64_t axis) {
        return add("Slice", {data, integers({start}), integers({end}), integers({axis})});
    }
    ValueId batchNorm(ValueId data, std::int64_t channels) {
        return add("BatchNormalization", {data, weight({channels}), weight({channels}), weight({channels}),
                                          constant(Tensor::list(std::vector(channels, 0.7F)))});
    }
    ValueId pad(ValueId data, std::int64_t amount) {
        return add("Pad", {data, integers({0, 0, amount, 1, 0, 0, 1, 1})});
    }
    ValueId mean(ValueId data) { return add("ReduceMean", {data, integers({-1})}); }
    ValueId overRootMeanSquare(ValueId data) {
        return add("Div", {data, add("Sqrt", {with("Add", mean(with("Pow", data, 2)), 1e-5F)})});
    }
    ValueId erfGelu() {
        return with("Mul", add("Mul", {x, with("Add", add("Erf", {with("Div", x, std::sqrt(2.0F))}), 1)}), 0.5F);
    }

    ValueId x;
};

struct RuleCase {
    const char* name;
    const char* shape;
    int opset;
    ValueId (*build)(Sketchpad&);
    const char* operatorsAfter;
};

constexpr std::int64_t floatCode = 1;
constexpr std::int64_t int32Code = 6;
constexpr std::int64_t boolCode = 9;
constexpr std::int64_t halfCode = 10;
constexpr std::int64_t doubleCode = 11;
const test::Network::Attributes window3{{"kernel_shape", Ints{3, 3}}};

using S = Sketchpad;
const RuleCase ruleCases[] = {
    {"constants are folded", "n,3", 17,
     [](S& s) { return s.add("Mul", {s.x, s.add("Neg", {s.add("Abs", {s.weight({3})})})}); }, "Mul"},
    {"a fold does not inflate the file", "512,512", 17,
     [](S& s) {
         return s.add("Max", {s.x, s.add("Expand", {s.add("Neg", {s.weight({512})}), s.integers({512, 512})})});
     },
     "Expand Max"},
    {"a quantized weight stays quantized", "n,2", 17,
     [](S& s) {
         const ValueId stored = s.constant(Tensor::of<std::int8_t>({2, 2}, {1, 2, 3, 4}));
         return s.add("Mul",
                      {s.add("MatMul", {s.x, s.add("Abs", {s.add("DequantizeLinear", {stored, s.number(0.5F)})})}),
                       s.weight({2})});
     },
     "Abs DequantizeLinear MatMul Mul"},
    {"a float16 weight stays small", "n,32", 17,
     [](S& s) {
         return s.add("Max", {s.x, s.cast(s.constant(Tensor::list(Reals(32, 0.25)).cast(DType::Float16)), floatCode)});
     },
     "Cast Max"},
    {"dead nodes go", "n,3", 17,
     [](S& s) {
         s.add("Exp", {s.add("Sin", {s.x})});
         return s.add("Cos", {s.x});
     },
     "Cos"},
    {"no-ops go", "n,3", 17,
     [](S& s) {
         const ValueId copied = s.add("Dropout", {s.add("Identity", {s.cast(s.add("Exp", {s.x}), floatCode)})});
         return s.slice(s.with("Add", s.with("Mul", s.transpose(copied, {0, 1}), 1), 0), 0, 3, 1);
     },
     "Exp"},
    {"a factor of 1 that raises the rank stays", "3", 17,
     [](S& s) { return s.add("Mul", {s.add("Exp", {s.x}), s.constant(Tensor::of<float>({1, 1}, {1}))}); }, "Exp Mul"},
    {"a reversing slice is no no-op", "n,3", 17,
     [](S& s) { return s.add("Slice", {s.x, s.integers({-1}), s.integers({-9}), s.integers({1}), s.integers({-1})}); },
     "Slice"},
    {"equal nodes merge", "n,3", 17,
     [](S& s) {
         return s.add("Sub", {s.add("Sin", {s.with("Mul", s.x, 3)}), s.add("Cos", {s.add("Mul", {s.number(3), s.x})})});
     },
     "Cos Mul Sin Sub"},
    {"a known size becomes a constant", "n,3", 17,
     [](S& s) { return s.add("Div", {s.x, s.cast(s.size(s.x, 1), floatCode)}); }, "Div"},
    {"a target copies open sizes", "b,s,6", 17,
     [](S& s) { return s.reshape(s.x, {s.size(s.x, 0), s.size(s.x, 1), s.integers({2, 3})}); }, "Reshape"},
    {"a target leaves one size over", "b,s,6", 17,
     [](S& s) { return s.reshape(s.x, {s.add("Mul", {s.size(s.x, 0), s.size(s.x, 1)}), s.integers({6})}); }, "Reshape"},
    {"each list of sizes is computed once", "b,6,h,w", 17,
     [](S& s) {
         const auto split = [&](ValueId data) {
             return s.reshape(data, {s.size(data, 0), s.integers({2, 3}), s.size(data, 2), s.size(data, 3)});
         };
         return s.add("Add", {split(s.add("Sin", {s.x})), split(s.add("Cos", {s.x}))});
     },
     "Add Concat Cos Reshape Reshape Shape Shape Sin"},
    {"a slice counts from the end", "b,s", 17,
     [](S& s) { return s.add("Slice", {s.x, s.integers({1}), s.size(s.x, 1), s.integers({1})}); }, "Slice"},
    {"reshapes merge", "n,4,1,6", 17,
     [](S& s) {
         const ValueId squeezed = s.add("Squeeze", {s.x, s.integers({2})});
         return s.add("Unsqueeze", {s.add("Flatten", {squeezed}), s.integers({2})});
     },
     "Reshape"},
    {"transposes merge", "n,4,5", 17, [](S& s) { return s.transpose(s.transpose(s.x, {1, 0, 2}), {0, 2, 1}); },
     "Transpose"},
    {"slices on one axis in two spellings merge", "n,9", 17,
     [](S& s) { return s.slice(s.slice(s.slice(s.x, 1, 8, 1), 2, -1, -1), 0, 1, 0); }, "Slice"},
    {"a lossless cast is skipped", "n,3", 17, [](S& s) { return s.cast(s.cast(s.x, doubleCode), halfCode); }, "Cast"},
    {"a cast that truncates stays", "n,3", 17, [](S& s) { return s.cast(s.cast(s.x, int32Code), boolCode); },
     "Cast Cast"},
    {"clips merge", "n,3", 17, [](S& s) { return s.add("Clip", {s.add("Relu", {s.x}), s.number(-1), s.number(0.5F)}); },
     "Clip"},
    {"concats merge", "n,3", 17, [](S& s) { return s.concat({s.concat({s.x, s.x}, -1), s.x}, 1); }, "Concat"},
    {"a slice takes a part back out of a concat", "n,3", 17,
     [](S& s) { return s.add("Sin", {s.slice(s.concat({s.x, s.add("Exp", {s.x})}, 1), 3, 6, 1)}); }, "Exp Sin"},
    {"a reduction keeps its axis", "n,3", 17,
     [](S& s) {
         return s.add("Unsqueeze",
                      {s.add("ReduceSum", {s.x, s.integers({1})}, {{"keepdims", std::int64_t{0}}}), s.integers({1})});
     },
     "ReduceSum"},
    {"scales merge", "n,3", 17, [](S& s) { return s.add("Mul", {s.weight({3}), s.with("Mul", s.x, 0.3F)}); }, "Mul"},
    {"a negated condition swaps the choices", "n,3", 17,
     [](S& s) {
         return s.add("Where",
                      {s.add("Not", {s.with("Less", s.x, 0.2F)}), s.x, s.add("Abs", {s.add("Abs", {s.weight({3})})})});
     },
     "Less Where"},
    {"a state of zeros is dropped", "t,b,3", 17,
     [](S& s) {
         const ValueId zeros = s.add("ConstantOfShape", {s.concat({s.integers({1}), s.size(s.x, 1), s.integers({2})})});
         return s.add("RNN", {s.x, s.weight({1, 2, 3}), s.weight({1, 2, 2}), {}, {}, zeros},
                      {{"hidden_size", std::int64_t{2}}});
     },
     "RNN"},
    {"a list is read directly", "n,3", 17,
     [](S& s) {
         const ValueId list = s.add("SequenceInsert", {s.add("SequenceConstruct", {s.x}), s.add("Exp", {s.x})});
         return s.add("ConcatFromSequence", {list}, {{"axis", std::int64_t{1}}});
     },
     "Concat Exp"},
    {"batch norm, scale and bias go into a convolution", "n,4,h,w", 17,
     [](S& s) {
         return s.add("Sub", {s.add("Div", {s.batchNorm(s.conv(s.x, 4, 6), 6), s.number(3)}), s.weight({6, 1, 1})});
     },
     "Conv"},
    {"batch norm goes into a grouped transposed convolution", "n,4,h,w", 17,
     [](S& s) {
         return s.batchNorm(s.add("ConvTranspose", {s.x, s.weight({4, 3, 2, 2})}, {{"group", std::int64_t{2}}}), 6);
     },
     "ConvTranspose"},
    {"a scale along the width stays", "n,4,6,6", 17,
     [](S& s) { return s.add("Mul", {s.conv(s.x, 4, 6), s.weight({6})}); }, "Conv Mul"},
    {"a product and a bias become Gemm", "n,3", 17,
     [](S& s) { return s.batchNorm(s.add("Add", {s.add("MatMul", {s.x, s.weight({3, 5})}), s.weight({5})}), 5); },
     "Gemm"},
    {"a bias wider than the product stays", "1,3", 17,
     [](S& s) { return s.add("Add", {s.add("MatMul", {s.x, s.weight({3, 5})}), s.weight({4, 5})}); }, "Add MatMul"},
    {"a pad goes into a convolution", "n,4,h,w", 17, [](S& s) { return s.conv(s.pad(s.x, 2), 4, 6); }, "Conv"},
    {"a negative pad stays", "n,4,h,w", 17, [](S& s) { return s.conv(s.pad(s.x, -1), 4, 6); }, "Conv Pad"},
    {"a pad goes into an average", "n,4,h,w", 17, [](S& s) { return s.add("AveragePool", {s.pad(s.x, 1)}, window3); },
     "AveragePool"},
    {"zeros before a max stay", "n,4,h,w", 17, [](S& s) { return s.add("MaxPool", {s.pad(s.x, 1)}, window3); },
     "MaxPool Pad"},
    {"zeros between a relu and a max go", "n,4,h,w", 17,
     [](S& s) { return s.add("MaxPool", {s.pad(s.add("Relu", {s.x}), 1)}, window3); }, "MaxPool Relu"},
    {"gelu is recognized", "n,3", 20, [](S& s) { return s.erfGelu(); }, "Gelu"},
    {"gelu stays where the opset lacks it", "n,3", 19, [](S& s) { return s.erfGelu(); }, "Add Div Erf Mul Mul"},
    {"the tanh form of gelu is recognized", "n,3", 20,
     [](S& s) {
         const ValueId inner =
             s.with("Mul", s.add("Add", {s.x, s.with("Mul", s.with("Pow", s.x, 3), 0.044715F)}), 0.7978846F);
         return s.add("Mul", {s.with("Mul", s.x, 0.5F), s.with("Add", s.add("Tanh", {inner}), 1)});
     },
     "Gelu"},
    {"hard swish is recognized", "n,3", 14,
     [](S& s) {
         return s.with("Div", s.add("Mul", {s.x, s.add("Clip", {s.with("Add", s.x, 3), s.number(0), s.number(6)})}), 6);
     },
     "HardSwish"},
    {"layer norm is recognized", "n,5", 18,
     [](S& s) {
         const ValueId normalized = s.overRootMeanSquare(s.add("Sub", {s.x, s.mean(s.x)}));
         return s.add("Add", {s.add("Mul", {normalized, s.weight({5})}), s.weight({5})});
     },
     "LayerNormalization"},
    {"rms norm stays where only one runtime has it", "n,5", 22, [](S& s) { return s.overRootMeanSquare(s.x); },
     "Add Div Pow ReduceMean Sqrt"},
    {"rms norm is recognized", "n,5", 23, [](S& s) { return s.add("Mul", {s.weight({5}), s.overRootMeanSquare(s.x)}); },
     "RMSNormalization"},
};

/// A Loop that appends x * i to a list three times, and an If on the input `flag` around its result.
constexpr char listLoopText[] = R"("version": 17,
  "inputs": {"x": {"dtype": "float32", "shape": ["n", 2]}, "flag": {"dtype": "bool", "shape": []}},
  "weights": {"three": {"dtype": "int64", "shape": [], "data": [3]}, "go": {"dtype": "bool", "shape": [], "data": [true]}},
  "nodes": [
    {"name": "empty", "op": "SequenceEmpty"},
    {"name": "list", "op": "Loop", "inputs": ["three", "go", "empty"], "attrs": {"body": {"graph": {
      "inputs": {"i": {"dtype": "int64", "shape": []}, "on": {"dtype": "bool", "shape": []},
                 "items": {"items": {"dtype": "float32"}}},
      "captures": ["x"], "outputs": ["still", "more"], "nodes": [
        {"name": "factor", "op": "Cast", "inputs": ["i"], "attrs": {"to": 1}},
        {"name": "item", "op": "Mul", "inputs": ["x", "factor"]},
        {"name": "more", "op": "SequenceInsert", "inputs": ["items", "item"]},
        {"name": "still", "op": "Identity", "inputs": ["on"]}]}}}},
    {"name": "joined", "op": "ConcatFromSequence", "inputs": ["list"], "attrs": {"axis": 1}},
    {"name": "shape", "op": "Shape", "inputs": ["joined"], "attrs": {"start": 1}},
    {"name": "y", "op": "If", "inputs": ["flag"], "attrs": {
      "then_branch": {"graph": {"captures": ["joined", "shape"], "outputs": ["out"], "nodes": [
        {"name": "width", "op": "Cast", "inputs": ["shape"], "attrs": {"to": 1}},
        {"name": "copy", "op": "Identity", "inputs": ["joined"]},
        {"name": "out", "op": "Div", "inputs": ["copy", "width"]}]}},
      "else_branch": {"graph": {"captures": ["joined"], "outputs": ["out"], "nodes": [
        {"name": "out", "op": "Exp", "inputs": ["joined"]}]}}}}],
  "outputs": ["y"])";

}  // namespace

class SimplifyRulesTest : public QObject {
    Q_OBJECT
    test::ModelFolder m_folder;

private slots:
    void rule_data() {
        QTest::addColumn<int>("index");
        for (int index = 0; index < std::ssize(ruleCases); ++index) QTest::newRow(ruleCases[index].name) << index;
    }

    void rule() {
        QFETCH(int, index);
        const RuleCase& each = ruleCases[index];
        Sketchpad pad(each.shape, each.opset);
        const Model model = pad.model({each.build(pad)});
        const test::Simplified simplified(model);
        QCOMPARE(simplified.operators().c_str(), each.operatorsAfter);
        QCOMPARE(simplified.fault().c_str(), "");
        const Graph& after = *simplified.model().graph;
        QCOMPARE(after.value(after.outputs[0]).name, model.graph->value(model.graph->outputs[0]).name);
    }

    void aLongFoldOfSizesIsOneStep() {
        Sketchpad s("b,s,6", 17);
        const test::Simplified simplified(
            s.model({s.reshape(s.x, {s.size(s.x, 0), s.size(s.x, 1), s.integers({2, 3})})}));
        QCOMPARE(simplified.end().step(), StepId(1));
        const std::string detail = simplified.end().describe().detail.text();
        QVERIFY2(detail.find("[0, 0, 2, 3]") != std::string::npos &&
                     detail.find("Removed 7 nodes") != std::string::npos,
                 detail.c_str());
    }

    void theGraphIsWholeAfterEachStep() {
        const test::Simplified whole(m_folder.describe(listLoopText));
        for (std::size_t count = 0; count < rewritesOf(whole.end()).size(); ++count) {
            const test::Simplified part(*whole.analysis().model, {.maxRewrites = count});
            QCOMPARE(rewritesOf(part.end()).size(), count);
            QCOMPARE(verifyAnalysis(part.analysis(), {}).outcome, Verification::Outcome::Equal);
        }
    }

    void aListLoopIsUnrolledAndBranchesAreSimplifiedInside() {
        const test::Simplified simplified(m_folder.describe(listLoopText));
        QCOMPARE(simplified.operators(), "Concat If Mul Mul");
        QCOMPARE(SimplifyCounts(simplified.end()).nodes.after, 6);
        QCOMPARE(simplified.fault().c_str(), "");
    }

    void aFixedInputInlinesItsBranch() {
        const test::Simplified simplified(withFixedInputs(m_folder.describe(listLoopText), {{"flag", "false"}}));
        QCOMPARE(simplified.operators(), "Concat Exp Mul Mul");
        QCOMPARE(simplified.model().graph->inputs.size(), 1);
        QCOMPARE(simplified.fault().c_str(), "");
        VERIFY_REFUSED("open shape", withFixedInputs(m_folder.describe(listLoopText), {{"x", "1"}}));
    }

    void anEmptyCacheStillWorks() {
        Sketchpad s("past,2", 17);
        const ValueId isEmpty = s.add("Equal", {s.size(s.x, 0), s.integers({0})});
        const ValueId all = s.concat({s.x, s.weight({1, 2})});
        const Model model = s.model({s.add("Where", {isEmpty, s.add("Neg", {all}), all})});
        const std::vector<NamedTensor> empty{{"x", Tensor::zeros(DType::Float32, {0, 2})}};
        QCOMPARE(test::outputOf(test::Simplified(model).model(), empty).reals(), test::outputOf(model, empty).reals());
    }

    /// In TensorFlow it may be all that turns uint8 into quint8.
    void aBitcastToTheSameTypeStays() {
        Sketchpad net("2,3", 26);
        const ValueId same = net.add("BitCast", {net.add("Neg", {net.x})}, {{"to", std::int64_t{1}}});
        QCOMPARE(test::Simplified(net.model({net.add("Abs", {same})})).operators(), "Abs BitCast Neg");
    }

    void aDefaultIsNotFolded() {
        Sketchpad s("n,3", 17);
        const ValueId gain = s.number(1);
        s.graph().value(gain).source = markedAsInputDefault({.dialect = "onnx"}, Shape());
        QCOMPARE(test::Simplified(s.model({s.add("Mul", {s.x, s.add("Abs", {gain})})})).operators(), "Abs Mul");
    }

    void givenSizesLeaveNoShapeArithmetic() {
        Sketchpad s("b,6,h,w", 17);
        const Model model =
            s.model({s.reshape(s.x, {s.size(s.x, 3), s.size(s.x, 2), s.size(s.x, 0), s.integers({6})})});
        QCOMPARE(test::Simplified(model, {}, {.symbols = {{"b", 2}, {"h", 3}, {"w", 4}}}).operators(), "Reshape");
    }

    void anUnknownOperatorIsLeftAlone() {
        Sketchpad s("n,3", 17);
        s.add("Mystery", {s.x});
        const test::Simplified simplified(s.model({s.add("Exp", {s.add("Identity", {s.add("Mystery", {s.x})})})}));
        QCOMPARE(simplified.operators(), "Exp Mystery Mystery");
        QCOMPARE(verifyAnalysis(simplified.analysis(), {}).outcome, Verification::Outcome::Unverified);
    }

    void arraysThatLookAlikeStayApart() {
        const test::Simplified simplified(m_folder.describe(R"("dialect": "tensorflow",
          "inputs": {"size": {"dtype": "int32", "shape": []}}, "outputs": ["sum"], "nodes": [
            {"name": "a", "op": "TensorArrayV3", "inputs": ["size"], "outputs": 2, "attrs": {"dtype": "float32"}},
            {"name": "b", "op": "TensorArrayV3", "inputs": ["size"], "outputs": 2, "attrs": {"dtype": "float32"}},
            {"name": "sum", "op": "AddV2", "inputs": ["a:1", "b:1"]}])"));
        QCOMPARE(simplified.operators(), "AddV2 TensorArrayV3 TensorArrayV3");
    }

    void aRuleOrOneRewriteCanBeSkipped() {
        Sketchpad s("n,4,h,w", 17);
        const Model model = s.model({s.batchNorm(s.conv(s.add("Relu", {s.batchNorm(s.conv(s.x, 4, 6), 6)}), 6, 5), 5)});
        const std::string second = rewritesOf(test::Simplified(model).end()).at(1).rewrite->key();
        for (const std::string& skipped : {second, std::string("2")})
            QCOMPARE(test::Simplified(model, {.skipped = {skipped}}).operators(), "BatchNormalization Conv Conv Relu");
        QCOMPARE(test::Simplified(model, {.skipped = {"fold-batchnorm"}}).end().step(), StepId(0));
        VERIFY_REFUSED("no rule 'fold'", test::Simplified(model, {.skipped = {"fold"}}));
        VERIFY_REFUSED("no step 3", test::Simplified(model, {.skipped = {"3"}}));
    }

    void aMismatchIsBisectedToItsRewrite() {
        Sketchpad s("n,4,h,w", 17);
        const ValueId folded = s.batchNorm(s.conv(s.add("Identity", {s.x}), 4, 6), 6);
        const test::Simplified simplified(s.model({s.add("AveragePool", {s.pad(folded, 1)}, window3)}));
        // Only folding changes how the results are rounded.
        const PassVerification found = verifyAnalysis(simplified.analysis(), {}, {.relative = 0, .absolute = 0});
        QCOMPARE(found.outcome, Verification::Outcome::Mismatch);
        QCOMPARE(found.pass, simplifyPass());
        QCOMPARE(found.step, StepId(2));
        QVERIFY(found.rewrite.starts_with("fold-batchnorm:"));
    }
};

GRAPHSTEP_TEST(SimplifyRulesTest)
#include "simplify_rules_test.moc"
