#pragma once

#include "app/commands/invocation.h"
#include "app/commands/report.h"
#include "passes/analysis/why.h"
#include "passes/inputs/complete_inputs.h"

#include "passes/jobs/analyze.h"
#include "passes/layout/transforms.h"
#include <unordered_map>

namespace graphstep {

/// The model as the flags ask for it.
Model loadModelFor(const Invocation& call);
/// The same, after the passes up to `last`.
Analysis analyzeFor(const Invocation& call, PassId last = shapePass());

/// From now on a report for people has the short names of the sizes.
void useNotation(const Invocation& call, Report& report, const Analysis& analysis);

/// Says which inputs were drawn from a fixed seed.
void reportSeededInputs(const Invocation& call, Report& report, const CompletedInputs& inputs);
/// Runs the model before and after the passes. Returns whether a tensor differs.
bool reportVerification(const Invocation& call, Report& report, const Analysis& analysis);
/// The same for a command that verifies unless told not to, and writes nothing after a mismatch.
bool mismatchStopsWriting(const Invocation& call, Report& report, const Analysis& analysis);

/// Keeps the keys of a JSON object apart: the second tensor called "x" is "x#2".
class DistinctKeys {
public:
    std::string operator()(const std::string& name);

private:
    std::unordered_map<std::string, int> m_counts;
};

/// A number, an expression as text, or null.
void writeDim(JsonWriter& json, const Dim& dim);
void writeTransposes(JsonWriter& json, std::string_view key, const TransposeTotals& totals);
/// The keys `dtype` and `shape` of an open object.
void writeFact(JsonWriter& json, const Fact& fact);
/// The node's name after `prefix`, or null.
void writeNode(JsonWriter& json, const Revision& revision, NodeId node, const std::string& prefix = {});

/// An array of objects with `node`, `depth`, `text` and `reason`, without its brackets.
void writeLinks(JsonWriter& json, const Derivation& derivation, std::optional<int> axis = {});
/// At most `most` lines, the last of them the derivation's end.
void printLinks(Report& report, const Derivation& derivation, int indent, std::size_t most = SIZE_MAX,
                const ExampleSizes& sizes = {});

/// The passes' conflicts, unknown operators and warnings, after those of the load. A conflict is a finding.
ExitStatus reportProblems(const Invocation& call, Report& report, const Analysis& analysis);
void reportExport(const Invocation& call, Report& report, const ExportReport& written);

}  // namespace graphstep
