#pragma once

#include "app/commands/invocation.h"
#include "app/commands/report.h"
#include "passes/analysis/why.h"
#include "passes/inputs/complete_inputs.h"

#include <unordered_map>

namespace graphstep {

/// A model as the flags ask for it, at the end of InferShape.
struct InferredModel {
    explicit InferredModel(const WindowOptions& setup);

    Model model;
    Revision inferred;
};

Revision correctLayoutOf(const InferredModel& opened, LayoutOptions options);

/// The model's graph, taking the sizes that --shape and --dim choose.
GraphPtr sizedGraph(const Model& model, const InferOptions& sizes);
/// The tensors, after the report has said which were drawn from a fixed seed.
std::vector<NamedTensor> reportSeededInputs(const Invocation& call, Report& report, CompletedInputs inputs);

/// Keeps the keys of a JSON object apart: the second tensor called "x" is "x#2".
class DistinctKeys {
public:
    std::string operator()(const std::string& name);

private:
    std::unordered_map<std::string_view, int> m_counts;  ///< The names must outlive this.
};

/// A number, an expression as text, or null.
void writeDim(JsonWriter& json, const Dim& dim);
/// The keys `dtype` and `shape` of an open object.
void writeFact(JsonWriter& json, const Fact& fact);
/// The node's name, or null.
void writeNode(JsonWriter& json, const Revision& revision, NodeId node);

/// An array of objects with `node`, `depth`, `text` and `reason`, without its brackets.
void writeLinks(JsonWriter& json, const Revision& inferred, const Derivation& derivation, std::optional<int> axis = {});
/// At most `most` lines, the last of them the derivation's end.
void printLinks(Report& report, const Derivation& derivation, int indent, std::size_t most = SIZE_MAX);

/// A pass's conflicts, unknown operators and warnings, after those of the load. A conflict is a finding.
ExitStatus reportProblems(const Invocation& call, Report& report, const Model& model,
                          const std::vector<Revision>& passes);
void reportExport(const Invocation& call, Report& report, const ExportReport& written);

}  // namespace graphstep
