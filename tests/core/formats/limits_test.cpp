#include "core/base/limits.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/memory_claim.h"
#include "tests/support/model_folder.h"
#include "tests/support/onnx_messages.h"
#include "tests/support/suite.h"

#include "core/base/memory.h"
#include <fmt/format.h>

using namespace graphstep;
using namespace graphstep::test;

namespace {

std::string repeatedText(std::string_view text, std::size_t times) {
    std::string all;
    for (std::size_t time = 0; time < times; ++time) all += text;
    return all;
}

/// `pattern` with {0} as each number below `count` and {1} as the next, joined by commas.
std::string numberedItems(std::string_view pattern, int count) {
    Strings items;
    for (int number = 0; number < count; ++number)
        items.push_back(fmt::format(fmt::runtime(pattern), number, number + 1));
    return fmt::format("{}", fmt::join(items, ", "));
}

/// f0 calls f1 `calls` times, and so on. The last one is a Relu.
Messages functionChain(int length, int calls) {
    Messages functions;
    for (int level = 0; level + 1 < length; ++level)
        functions.push_back(functionProto(fmt::format("f{}", level),
                                          Messages(calls, callProto(fmt::format("f{}", level + 1), "a", "b"))));
    functions.push_back(functionProto(fmt::format("f{}", length - 1), {nodeProto("Relu", {"a"}, {"b"})}));
    return functions;
}

Message sparseAttribute(std::string_view name, std::int64_t size) {
    const Message none = inlineTensor(Tensor::list(Ints()));
    return Message()
        .bytes(attribute_field::Name, name)
        .message(attribute_field::SparseTensor, Message()
                                                    .message(sparse_field::Values, none)
                                                    .message(sparse_field::Indices, none)
                                                    .integer(sparse_field::Dims, size));
}

}  // namespace

class LimitsTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;

    Model open(std::string_view bytes) { return loadModel(m_folder.write("model", bytes)); }
    Model openOnnx(const Messages& nodes, const Messages& functions = {}) {
        const Message graph = graphProto(nodes, {infoProto("x", {})}, {infoProto("y", {})});
        return open(withAll(modelProto(graph), model_field::Function, functions).text());
    }

