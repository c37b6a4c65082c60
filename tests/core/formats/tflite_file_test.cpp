#include "core/edit/edit.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/formats/tflite/archive.h"
#include "core/formats/tflite/envelope.h"
#include "core/formats/tflite/schema.h"
#include "core/formats/tflite/tflite.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

namespace graphstep::tflite {

using namespace test;

namespace {

/// Writes a file's tables by hand, so that a test can spell what graphstep's own export never would.
class TfliteFixture {
public:
    using Fields = std::vector<FlatWriter::Field>;

    FlatWriter::Ref ints(const Ints& numbers) { return file.out.integers(numbers, DType::Int32); }

    void tensor(const std::string& name, const Ints& shape, Fields fields = {}, const std::vector<float>& data = {}) {
        const Tensor elements = Tensor::list(data);
        fields.emplace_back(tensor_field::Name, file.out.text(name));
        fields.emplace_back(tensor_field::Shape, ints(shape));
        fields.emplace_back(tensor_field::Buffer, DType::UInt32,
                            file.addBuffer({elements.bytes(), std::make_shared<Tensor>(elements)}));
        m_tensors.push_back(file.out.table(fields));
    }
    void op(const std::string& type, const Ints& inputs, const Ints& outputs, int optionsKind = 0,
            const Fields& options = {}) {
        using namespace operator_field;
        const int version = versions.contains(type) ? versions.at(type) : 1;
        m_operators.push_back(
            file.out.table({{Code, DType::UInt32, file.addCode(builtinCode(type).value_or(customCode), type, version)},
                            {Inputs, ints(inputs)},
                            {Outputs, ints(outputs)},
                            {OptionsKind, DType::UInt8, optionsKind},
                            {Options, file.out.table(options)}}));
    }
    void endSubgraph(const Ints& inputs, const Ints& outputs) {
        using namespace subgraph_field;
        m_subgraphs.push_back(file.out.table({{Tensors, file.out.tables(std::exchange(m_tensors, {}))},
                                              {Inputs, ints(inputs)},
                                              {Outputs, ints(outputs)},
                                              {Operators, file.out.tables(std::exchange(m_operators, {}))}}));
    }
    std::string bytes() {
        std::string whole;
        file.finish(envelope, m_subgraphs,
                    [&](std::span<const std::byte> piece) { whole += SharedBytes{piece}.text(); });
        return whole;
    }

    FileAssembly file;
    Envelope envelope;
    std::map<std::string, int> versions{{"ADD", 2}};

private:
    std::vector<FlatWriter::Ref> m_tensors;
    std::vector<FlatWriter::Ref> m_operators;
    std::vector<FlatWriter::Ref> m_subgraphs;
};

/// Two signatures. The first adds a sparse weight, and the second negates its input in a branch.
void addTwoSignatures(TfliteFixture& fixture) {
    FlatWriter& out = fixture.file.out;
    const auto indices = [&](const Ints& numbers) { return out.table({{0, out.integers(numbers, DType::UInt8)}}); };
    const auto level = [&](std::int64_t size) { return out.table({{level_field::Size, DType::Int32, size}}); };
    const FlatWriter::Ref blocks = out.table({{level_field::Compressed, DType::Int8, 1},
                                              {level_field::SegmentsKind, DType::UInt8, 3},
                                              {level_field::Segments, indices({0, 1, 2})},
                                              {level_field::IndicesKind, DType::UInt8, 3},
                                              {level_field::Indices, indices({1, 0})}});
    const FlatWriter::Ref sparsity = out.table({{sparsity_field::Order, fixture.ints({0, 1, 2})},
                                                {sparsity_field::BlockMap, fixture.ints({1})},
                                                {sparsity_field::Levels, out.tables({level(2), blocks, level(2)})}});
    fixture.tensor("x", {1, 4}, {{tensor_field::ShapeSignature, fixture.ints({-1, 4})}});
    fixture.tensor("sum", {2, 4}, {{tensor_field::Sparsity, sparsity}}, {1, 2, 3, 4});
    fixture.tensor("", {2, 4});
    fixture.tensor("sum", {2, 4});
    fixture.op("DENSIFY", {1}, {2});
    fixture.op("ADD", {0, 2}, {3}, 11, {{0, DType::Int8, 3}});
    fixture.endSubgraph({0}, {3});

    fixture.tensor("flag", {1}, {{tensor_field::Type, DType::Int8, 6}});
    fixture.tensor("given", {1});
    fixture.tensor("chosen", {1});
    fixture.op("IF", {0, 1}, {2}, 92, {{0, DType::Int32, 2}, {1, DType::Int32, 3}});
    fixture.endSubgraph({0, 1}, {2});
    for (const char* type : {"NEG", "ABS"}) {
        fixture.tensor("in", {1});
        fixture.tensor("out", {1});
        fixture.op(type, {0}, {1});
        fixture.endSubgraph({0}, {1});
    }
    fixture.envelope.description = "two in one";
    fixture.envelope.metadata = {{"min_runtime_version", SharedBytes::holding({"2.3.0\0\0", 7})}};
    fixture.envelope.signatures = {{"add", 0, {{"data", 0}}, {{"total", 3}}},
                                   {"pick", 1, {{"c", 0}, {"v", 1}}, {{"r", 2}}}};
}

std::vector<NamedTensor> twoSignatureInputs() {
    return {{"x", Tensor::of<float>({1, 4}, {4, 0, 0, -9})},
            {"flag", Tensor::list<bool>({true})},
            {"given", Tensor::list<float>({7})}};
}

}  // namespace

class TfliteFileTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;

