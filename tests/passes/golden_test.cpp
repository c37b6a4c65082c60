#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"
#include "passes/jobs/verify.h"
#include "passes/rewritten_model.h"
#include "passes/simplify.h"
#include "tests/passes/golden_cases.h"
#include "tests/passes/translated_model.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

#include <fstream>
#include <set>

namespace graphstep::test {
namespace {

Model loadGolden(const GoldenCase& golden, const ModelFolder& folder) {
    for (const auto& [name, bytes] : golden.files) {
        create_directories((folder / name).parent_path());
        std::ofstream(folder / name, std::ios::binary) << bytes;
    }
    return loadModel(folder / golden.files.front().first);
}

/// Subgraphs and functions included.
void visitGoldenNodes(const Graph& graph, const std::function<void(const Graph&, const Node&)>& visit) {
    for (const NodeId id : graph.nodes()) {
        visit(graph, graph.node(id));
        for (const auto& region : graph.node(id).source->regions()) visitGoldenNodes(*region.second.graph, visit);
    }
}

ValueId answeredValue(const Graph& graph, const NamedTensor& answer) {
    const ValueId value = graph.findValue(answer.name);
    if (!value) throw Error("there is no tensor '{}'", answer.name);
    return value;
}

std::string goldenTypeText(const Tensor& tensor) {
    return fmt::format("{} {}", nameOf(tensor.dtype()), extentsText(tensor.extents()));
}

/// With `symbolic`, each input size above 1 is a symbol, and what is inferred must hold at the real sizes.
Revision requireGoldenShapes(const GoldenCase& golden, const GraphPtr& graph, bool symbolic) {
    InferOptions options;
    std::map<std::string, Dim> sizes;
    for (const NamedTensor& input : golden.inputs) {
        Shape& shape = options.shapes[input.name];
        for (const std::int64_t extent : input.tensor.extents()) {
            const std::string symbol = fmt::format("size{}", sizes.size());
            sizes[symbol] = extent;
            shape.push_back(symbolic && extent > 1 ? Dim::symbol(symbol) : Dim(extent));
        }
    }
    const auto sizeOf = [&](const std::string& symbol) {
        return sizes.contains(symbol) ? std::optional(sizes.at(symbol)) : std::nullopt;
    };
    const char* stage = symbolic ? "InferShape on symbolic sizes" : "InferShape";
    const Revision inferred(inferShape(graph, options));
    for (const Problem& problem : inferred.history().problems())
        if (problem.kind != Problem::Kind::Warning) throw Error("{}: {}", stage, problem.message);
    for (const Assumption& rule : inferred.history().assumptions()) {
        const auto excess = (rule.left - rule.right).substituted(sizeOf).constant();
        if (excess && (rule.relation == Assumption::Relation::Equal ? *excess != 0 : *excess > 0))
            throw Error("{} requires {}, which the inputs break", stage, rule.text());
    }

    const bool mayBeOpen = symbolic || golden.dynamic;
    for (const NamedTensor& answer : golden.answers) {
        const Fact& fact = inferred.fact(answeredValue(*graph, answer));
        bool agrees =
            fact.dtype == answer.tensor.dtype() && (fact.shape ? fact.rank() == answer.tensor.rank() : mayBeOpen);
        for (int axis = 0; agrees && axis < fact.rank().value_or(0); ++axis) {
            const auto size = (*fact.shape)[axis].substituted(sizeOf).constant();
            agrees = size ? *size == answer.tensor.extents()[axis] : mayBeOpen;
        }
        if (!agrees)
            throw Error("{}: '{}' is {} {}, not {}", stage, answer.name, nameOf(fact.dtype), fact.shapeText(),
                        goldenTypeText(answer.tensor));
    }
    return inferred;
}

void requireGoldenRun(const GoldenCase& golden, const GraphPtr& graph) {
    Executor executor(graph, golden.inputs);
    for (const NamedTensor& answer : golden.answers) {
        const Tensor got = executor.tensor(answeredValue(*graph, answer));
        if (goldenTypeText(got) != goldenTypeText(answer.tensor))
            throw Error("the run: '{}' is {}, not {}", answer.name, goldenTypeText(got), goldenTypeText(answer.tensor));
        if (golden.check != GoldenCase::Check::Values) continue;
        if (const std::string mismatch = elementMismatch(got, answer.tensor, golden.offBy); !mismatch.empty())
            throw Error("the run: in '{}', {}", answer.name, mismatch);
    }
}

void requireGoldenRefusal(const GoldenCase& golden, const GraphPtr& graph) {
    Executor executor(graph, golden.inputs);
    const ValueId value = answeredValue(*graph, golden.answers.front());
    try {
        executor.tensor(value);
    } catch (const Error&) {
        return;
    }
    throw Error("the run succeeds, but must fail");
}

void requireGoldenStored(const GoldenCase& golden, const Graph& graph) {
    for (const NamedTensor& answer : golden.answers) {
        const Fact& stored = graph.value(answeredValue(graph, answer)).stored;
        if (stored.dtype != answer.tensor.dtype() || stored.extents() != answer.tensor.extents())
            throw Error("'{}' is stored as {} {}, not {}", answer.name, nameOf(stored.dtype), stored.shapeText(),
                        goldenTypeText(answer.tensor));
    }
}

void requireGolden(const GoldenCase& golden, const GraphPtr& graph) {
    visitGoldenNodes(*graph, [](const Graph&, const Node& node) {
        if (node.meaning.status != Meaning::Status::Whole) throw Error("{}: {}", node.label(), node.meaning.problem);
    });
    if (golden.check == GoldenCase::Check::Refusal) return requireGoldenRefusal(golden, graph);
    if (golden.check == GoldenCase::Check::Stored) return requireGoldenStored(golden, *graph);
    requireGoldenShapes(golden, graph, false);
    if (golden.check != GoldenCase::Check::Inference) requireGoldenRun(golden, graph);
}

/// The inputs and outputs keep their layouts, so the answers hold whichever layout the operator runs in.
void requireGoldenInLayout(const GoldenCase& golden, const GraphPtr& graph, const char* layout) {
    const Revision corrected(correctLayout(requireGoldenShapes(golden, graph, false), {.to = Layout(layout)}));
    if (golden.check != GoldenCase::Check::Inference) requireGoldenRun(golden, corrected.graph());
}

bool holdsExtremes(const std::vector<NamedTensor>& tensors) {
    return std::ranges::any_of(tensors, [](const NamedTensor& named) {
        return isFloat(named.tensor.dtype()) &&
               !std::ranges::all_of(named.tensor.reals(), [](double element) { return std::abs(element) < 1e38; });
    });
}

/// A case that the target cannot spell passes.
void requireGoldenTranslated(const GoldenCase& golden, const Revision& inferred, const OperatorSet& target,
                             const ModelFolder& folder) {
    std::vector<ValueId> results;
    for (const NamedTensor& answer : golden.answers)
        results.push_back(answeredValue(*inferred.history().base(), answer));
    std::optional<TranslatedModel> translated;
    try {
        translated.emplace(inferred, results, target);
    } catch (const Error&) {
        return;
    }
    if (translated->graph->nodeCount() == 0) return;
    const bool isCorner =
        holdsExtremes(golden.inputs) || holdsExtremes(golden.answers) || golden.name.ends_with("bit for bit");
    const auto concernsRounding = [](const std::string& clause) { return clause.find("rounding") != clause.npos; };
    if (std::ranges::any_of(translated->differences, concernsRounding) ||
        (!translated->differences.empty() && isCorner))
        return;
    const std::vector<Tensor> got = translated->run(folder, golden.inputs);
    for (std::size_t index = 0; index < got.size(); ++index) {
        const Tensor& answer = golden.answers[index].tensor;
        if (goldenTypeText(got[index]) != goldenTypeText(answer))
            throw Error("{} gives {}, not {}", translated->types(), goldenTypeText(got[index]), goldenTypeText(answer));
        if (const std::string mismatch = elementMismatch(got[index], answer, golden.offBy); !mismatch.empty())
            throw Error("in the result of {}, {}", translated->types(), mismatch);
    }
}

}  // namespace

/// Holds every operator to a real runtime's answers, through model files only. See docs/extending.md.
class GoldenTest : public QObject {
    Q_OBJECT

