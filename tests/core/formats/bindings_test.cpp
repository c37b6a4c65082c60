#include "core/formats/binding/binding.h"
#include "core/formats/binding/respell.h"
#include "core/formats/dialects.h"
#include "core/formats/model.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>

#include <random>

using namespace graphstep;

/// Makes nodes for every row from seeded values, so no node has a record of a file to fall back on.
class BindingsTest : public QObject {
    Q_OBJECT

    std::mt19937 m_random{7};

    static Node nodeFor(Graph& graph, const Binding& row, const Source& source, std::int64_t constant) {
        Node node{.name = "node" + std::to_string(graph.valueCount()),
                  .source = std::make_shared<const Source>(source)};
        for (const PortSpec& port : row.signature->inputs.specs())
            node.inputs.push_back(
                graph.addWeight(node.name + "_" + port.name, Weight::holding(Tensor::list(Ints{constant}))));
        return node;
    }

    /// A value that the field accepts, if any of the usual kinds will do.
    std::optional<AttributeValue> valueFor(const Binding& row, const Binding::Field& field, Source source) {
        const auto number = static_cast<std::int64_t>(m_random() % 2);
        std::vector<AttributeValue> values{number, Ints{number + 1, 2}, std::string(number == 0 ? "NCHW" : "NHWC"),
                                           number + 1, field.location.fallback};
        if (std::holds_alternative<double>(field.location.fallback)) values.insert(values.begin(), 0.25 + number);
        for (const AttributeValue& value : values) {
            source.set(field.location.name, value);
            const Node node{.source = std::make_shared<const Source>(source)};
            NodeReader reader(node, *row.signature, {});
            try {
                row.build(*row.preset, [&](void* family) { field.read(reader, family); });
                if (value.index() != 0) return value;
            } catch (const Error&) {
                continue;
            }
        }
        return std::nullopt;
    }

    /// Nothing if the values do not make a valid node of this very row.
    std::optional<Node> randomNode(Graph& graph, const Binding& row) {
        Source source{.dialect = graph.dialect,
                      .domain = row.domain,
                      .type = row.type,
                      .version = graph.version,
                      .attributes = row.fixedAttributes};
        for (const Binding::Field& field : row.fields)
            if (field.location.kind == Location::Kind::Attribute && !field.location.name.empty())
                if (const auto value = valueFor(row, field, source)) source.set(field.location.name, *value);
        Node node = nodeFor(graph, row, source, 1 + static_cast<std::int64_t>(m_random() % 3));
        node.meaning = meaningOf(graph, node);
        if (node.meaning.status != Meaning::Status::Whole || bindingOf(node, constantInputs(graph, node)) != &row)
            return std::nullopt;
        return node;
    }

    static Graph graphFor(std::string_view dialect, const Binding& row) {
        Graph graph;
        graph.dialect = dialect;
        graph.version = dialect == "onnx" ? std::max(1, row.since) : 0;
        return graph;
    }

private slots:
    void everyRowReadsBackWhatItWrote() {
        QStringList failed;
        int changed = 0;
        for (const std::string_view dialect : dialectNames()) {
            for (const auto& row : dialectNamed(dialect)->bindings()) {
                if (!row->writable ||
                    !std::ranges::all_of(row->fields, [](const auto& field) { return field.write != nullptr; }))
                    continue;
                Graph graph = graphFor(dialect, *row);
                for (int trial = 0; trial < 6; ++trial) {
                    const auto before = randomNode(graph, *row);
                    const auto wanted = randomNode(graph, *row);
                    if (!before || !wanted || before->meaning.op->equals(*wanted->meaning.op)) continue;
                    ++changed;
                    const auto written = respell(graph, *before, wanted->meaning.op);
                    if (!written || !written->node.meaning.op->equals(*wanted->meaning.op))
                        failed << QString::fromStdString(graph.dialect + "." + row->type);
                }
            }
        }
        failed.removeDuplicates();
        QVERIFY2(failed.empty(), qPrintable(failed.join(' ')));
        QVERIFY2(changed > 500, qPrintable(QString::number(changed)));
    }

    void everyRowSurvivesItsFileFormat() {
        const QTemporaryDir folder;
        QStringList failed;
        int written = 0;
        for (const std::string_view dialect : {"onnx", "mxnet", "nnvm"}) {
            for (const auto& row : dialectNamed(dialect)->bindings()) {
                auto graph = std::make_shared<Graph>(graphFor(dialect, *row));
                auto node = randomNode(*graph, *row);
                // Weights compare by identity, so a constant never equals its copy.
                if (!node || node->meaning.op->category() == Category::Constant) continue;
                // A composite takes attributes of any kind, which the file then stores in the right one.
                if (node->meaning.op->family() == "Composite") continue;
                graph->outputs =
                    node->outputs = {graph->addValue({.name = node->name, .stored = Fact::of(DType::Float32, {1})})};
                const OperatorPtr op = node->meaning.op;
                graph->addNode(*node);
                const std::filesystem::path path =
                    folder.filePath(dialect == "onnx" ? "row.onnx" : "row-symbol.json").toStdString();
                const ExportReport report =
                    exportModel({.graph = graph, .opsets = {{row->domain, graph->version}}}, path);
                const GraphPtr reread = loadModel(path).graph;
                const OperatorPtr after = reread->node(reread->findNode(node->name)).meaning.op;
                if (!after || !after->equals(*op)) failed << QString::fromStdString(graph->dialect + "." + row->type);
                for (const auto& file : report.files) std::filesystem::remove(file);
                ++written;
            }
        }
        QVERIFY2(failed.empty(), qPrintable(failed.join(' ')));
        QVERIFY2(written > 300, qPrintable(QString::number(written)));
    }
};

GRAPHSTEP_TEST(BindingsTest)
#include "bindings_test.moc"
