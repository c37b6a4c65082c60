#include "app/commands/common.h"

namespace graphstep {
namespace {

std::string culpritOf(const Revision& revision, const Problem& problem) {
    if (problem.node) return revision.link(problem.node).text;
    return problem.value ? revision.value(problem.value).name : std::string();
}

Report::Table problemRows(const std::vector<Revision>& passes, Problem::Kind kind) {
    Report::Table rows;
    for (const Revision& pass : passes)
        for (const Problem& problem : pass.history().problems())
            if (problem.kind == kind) rows.push_back({culpritOf(pass, problem), problem.message});
    return rows;
}

void writeProblemRows(JsonWriter& json, std::string_view key, const Report::Table& rows) {
    json.key(key).beginArray();
    for (const auto& row : rows) {
        json.beginObject().key("node");
        (row[0].empty() ? json.null() : json.value(row[0])).field("message", row[1]).end();
    }
    json.end();
}

}  // namespace

InferredModel::InferredModel(const WindowOptions& setup)
    : model(loadModel(setup.model, setup.load)), inferred(inferShape(model.graph, setup.infer)) {}

Revision correctLayoutOf(const InferredModel& opened, LayoutOptions options) {
    options.rules = opened.model.rules;
    return Revision(correctLayout(opened.inferred, options));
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

void writeNode(JsonWriter& json, const Revision& revision, NodeId node) {
    if (node)
        json.value(revision.link(node).text);
    else
        json.null();
}

ExitStatus reportProblems(const Invocation& call, Report& report, const Model& model,
                          const std::vector<Revision>& passes) {
    const Report::Table conflicts = problemRows(passes, Problem::Kind::Conflict);
    const Report::Table unknown = problemRows(passes, Problem::Kind::UnknownOperator);
    Report::Table warnings = problemRows(passes, Problem::Kind::Warning);
    for (const std::string& warning : model.warnings) warnings.push_back({"", warning});
    if (call.json) {
        writeProblemRows(report.json, "conflicts", conflicts);
        writeProblemRows(report.json, "unknown_nodes", unknown);
        writeProblemRows(report.json, "warnings", warnings);
    } else {
        report.section("Warnings", warnings);
        report.section("Nodes with no rule", unknown);
        report.section("Conflicts", conflicts);
    }
    return conflicts.empty() ? ExitStatus::Done : ExitStatus::Finding;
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
