#include "app/commands/common.h"

#include "app/commands/terminal_progress.h"
#include "core/edit/edit.h"
#include "passes/analysis/model_notation.h"
#include "passes/compare/running.h"
#include "passes/jobs/verify.h"

namespace graphstep {
namespace {

std::string culpritOf(const Revision& revision, const Problem& problem) {
    if (problem.node) return revision.link(problem.node).text;
    return problem.value ? revision.value(problem.value).name : std::string();
}

void reportProblem(const Invocation& call, Report& report, const Revision& pass, const std::string& prefix,
                   const Problem& problem) {
    constexpr std::size_t mostLinksOfASide = 8;
    const std::string culprit = prefix + culpritOf(pass, problem);
    const std::vector<Derivation> sides = explainSides(pass, problem.node, problem.sides);
    if (!call.json) {
        report.line("  {}{}{}", culprit, culprit.empty() ? "" : ": ", problem.message);
        for (const Derivation& side : sides) printLinks(report, side, 6, mostLinksOfASide);
        return;
    }
    JsonWriter& json = report.json.beginObject().key("node");
    (culprit.empty() ? json.null() : json.value(culprit)).field("message", problem.message);
    if (!sides.empty()) {
        json.key("sides").beginArray();
        for (const Derivation& side : sides) {
            writeLinks(json.beginArray(), side);
            json.end();
        }
        json.end();
    }
    json.end();
}

struct ProblemSection {
    Problem::Kind kind;
    const char* key;
    const char* title;
};

constexpr ProblemSection problemSections[] = {
    {Problem::Kind::Warning, "warnings", "Warnings"},
    {Problem::Kind::UnknownOperator, "unknown_nodes", "Nodes with no rule"},
    {Problem::Kind::Conflict, "conflicts", "Conflicts"},
};

}  // namespace

Progress Invocation::begin(const char* activity) const {
    return progress ? progress->begin(activity) : Progress();
}

Model loadModelFor(const Invocation& call) {
    return withFixedInputs(loadModel(call.setup.model, call.setup.load, call.begin("Reading the model")),
                           call.setup.fixedInputs);
}

Analysis analyzeFor(const Invocation& call, PassId last) {
    // The process ends with the command, so the last model is never freed: for a large one that is a sixth of the time.
    static auto& keptUntilExit = *new Analysis;
    auto model = std::make_shared<const Model>(loadModelFor(call));
    return keptUntilExit = analyze(std::move(model), call.setup.passOptions(), last, call.begin("Running the passes"));
}

void useNotation(const Invocation& call, Report& report, const Analysis& analysis) {
    if (!call.json) report.notation = notationOf(analysis.inferred());
}

void reportSeededInputs(const Invocation& call, Report& report, const CompletedInputs& inputs) {
    if (call.json) report.json.field("seeded_inputs", inputs.seeded);
    Strings drawn;
    for (const NamedTensor& input : std::span(inputs.tensors).last(inputs.seeded.size()))
        drawn.push_back(fmt::format("{} ({})", input.name, extentsText(input.tensor.extents())));
    if (!drawn.empty()) report.heading(fmt::format("Random, from a fixed seed: {}", fmt::join(drawn, ", ")));
    if (!inputs.note.empty()) report.line("  {}", inputs.note);
    if (call.json && !inputs.note.empty()) report.json.field("seeded_note", inputs.note);
}

bool reportVerification(const Invocation& call, Report& report, const Analysis& analysis) {
    const GraphPtr original = graphTakingInferredInputs(analysis.inferred());
    CompletedInputs inputs{readInputs(call.setup.inputs, *original)};
    // After Simplify the inputs are drawn at several sizes, which the verdict names.
    if (!analysis.options.simplify.enabled) {
        inputs = completeInputs(original, std::move(inputs.tensors));
        reportSeededInputs(call, report, inputs);
    }
    const PassVerification result = verifyOrSayWhy(analysis, inputs.tensors, call.tolerance, call.begin("Verifying"));
    const bool mismatch = result.outcome == Verification::Outcome::Mismatch;
    report.heading(mismatch ? "Mismatch: " + result.message : result.message);
    if (!result.rewrite.empty()) report.line("To leave that rewrite out, add: --skip '{}'", result.rewrite);
    if (!call.json) return mismatch;
    const char* outcome = mismatch                                         ? "mismatch"
                          : result.outcome == Verification::Outcome::Equal ? "equal"
                                                                           : "unverified";
    report.json.key("verification").beginObject().field("outcome", outcome).field("message", result.message);
    report.json.field("compared", result.compared);
    if (result.pass) report.json.field("pass", passAt(result.pass).id).field("step", result.step.index());
    if (!result.rewrite.empty()) report.json.field("rewrite", result.rewrite);
    if (!result.sizes.empty()) {
        report.json.key("sizes").beginArray();
        for (const SymbolSizes& sizes : result.sizes) {
            report.json.beginObject();
            for (const auto& [symbol, size] : sizes) report.json.field(symbol, size);
            report.json.end();
        }
        report.json.end();
    }
    report.json.end();
    return mismatch;
}

bool mismatchStopsWriting(const Invocation& call, Report& report, const Analysis& analysis) {
    if (!call.verify) {
        if (call.json) report.json.key("verification").null();
        return false;
    }
    const bool mismatch = reportVerification(call, report, analysis);
    if (mismatch && !call.output.empty()) report.line("Nothing was written. --no-verify writes the model as it is.");
    return mismatch;
}

std::string DistinctKeys::operator()(const std::string& name) {
    const int count = ++m_counts[name];
    return count == 1 ? name : fmt::format("{}#{}", name, count);
}

void writeDim(JsonWriter& json, const Dim& dim) {
    if (const auto number = dim.constant())
        json.value(*number);
    else if (dim.known())
        json.value(dim.text());
    else
        json.null();
}

void writeFact(JsonWriter& json, const Fact& fact) {
    json.key("dtype");
    (fact.dtype == DType::Unknown ? json.null() : json.value(nameOf(fact.dtype))).key("shape");
    if (fact.shape) {
        json.beginArray();
        for (const Dim& dim : *fact.shape) writeDim(json, dim);
        json.end();
    } else {
        json.null();
    }
    if (!fact.sequence) return;
    writeDim(json.key("sequence").beginObject().key("length"), fact.sequence->length);
    writeFact(json, fact.sequence->common);
    json.end();
}

void writeTransposes(JsonWriter& json, std::string_view key, const TransposeTotals& totals) {
    json.key(key).beginObject().field("count", totals.count);
    writeDim(json.key("elements"), totals.elements);
    writeDim(json.key("bytes"), totals.bytes);
    json.end();
}

void writeNode(JsonWriter& json, const Revision& revision, NodeId node, const std::string& prefix) {
    if (node)
        json.value(prefix + revision.link(node).text);
    else
        json.null();
}

void writeLinks(JsonWriter& json, const Derivation& derivation, std::optional<int> axis) {
    for (const DerivationLink& link : derivation.links) {
        json.beginObject();
        if (axis) json.field("axis", *axis);
        link.node ? json.field("node", link.nodeName) : json.key("node").null();
        json.field("depth", link.depth).field("text", link.text()).field("reason", link.reason).end();
    }
}

void printLinks(Report& report, const Derivation& derivation, int indent, std::size_t most, const ExampleSizes& sizes) {
    constexpr int deepestIndent = 20;
    const std::size_t count = derivation.links.size();
    for (std::size_t index = 0; index < count; ++index) {
        const DerivationLink& link = derivation.links[index];
        const std::string margin(indent + 2 * std::min(link.depth, deepestIndent), ' ');
        const std::string example = link.example(sizes);
        if (count <= most || index + 2 < most || index + 1 == count)
            report.line("{}{}{}{}", margin, link.text(), example.empty() ? "" : "  [" + example + "]",
                        link.reason.empty() || most < SIZE_MAX ? "" : "  (" + link.reason + ")");
        else if (index + 2 == most)
            report.line("{}… {} more", margin, count - most + 1);
    }
}

ExitStatus reportProblems(const Invocation& call, Report& report, const Analysis& analysis) {
    bool found = false;
    for (const ProblemSection& section : problemSections) {
        bool titled = call.json;
        const auto add = [&](const Revision& pass, const std::string& prefix, const Problem& problem) {
            if (problem.kind != section.kind) return;
            if (!std::exchange(titled, true)) report.heading(section.title);
            found = found || problem.kind == Problem::Kind::Conflict;
            reportProblem(call, report, pass, prefix, problem);
        };
        if (call.json) report.json.key(section.key).beginArray();
        for (const std::string& warning : analysis.model->warnings)
            add({}, {}, {.kind = Problem::Kind::Warning, .message = warning});
        // InferShape reports what it finds in a subgraph at the subgraph's node.
        for (const Problem& problem : analysis.inferred().history().problems()) add(analysis.inferred(), {}, problem);
        for (const HistoryPtr& history : std::span(analysis.histories).subspan(1))
            forEachGraph(Revision(history), [&](const Revision& graph, const SubgraphPath&, const std::string& prefix) {
                for (const Problem& problem : graph.history().problems()) add(graph, prefix, problem);
            });
        if (call.json) report.json.end();
    }
    return found ? ExitStatus::Finding : ExitStatus::Done;
}

void reportExport(const Invocation& call, Report& report, const ExportReport& written) {
    const std::vector<std::string> files(written.files.begin(), written.files.end());
    if (call.json) {
        report.json.field("files", files).field("notes", written.notes);
        return;
    }
    report.heading(fmt::format("Wrote {}", fmt::join(files, ", ")));
    for (const std::string& note : written.notes) report.line("  {}", note);
}

}  // namespace graphstep
