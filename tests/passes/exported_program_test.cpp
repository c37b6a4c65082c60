#include "passes/infer_shape.h"
#include "tests/support/archives.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

namespace graphstep::test {
namespace {

/// JSON with backticks for quotes.
std::string backticked(std::string text) {
    std::ranges::replace(text, '`', '"');
    return text;
}

/// y = linear(x, weight), for 3 to 16 rows. The weight is stored transposed, after one unused element.
struct LinearProgram {
    static std::string floats(const std::string& sizes, const std::string& strides, int offset = 0) {
        return "{`dtype`: 7, `sizes`: [" + sizes + "], `strides`: [" + strides +
               "], `storage_offset`: {`as_int`: " + std::to_string(offset) + "}}";
    }

    std::string program() const {
        const std::string rows =
            floats("{`as_expr`: {`expr_str`: `" + size + "`, `hint`: {`as_int`: 4}}}, {`as_int`: 2}",
                   "{`as_int`: 2}, {`as_int`: 1}");
        return "{`schema_version`: {`major`: " + std::to_string(schema) +
               ", `minor`: 20},"
               "`range_constraints`: {`s7`: {`min_val`: 3, `max_val`: 16}}, `graph_module`: {`signature`: {"
               "`input_specs`: [{`parameter`: {`arg`: {`name`: `p_weight`}, `parameter_name`: `head.fc.weight`}},"
               "{`user_input`: {`arg`: {`as_tensor`: {`name`: `x`}}}}], `output_specs`: [{`user_output`: {}}]},"
               "`graph`: {`outputs`: [{`as_tensor`: {`name`: `y`}}], `sym_int_values`: {},"
               "`tensor_values`: {`x`: " +
               rows + ", `y`: " + rows + ", `p_weight`: " + weight +
               "},"
               "`nodes`: [{`target`: `torch.ops.aten.linear.default`, `outputs`: [{`as_tensor`: {`name`: `y`}}],"
               "`inputs`: [{`name`: `input`, `arg`: {`as_tensor`: {`name`: `x`}}},"
               "{`name`: `weight`, `arg`: {`as_tensor`: {`name`: `p_weight`}}}],"
               "`metadata`: {`nn_module_stack`: `a,,Net;b,head,net.Head;c,head.fc,torch.nn.Linear`, `stack_trace`: "
               "`File \\`net.py\\`, line 12, in forward\\n    return self.fc(x)\\n"
               "File \\`lib/torch/nn/linear.py\\`, line 9, in forward\\n    return F.linear(x)`}}]}}}";
    }

    ArchiveEntries entries() const {
        ArchiveEntries all{{"net/archive_format", "pt2"}, {"net/models/model.json", backticked(program())}};
        if (isPickled) return all;
        all.emplace_back(
            "net/data/weights/model_weights_config.json",
            backticked("{`config`: {`head.fc.weight`: {`path_name`: `weight_0`, `use_pickle`: false, `tensor_meta`: " +
                       weight + "}}}"));
        all.emplace_back("net/data/weights/weight_0", SharedBytes{storage.bytes()}.text());
        return all;
    }

    std::string size = "Symbol('s7', positive=True, integer=True)";
    std::string weight = floats("{`as_int`: 2}, {`as_int`: 2}", "{`as_int`: 1}, {`as_int`: 2}", 1);
    Tensor storage = Tensor::list<float>({99, 1, 2, 3, 4});
    int schema = 8;
    bool isPickled = false;
};

}  // namespace

/// What the reader of .pt2 files does besides operators, which have golden cases.
class ExportedProgramTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;

    Model opened(const LinearProgram& program) const {
        return loadModel(writeZip(m_folder / "net.pt2", program.entries()));
    }
    static std::vector<NamedTensor> threeRows() { return {{"x", Tensor::of<float>({3, 2}, {1, 0, 0, 1, 1, 1})}}; }

private slots:
    void weightsFollowTheirStridesAndOffset() {
        QCOMPARE(outputOf(opened({}), threeRows()).reals(), (Reals{1, 2, 3, 4, 4, 6}));
    }

    void aNodeHasItsModuleAndTheUsersLine() {
        const Model model = opened({});
        const Node& node = model.graph->node(model.graph->value(model.graph->findValue("y")).producer);
        QCOMPARE(node.scope, (Strings{"head", "fc"}));
        const std::map notes(node.source->metadata.begin(), node.source->metadata.end());
        QCOMPARE(notes.at("source"), "net.py:12");
        QCOMPARE(notes.at("code"), "return self.fc(x)");
    }

    void rangesLimitTheInputs() {
        const Model model = opened({});
        for (const int rows : {2, 3, 16, 17})
            QCOMPARE(inferShape(model.graph, {.shapes = {{"x", Shape{rows, 2}}}})->hasConflict(),
                     rows < 3 || rows > 16);
    }

    void pickledWeightsAreMissing() {
        const Model model = opened({.isPickled = true});
        VERIFY_CONTAINS(model.warnings.at(0), "torch 2.9");
        QCOMPARE(Revision(inferShape(model.graph)).fact(model.graph->findValue("y")).shapeText(),
                 Fact(DType::Float32, Shape{Dim::symbol("s7"), 2}).shapeText());
        VERIFY_REFUSED("pickle", outputOf(model, threeRows()));
    }

    void mistakesAreNamed() {
        VERIFY_REFUSED("schema has version 9", opened({.schema = 9}));
        VERIFY_REFUSED("does not fit in its 16 bytes", opened({.storage = Tensor::list<float>({1, 2, 3, 4})}));
        VERIFY_REFUSED("AOTInductor", loadModel(writeZip(m_folder / "aot.pt2", {{"net/archive_format", "pt2"}})));
        const std::string bytes(mapFile(writeZip(m_folder / "whole.pt2", LinearProgram().entries())).text());
        VERIFY_REFUSED("truncated", loadModel(m_folder.write("cut.pt2", bytes.substr(0, bytes.size() / 2))));
    }

    void itIsWrittenOnlyInOtherFormats() {
        const Model model = opened({});
        VERIFY_REFUSED(".graph.json", exportModel(model, m_folder / "copy.pt2"));
        QCOMPARE(outputOf(m_folder.reopened(model, "copy.graph.json"), threeRows()).reals(), (Reals{1, 2, 3, 4, 4, 6}));
    }
};

GRAPHSTEP_TEST(ExportedProgramTest)

}  // namespace graphstep::test

#include "exported_program_test.moc"