    Model opened(TfliteFixture& fixture) const { return loadModel(m_folder.write("fixture.tflite", fixture.bytes())); }
    Model throughGraphJson(const Model& model) const {
        return m_folder.reopened(m_folder.reopened(model, "own.graph.json"), "back.tflite");
    }

private slots:
    void keepsEverythingThroughGraphJson() {
        writeTensors(m_folder / "files.npz", std::vector<NamedTensor>{{"labels", Tensor::list<float>({1})}});
        for (const bool outside : {false, true}) {
            TfliteFixture fixture;
            addTwoSignatures(fixture);
            fixture.envelope.buffersOutside = outside;
            fixture.envelope.archive = trailingArchive(mapFile(m_folder / "files.npz"));
            const Model original = opened(fixture);
            QCOMPARE(m_folder.reopened(original, "copy.tflite").record.text(), original.record.text());
            const Model rebuilt = m_folder.reopened(withNodeName(original, NodeId(0), "dense"), "rebuilt.tflite");
            QCOMPARE(Envelope(rebuilt.record).buffersOutside, outside);
            for (const Model& model : {original, rebuilt, throughGraphJson(original)}) {
                QCOMPARE(model.metadata, (Metadata{{"description", "two in one"},
                                                   {"signature", "add(data) → total"},
                                                   {"signature", "pick(c, v) → r"},
                                                   {"min_runtime_version", "2.3.0"},
                                                   {"associated files", "labels.npy"}}));
                QCOMPARE(outputOf(model, twoSignatureInputs()).reals(), (Reals{4, 0, 1, 0, 6, 4, 0, 0}));
                QCOMPARE(outputOf(model, twoSignatureInputs(), 1).reals(), Reals{-7});
                const Graph& graph = *model.graph;
                QCOMPARE(graph.value(graph.outputs[0]).name, "sum");
                QCOMPARE(graph.value(graph.inputs[0]).stored.shapeText(), "?×4");
                QCOMPARE(graph.node(NodeId(1)).source->version, 2);
                const Value& sparse = graph.value(graph.node(NodeId(0)).inputs[0]);
                QCOMPARE(toIntegers(*sparse.source->find("dense_sizes")), (Ints{2, -1, 2}));

                const SharedBytes values = Buffers(model.record, FlatTable(model.record)).at(1);
                QCOMPARE(values.bytes.size(), 4 * sizeof(float));
                QCOMPARE((values.bytes.data() - model.record.bytes.data()) % FlatWriter::bufferAlignment, 0);

                QCOMPARE(QByteArray::fromStdString(archiveMovedTo(trailingArchive(model.record), 0)),
                         QByteArray::fromStdString(std::string(mapFile(m_folder / "files.npz").text())));
            }
        }
    }

    void exportsAnEdit() {
        TfliteFixture fixture;
        addTwoSignatures(fixture);
        Model model = withAttribute(opened(fixture), NodeId(1), "fused_activation_function", "NONE");
        model = m_folder.reopened(withTensorName(model, model.graph->outputs[0], "renamed"), "edited.tflite");
        QCOMPARE(outputOf(model, twoSignatureInputs()).reals(), (Reals{4, 0, 1, -7, 7, 4, 0, -9}));
        QCOMPARE(Envelope(model.record).signatures[0].outputs[0].name, "total");
        QCOMPARE(Envelope(model.record).signatures[0].outputs[0].tensorName, "renamed");
    }