    std::vector<GoldenCase> m_cases;

private slots:
    void initTestCase() {
        const std::filesystem::path folder = GRAPHSTEP_GOLDEN;
        std::set<std::string> lists;
        for (const auto& entry : std::filesystem::directory_iterator(folder / "cases"))
            if (entry.path().extension() == ".py") lists.insert(entry.path().stem());
        for (const std::string& list : lists)
            std::ranges::move(readGoldenCases(folder / "data" / (list + ".golden")), std::back_inserter(m_cases));
    }

    void matches_data() {
        QTest::addColumn<int>("index");
        for (int index = 0; index < std::ssize(m_cases); ++index) QTest::newRow(m_cases[index].name.c_str()) << index;
    }

    void matches() {
        QFETCH(int, index);
        const GoldenCase& golden = m_cases[index];
        const ModelFolder folder;
        std::string stage;
        try {
            const Model model = loadGolden(golden, folder);
            requireGolden(golden, model.graph);
            stage = "as .graph.json: ";
            requireGolden(golden, folder.reopened(model, "copy.graph.json").graph);
            if (golden.check == GoldenCase::Check::Refusal || golden.check == GoldenCase::Check::Stored) return;
            stage = "";
            requireGoldenShapes(golden, model.graph, true);
            for (const char* layout : {"NHWC", "NCHW"}) {
                stage = fmt::format("after CorrectLayout to {}: ", layout);
                requireGoldenInLayout(golden, model.graph, layout);
            }
        } catch (const Error& error) {
            QFAIL(fmt::format("{}{} (answers from {})", stage, error.what(), golden.oracle).c_str());
        }
    }

