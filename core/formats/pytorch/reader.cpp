#include "core/formats/pytorch/graph_reader.h"
#include "core/formats/pytorch/pytorch.h"
#include "core/formats/pytorch/stored_weights.h"

#include <ranges>

namespace graphstep {
namespace pytorch {
namespace {

constexpr std::string_view programOfTorch27 = "serialized_exported_program.json";

/// The entries that hold programs, by the programs' names.
std::map<std::string, const ZipReader::Entry*> programsIn(const ZipReader& archive) {
    std::map<std::string, const ZipReader::Entry*> programs;
    for (const ZipReader::Entry& entry : archive.entries()) {
        const std::filesystem::path path(entry.name);
        if (entry.name == programOfTorch27) programs["model"] = &entry;
        if (path.extension() == ".json" && path.parent_path().filename() == "models") programs[path.stem()] = &entry;
    }
    return programs;
}

/// Gives the graph its inputs and weights, as the signature sorts them.
void readInputs(GraphReader& reader, const Json& signature, StoredWeights& weights) {
    for (const Json& spec : signature["input_specs"].items()) {
        const Json& details = soleMember(spec);
        if (details.key() == "user_input") reader.addInput(details["arg"]);
        for (const char* kind : {"parameter", "buffer", "tensor_constant"}) {
            if (details.key() != kind) continue;
            const std::string& name = details["arg"]["name"].text();
            const std::string& dotted = details[fmt::format("{}_name", kind)].text();
            reader.addWeight(name, weights.find(dotted, reader.metaOf(name)), {{kind, dotted}});
        }
    }
}

/// The results come first, and then the new values of what the program updates.
void readOutputs(GraphReader& reader, const Json& module) {
    const std::vector<Json>& outputs = module["graph"]["outputs"].items();
    const std::vector<Json>& specs = module["signature"]["output_specs"].items();
    for (const bool isResult : {true, false})
        for (std::size_t index = 0; index < std::min(outputs.size(), specs.size()); ++index)
            if (const std::string& kind = soleMember(specs[index]).key();
                kind != "token" && (kind == "user_output") == isResult)
                reader.addOutput(outputs[index]);
}

void readProgram(Model& model, const Json& program, StoredWeights& weights, const Progress& progress) {
    constexpr std::int64_t knownSchema = 8;
    const Json& version = program["schema_version"];
    if (version["major"].integer() != knownSchema)
        throw Error("its schema has version {}; graphstep reads version {}, which torch writes since 2.6",
                    version["major"].integer(), knownSchema);
    const Json& module = program["graph_module"];
    ReadingLimits limits{model.rules.get(), progress};
    GraphReader reader(module["graph"], limits);
    readInputs(reader, module["signature"], weights);
    reader.addRanges(program["range_constraints"]);
    reader.readNodes();
    readOutputs(reader, module);
    model.graph = std::make_shared<const Graph>(reader.finish());
    model.metadata = {{"producer", "torch.export"},
                      {"producer version", program.textAt("torch_version")},
                      {"schema version", fmt::format("{}.{}", knownSchema, version["minor"].integer())}};
    if (!weights.whyMissing().empty())
        model.warnings.push_back(fmt::format("Weights are missing: {}.", weights.whyMissing()));
}

}  // namespace
}  // namespace pytorch

bool looksLikeExportedProgram(std::string_view bytes) {
    if (!bytes.starts_with("PK\3\4")) return false;
    try {
        const ZipReader archive({std::as_bytes(std::span(bytes))});
        return std::ranges::any_of(archive.entries(), [](const ZipReader::Entry& entry) {
            return entry.name == pytorch::programOfTorch27 || entry.name.ends_with("/archive_format");
        });
    } catch (const Error&) {
        return false;
    }
}

void readExportedProgram(Model& model, const LoadOptions& options, const Progress& progress) {
    model.format = "pytorch";
    const ZipReader archive(model.record);
    const auto programs = pytorch::programsIn(archive);
    if (programs.empty())
        throw Error("it holds no exported program, only code that AOTInductor compiled; save the program with "
                    "torch.export.save");
    const auto names = std::views::keys(programs);
    const std::string& name = choosePart(model, {"program", {names.begin(), names.end()}}, options.part);
    const ZipReader::Entry& entry = *programs.at(name);
    const std::size_t rootLength = entry.name.rfind("models/");
    pytorch::StoredWeights weights(archive, rootLength == std::string::npos ? "" : entry.name.substr(0, rootLength),
                                   name);
    pytorch::readProgram(model, pytorch::Json::parse(archive.read(entry).text()), weights, progress);
}

}  // namespace graphstep