    void keepsACustomOperatorsOptionsAndTakesRulesForIt() {
        const Model described =
            m_folder.describe(R"("dialect": "tflite", "inputs": {"x": {"dtype": "float32", "shape": [6]}},
            "nodes": [{"name": "y", "op": "Thin", "inputs": ["x"], "attrs": {"by": 2, "gain": 0.1, "mode": "fast", "taps": [1, 2]}}],
            "tensors": {"y": {"dtype": "float32"}}, "outputs": ["y"])");
        const Model edited = withAttribute(m_folder.reopened(described, "custom.tflite"), NodeId(0), "by", "3");
        VERIFY_CONTAINS(exportModel(edited, m_folder / "edited.tflite").notes.at(0), "custom operators: Thin");
        const auto rules = m_folder.write("rules.json", R"({"operators": {"Thin": {"inputs": ["X"],
            "attrs": {"by": null, "gain": null, "mode": null, "taps": null}, "outputs": {"Y": {"dtype": "X", "shape": ["X[0] - by"]}}}}})");
        const Model model = loadModel(m_folder / "edited.tflite", {.rules = rules});
        const Node& node = model.graph->node(NodeId(0));
        QCOMPARE(node.meaning.status, Meaning::Status::Whole);
        for (const auto& [name, text] : Metadata{{"by", "3"}, {"gain", "0.1"}, {"mode", "fast"}, {"taps", "(1, 2)"}})
            QCOMPARE(textOf(*node.source->find(name)), text);
    }

    void aRunReadsVariablesAsTheFirstCallDoes() {
        TfliteFixture fixture;
        const auto addHandle = [&] {
            fixture.tensor("handle", {}, {{tensor_field::Type, DType::Int8, 13}});
            fixture.op("VAR_HANDLE", {}, {0}, 111, {{1, fixture.file.out.text("memory")}});
        };
        fixture.op("CALL_ONCE", {}, {}, 103, {{0, DType::Int32, 1}});
        addHandle();
        for (const char* name : {"x", "before", "after"}) fixture.tensor(name, {1});
        fixture.op("READ_VARIABLE", {0}, {2});
        fixture.op("ASSIGN_VARIABLE", {0, 1}, {});
        fixture.op("READ_VARIABLE", {0}, {3});
        fixture.endSubgraph({1}, {2, 3});
        addHandle();
        fixture.tensor("initial", {1}, {}, {5});
        fixture.op("ASSIGN_VARIABLE", {0, 1}, {});
        fixture.endSubgraph({}, {});

        Model original = opened(fixture);
        for (const Model& model : {original, throughGraphJson(original)})
            for (const int output : {0, 1})
                QCOMPARE(outputOf(model, {{"x", Tensor::list<float>({8})}}, output).reals(),
                         Reals{output == 0 ? 5.0 : 8.0});
        Graph cut = *original.graph;
        cut.node(NodeId(0)).removed = true;
        original.graph = std::make_shared<const Graph>(cut);
        VERIFY_REFUSED("'before' (READ_VARIABLE)", previewExport(original, "cut.tflite"));
    }

    void anInputIsGivenByItsSignatureName() {
        TfliteFixture fixture;
        addTwoSignatures(fixture);
        std::vector<NamedTensor> inputs = twoSignatureInputs();
        const Model model = opened(fixture);
        const Tensor expected = outputOf(model, inputs);
        inputs[0].name = "data";
        QCOMPARE(outputOf(model, inputs).reals(), expected.reals());
    }

    void blocksOfARowHaveTheirOwnScales() {
        TfliteFixture fixture;
        FlatWriter& out = fixture.file.out;
        const FlatWriter::Ref blocks = out.table({{blockwise_field::Scales, DType::Int32, 1},
                                                  {blockwise_field::ZeroPoints, DType::Int32, -1},
                                                  {blockwise_field::BlockSize, DType::Int32, 4}});
        const FlatWriter::Ref quantization = out.table(
            {{quantization_field::DetailsKind, DType::UInt8, blockwiseDetails}, {quantization_field::Details, blocks}});
        constexpr int int4 = 17;
        fixture.tensor("x", {1, 8});
        fixture.tensor("scales", {1, 2}, {}, {1, 10});
        fixture.tensor("weights", {1, 8},
                       {{tensor_field::Type, DType::Int8, int4}, {tensor_field::Quantization, quantization}},
                       {std::bit_cast<float>(0x22221111)});
        fixture.tensor("y", {1, 1});
        fixture.op("FULLY_CONNECTED", {0, 2, -1}, {3}, 8);
        fixture.endSubgraph({0}, {3});
        const Model original = opened(fixture);
        for (const Model& model : {original, throughGraphJson(original)})
            QCOMPARE(
                std::round(outputOf(model, {{"x", Tensor::of<float>({1, 8}, std::vector<float>(8, 1))}}).reals().at(0)),
                4 * 1 + 4 * 2 * 10);
    }

    void refusesWhatTheFormatCannotSpell() {
        const auto exportNodes = [&](const std::string& nodes) {
            previewExport(m_folder.describe(R"("dialect": "tflite", "inputs": {"x": {"dtype": "int8", "shape": [2]}},
                "outputs": ["y"], "nodes": [)" +
                                            nodes + "]"),
                          "refused.tflite");
        };
        VERIFY_REFUSED("'y' (Neg): it is an operator of onnx. Export it as .graph.json",
                       exportNodes(R"({"name": "y", "op": "onnx.Neg", "inputs": ["x"]})"));
        VERIFY_REFUSED("the attribute 'speed'",
                       exportNodes(R"({"name": "y", "op": "NEG", "inputs": ["x"], "attrs": {"speed": 1}})"));
        VERIFY_REFUSED("does not fit",
                       exportNodes(R"({"name": "y", "op": "PACK", "inputs": ["x"], "attrs": {"axis": 9999999999}})"));
    }

    void namesWhatIsWrongWithAFile() {
        const auto open = [&](const Ints& inputs, const TfliteFixture::Fields& options) {
            TfliteFixture fixture;
            fixture.tensor("x", {1});
            fixture.op("WHILE", inputs, {0}, 93, options);
            fixture.endSubgraph({0}, {0});
            opened(fixture);
        };
        VERIFY_REFUSED("operator 0: it refers to tensor 4, but there are 1", open({4}, {}));
        VERIFY_REFUSED("calls itself", open({0}, {}));
        VERIFY_REFUSED("it calls subgraph 9", open({0}, {{0, DType::Int32, 9}}));

        TfliteFixture newer;
        for (const char* name : {"x", "y"}) newer.tensor(name, {1});
        newer.op("SOFTMAX", {0}, {1}, 9, {{0, 1.0F}, {3, DType::Int32, 1}});
        newer.endSubgraph({0}, {1});
        VERIFY_CONTAINS(opened(newer).graph->node(NodeId(0)).meaning.problem, "'option_3' is not understood");
    }

    /// LiteRT 2.4.1 refuses these versions too.
    void doesNotRunAVersionNewerThanItsRow() {
        for (const auto& [type, version] : {std::pair{"ABS", 6}, {"CEIL", 2}}) {
            TfliteFixture fixture;
            fixture.versions[type] = version;
            for (const char* name : {"x", "y"}) fixture.tensor(name, {1});
            fixture.op(type, {0}, {1});
            fixture.endSubgraph({0}, {1});
            VERIFY_REFUSED("this version", outputOf(opened(fixture), {{"x", Tensor::list<float>({1})}}));
        }
    }

    void refusesTablesThatReadTheSameDataOverAndOver() {
        TfliteFixture fixture;
        fixture.tensor(std::string(100'000, 'x'), {1});
        fixture.op("SPLIT", {}, Ints(1000, 0));
        fixture.endSubgraph({}, {0});
        VERIFY_REFUSED("refer to the same data over and over", opened(fixture));
    }

    void survivesEveryDamagedByte() {
        TfliteFixture fixture;
        addTwoSignatures(fixture);
        const std::string whole = fixture.bytes();
        int refused = 0;
        for (std::size_t at = 8; at < whole.size(); ++at) {
            std::string damaged = at % 8 == 0 ? whole.substr(0, at) : whole;
            if (at < damaged.size()) damaged[at] = static_cast<char>(damaged[at] ^ (at % 2 == 0 ? 0x01 : 0x84));
            Model model{.record = SharedBytes::holding(damaged)};
            try {
                readTflite(model, {}, {});
                for (const ValueId id : model.graph->values())
                    if (const WeightPtr& weight = model.graph->value(id).weight) weight->loadIfSmall(4096);
                previewExport(model, "damaged.tflite");
            } catch (const Error&) {
                ++refused;
            }
        }
        QVERIFY2(refused > whole.size() / 4 && refused < whole.size() - 8, std::to_string(refused).c_str());
    }
};

GRAPHSTEP_TEST(TfliteFileTest)

}  // namespace graphstep::tflite

#include "tflite_file_test.moc"