    void matchesAfterSimplify_data() { matches_data(); }

    /// The cases hold each operator's corners, where a rule could take it for a no-op.
    void matchesAfterSimplify() {
        QFETCH(int, index);
        const GoldenCase& golden = m_cases[index];
        if (golden.check != GoldenCase::Check::Values) return;
        const ModelFolder folder;
        try {
            const Model model = loadGolden(golden, folder);
            const Revision end(simplify(requireGoldenShapes(golden, model.graph, false), {.enabled = true}));
            if (end.step() != StepId(0))
                requireGoldenRun(golden, folder
                                             .reopened(rewrittenModel(model, end),
                                                       model.isWholeFile ? "simplified-" + golden.files[0].first
                                                                         : "simplified.graph.json")
                                             .graph);
        } catch (const Error& error) {
            QFAIL(error.what());
        }
    }

    void convertsOrIsRefused_data() { matches_data(); }

    /// Calls, branches and loops, which the test of single nodes below leaves out.
    void convertsOrIsRefused() {
        QFETCH(int, index);
        const GoldenCase& golden = m_cases[index];
        const ModelFolder folder;
        const auto model = std::make_shared<const Model>(loadGolden(golden, folder));
        if (golden.check != GoldenCase::Check::Values || subgraphSites(*model->graph).empty()) return;
        PassOptions options{.convert = {.enabled = true}};
        for (const auto& [name, tensor] : golden.inputs)
            options.infer.shapes[name] = Shape(tensor.extents().begin(), tensor.extents().end());
        const Analysis analysis = analyze(model, options);
        if (!refusalsOf(analysis.end()).empty()) return;
        const PassVerification found = verifyAnalysis(analysis, golden.inputs);
        QVERIFY2(found.outcome != Verification::Outcome::Mismatch, found.message.c_str());
    }

    void matchesInOtherDialects_data() { matches_data(); }

    /// Holds canonical forms and lowerings to the answers. TranslationTest says what must not be refused.
    void matchesInOtherDialects() {
        QFETCH(int, index);
        const GoldenCase& golden = m_cases[index];
        if (golden.check != GoldenCase::Check::Values) return;
        const ModelFolder folder;
        const Model model = loadGolden(golden, folder);
        const Revision inferred = requireGoldenShapes(golden, model.graph, false);
        Strings problems;
        for (const OperatorSet& target : everyOperatorSet()) {
            try {
                if (target.dialect != model.graph->dialect) requireGoldenTranslated(golden, inferred, target, folder);
            } catch (const Error& error) {
                problems.push_back(fmt::format("in {}: {}", target.dialect, error.what()));
            }
        }
        QVERIFY2(problems.empty(), fmt::format("{}", fmt::join(problems, "; ")).c_str());
    }

    /// Each dialect has its own cases for each family that it binds.
    void everyFamilyHasACase() {
        const auto familyOf = [](std::string_view dialect, const Binding& row) {
            return fmt::format("{} in {}", row.preset->family(), dialect);
        };
        std::set<std::string> missing;
        for (const std::string_view dialect : dialectNames())
            for (const auto& row : dialectNamed(dialect)->bindings()) missing.insert(familyOf(dialect, *row));
        QVERIFY(!missing.empty());
        const ModelFolder folder;
        for (const GoldenCase& golden : m_cases) {
            visitGoldenNodes(*loadGolden(golden, folder).graph, [&](const Graph& graph, const Node& node) {
                if (const Binding* row = bindingOf(node, constantInputs(graph, node)))
                    missing.erase(familyOf(node.source->dialect, *row));
            });
            for (const auto& file : golden.files) std::filesystem::remove(folder / file.first);
        }
        QVERIFY2(missing.empty(), fmt::format("no golden case for {}", fmt::join(missing, ", ")).c_str());
    }

    void comparisonNoticesSmallDifferences() {
        const auto differs = [](const std::vector<float>& got, const std::vector<float>& answer) {
            return !elementMismatch(Tensor::list(got), Tensor::list(answer), 0).empty();
        };
        QVERIFY(!differs({1.000001F, NAN, INFINITY}, {1, NAN, INFINITY}));
        QVERIFY(differs({1.0001F, 1, -1e9F}, {1, 1, -1e9F}));
        QVERIFY(differs({NAN}, {1}) && differs({1}, {NAN}) && differs({1}, {INFINITY}));
        const std::int64_t large = std::int64_t{1} << 60;
        QVERIFY(!elementMismatch(Tensor::scalar(large + 1), Tensor::scalar(large), 0).empty());
    }
};

GRAPHSTEP_TEST(GoldenTest)

}  // namespace graphstep::test

#include "golden_test.moc"