private slots:
    void countsPartsBeforeReadingThem() {
        const auto withEmpty = [](std::uint32_t number, std::size_t count) {
            return repeatedText(Message().bytes(number, "").text(), count);
        };
        const auto modelOf = [](const std::string& graph) {
            return Message().integer(model_field::IrVersion, 8).bytes(model_field::Graph, graph).text();
        };
        const auto graphOf = [](const std::string& node) { return Message().bytes(graph_field::Node, node).text(); };
        VERIFY_REFUSED("1000001 nodes; the limit is 1000000",
                       open(modelOf(withEmpty(graph_field::Node, maxNodes + 1))));
        VERIFY_REFUSED("inputs; the limit is 65536",
                       open(modelOf(graphOf(withEmpty(node_field::Input, maxPorts + 1)))));
        VERIFY_REFUSED("attributes; the limit is 4096",
                       open(modelOf(graphOf(withEmpty(node_field::Attribute, maxAttributes + 1)))));
        VERIFY_REFUSED("the limit is 32", open(modelProto(graphProto({}, {infoProto("x", Shape(33, 1))}, {})).text()));
    }

    void scansJsonBeforeParsingIt() {
        for (const std::string start : {R"({"graphstep": 1, "nodes": [)", R"({"arg_nodes": [], "nodes": [)"}) {
            VERIFY_REFUSED("nested too deep; the limit is 400", open(start + std::string(maxJsonNesting, '[')));
            VERIFY_REFUSED("too many nodes", open(start + repeatedText("{},", maxNodes + 1)));
        }
        VERIFY_REFUSED("too many values", requireJsonWithinLimits(std::string(maxJsonValues + 1, ',')));
        VERIFY_REFUSED("line 2, column 9: an object has too many keys",
                       requireJsonWithinLimits("{\"a:\\\":\": 1,\n\"b\": 2, :", 2));
    }

    void countsUnnamedOutputsOfAllNodes() {
        VERIFY_REFUSED(
            "unnamed outputs in all",
            m_folder.describe(fmt::format(R"("outputs": [], "nodes": [{{"op": "U", "outputs": 65536, "name": "{}"}}])",
                                          std::string(100000, 'n'))));
        VERIFY_REFUSED("from 0 to 65536 outputs",
                       m_folder.describe(R"("nodes": [{"name": "a", "op": "U", "outputs": 65537}], "outputs": [])"));
        VERIFY_REFUSED("unnamed outputs in all; the limit is 500000",
                       open(fmt::format(R"({{"arg_nodes": [], "heads": [], "nodes": [{}], "node_row_ptr": [0, {}]}})",
                                        numberedItems(R"({{"op": "U", "name": "n{0}", "inputs": []}})", 51),
                                        numberedItems("{1}0000", 51))));
    }

    void refusesRunawayOnnxFunctions() {
        const Messages call{callProto("f0", "x", "y")};
        VERIFY_REFUSED("calls itself", openOnnx(call, {functionProto("f0", {callProto("f0", "a", "b")})}));
        VERIFY_REFUSED("expand to more than 500000 nodes", openOnnx(call, functionChain(40, 2)));

        Messages distinctCalls;
        for (std::int64_t index = 0; index < 300; ++index)
            distinctCalls.push_back(callProto("f0", "x", "y", {plainAttribute("k", index, AttributeKind::Int)}));
        const Message longNode = nodeProto("Relu", {"a"}, {"b"}).bytes(77, std::string(1 << 20, ' '));
        VERIFY_REFUSED("expand to more than 260 MiB", openOnnx(distinctCalls, {functionProto("f0", {longNode})}));
    }

    /// Called from the innermost outward, each function is met at depth 1 and shared from then on.
    void countsNestingThroughSharedBodies() {
        const auto onnxNested = [&](int depth) {
            Messages calls;
            for (int level = depth - 1; level >= 0; --level)
                calls.push_back(callProto(fmt::format("f{}", level), "x", "y"));
            return openOnnx(calls, functionChain(depth, 1));
        };
        QCOMPARE(outputOf(onnxNested(maxNesting), {{"x", Tensor::scalar(2.F)}}).reals(), Reals{2});
        VERIFY_REFUSED("nested more than 64 deep", onnxNested(maxNesting + 1));

        const auto describedNested = [&](int depth) {
            return m_folder.describe(fmt::format(
                R"("functions": {{"f0": {{"nodes": [], "outputs": []}}, {}}}, "nodes": [{}], "outputs": [])",
                numberedItems(R"("f{1}": {{"nodes": [{{"name": "a", "op": "F", "function": "f{0}"}}], "outputs": []}})",
                              depth - 1),
                numberedItems(R"({{"name": "n{0}", "op": "F", "function": "f{0}"}})", depth)));
        };
        QCOMPARE(describedNested(maxNesting).graph->nodeCount(), maxNesting);
        VERIFY_REFUSED("nested more than 64 deep", describedNested(maxNesting + 1));

        const std::string opening =
            R"({"arg_nodes": [], "heads": [], "nodes": [{"op": "U", "name": "u", "inputs": [], "subgraphs": [)";
        VERIFY_REFUSED("nested more than 64 deep",
                       open(repeatedText(opening, maxNesting + 2) + repeatedText("]}]}", maxNesting + 2)));
    }

    void refusesRunawayBlocksWithoutBuildingThem() {
        const auto doubling = [&](int levels, std::string_view block, std::string_view last) {
            return m_folder.describe(fmt::format(R"("nodes": [], "outputs": [], "blocks": {{{}, "b{}": {}}})",
                                                 numberedItems(block, levels), levels, last));
        };
        const char* direct =
            R"("b{0}": {{"nodes": [{{"name": "l", "block": "b{1}"}}, {{"name": "r", "block": "b{1}"}}]}})";
        const char* inBranches = R"("b{0}": {{"nodes": [{{"name": "i", "op": "If", "attrs": {{
            "then_branch": {{"graph": {{"nodes": [{{"name": "l", "block": "b{1}"}}], "outputs": []}}}},
            "else_branch": {{"graph": {{"nodes": [{{"name": "r", "block": "b{1}"}}], "outputs": []}}}}}}}}]}})";
        for (const char* block : {direct, inBranches})
            VERIFY_REFUSED("expand to more than 500000 nodes", doubling(30, block, R"({"nodes": []})"));
        VERIFY_REFUSED(
            "expand to more than 256 MiB",
            doubling(15, direct,
                     fmt::format(R"({{"nodes": [{{"name": "{}", "op": "U"}}]}})", std::string(10'000, 'n'))));
    }

    void refusesWhatWouldUnpackToGigabytes() {
        const Model constant =
            openOnnx({nodeProto("Constant", {}, {"y"}, {sparseAttribute("sparse_value", 1LL << 31)})});
        VERIFY_REFUSED("the limit is 4 GiB more than its own size", outputOf(constant, {}));
        const Model transpose = openOnnx({nodeProto("Transpose", {"x"}, {"y"}, {sparseAttribute("perm", 1 << 28)})});
        VERIFY_CONTAINS(transpose.graph->node(NodeId(0)).meaning.problem, "the limit for a parameter is 4194304");

        // Each entry alone is within the limit.
        writeTensors(m_folder / "two.npz",
                     std::vector<NamedTensor>{{"a", Tensor::scalar(1)}, {"b", Tensor::scalar(2)}});
        std::string archive(mapFile(m_folder / "two.npz").text());
        constexpr std::size_t highByteOfSize = 27;
        for (auto entry = archive.find("PK\1\2"); entry != archive.npos; entry = archive.find("PK\1\2", entry + 1))
            archive[entry + highByteOfSize] = '\xC0';
        VERIFY_REFUSED("it would unpack to 6.0 GiB", readTensors(m_folder.write("two.npz", archive)));
    }

    void limitsExpressions() {
        VERIFY_REFUSED("the limit is 200", Dim::parse(std::string(100'000, '(')));
        std::string product = "1";
        for (int factor = 0; factor < 40; ++factor) product += fmt::format(" * (a{0} + b{0})", factor);
        VERIFY_REFUSED("too large", Dim::parse(product));
        VERIFY_REFUSED("too large", Dim::parse("4611686018427387904 * 4"));
        VERIFY_REFUSED("too many elements", elementCount(Extents{1LL << 32, 0, 1LL << 32}));
    }

    void limitsAllTensorsTogether() {
        const Extents half{usableMemory() / 2};
        std::optional<MemoryClaim> first(std::in_place, DType::UInt8, half);
        VERIFY_REFUSED("the limit for all tensors together", Tensor::allocate(DType::UInt8, half));
        first.reset();
        QVERIFY_THROWS_NO_EXCEPTION(MemoryClaim(DType::UInt8, half));
    }

    void limitsTheIterationsOfALoop() {
        const Model scan =
            m_folder.describe(R"("inputs": {"x": {"dtype": "float32", "shape": [1000001, 0]}}, "outputs": ["y"],
            "nodes": [{"name": "y", "op": "Scan", "inputs": ["x"], "attrs": {"num_scan_inputs": 1,
                       "body": {"graph": {"inputs": {"a": {}}, "nodes": [], "outputs": ["a"]}}}}])");
        VERIFY_REFUSED("iterations; the limit is 1000000",
                       outputOf(scan, {{"x", Tensor::zeros(DType::Float32, {1'000'001, 0})}}));
    }
};

GRAPHSTEP_TEST(LimitsTest)
#include "limits_test.moc"
