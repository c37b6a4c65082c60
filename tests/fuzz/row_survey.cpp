#include "tests/fuzz/row_survey.h"

#include "tests/fuzz/vocabulary.h"

namespace graphstep::fuzz {
namespace {

struct Trial {
    Strings read;
    Strings parameterPorts;
    std::string complaints;
};

/// Runs every field of the row, also after one has failed.
Trial tryRow(const Dialect& dialect, const Binding& row, std::vector<Attribute> attributes) {
    Node node{.inputs = std::vector(row.signature->inputs.specs().size(), ValueId(0))};
    node.source =
        std::make_shared<const Source>(Source{dialect.name, row.domain, row.type, row.since, std::move(attributes)});
    NodeReader reader(node, *row.signature, std::vector<WeightPtr>(node.inputs.size()));
    Trial trial;
    const auto noting = [&](const std::function<void()>& action) {
        try {
            action();
        } catch (const std::exception& error) {  // A field may count on what the row's `when` has checked.
            trial.complaints += error.what();
        }
    };
    if (row.applies) noting([&] { row.applies(reader); });
    if (!row.fields.empty())
        row.build(*row.preset, [&](void* family) {
            for (const Binding::Field& field : row.fields) noting([&] { field.read(reader, family); });
        });
    const Strings unread = reader.unreadAttributes();
    auto next = unread.begin();
    for (const Attribute& attribute : node.source->attributes) {
        if (next != unread.end() && *next == attribute.name)
            ++next;
        else
            trial.read.push_back(attribute.name);
    }
    for (const PortSpec& port : row.signature->inputs.specs())
        if (reader.isParameter(port.name)) trial.parameterPorts.push_back(port.name);
    return trial;
}

std::vector<AttributeValue> samplesFor(const Dialect& dialect, const Binding& row, const std::string& name) {
    const auto takes = [&](const AttributeValue& value) {
        return tryRow(dialect, row, {{name, value}}).complaints.find("expected") == std::string::npos;
    };
    std::vector<AttributeValue> samples;
    // The more general kinds come first, since a list of reals may also be spelled as one integer.
    for (const AttributeValue& value : std::initializer_list<AttributeValue>{
             Reals{0.5, 0.5}, Ints{1, 1}, 0.5, std::int64_t{1}, DType::Float32, Weight::holding(Tensor::scalar(1.F))})
        if (samples.empty() && takes(value)) samples.push_back(value);
    const bool takesAnything = takes(std::string("nonsense"));
    if (takesAnything) samples.insert(samples.end(), {Ints{1, 1}, std::int64_t{1}, Strings{"a"}});
    for (const Strings& words : {wordsAfter(name), Strings{"NCHW", "NHWC", "NCHW2c", "float32", "ab,bc->ac"}})
        for (const std::string& word : words)
            if (takes(word)) samples.emplace_back(word);
    if (samples.empty()) samples.emplace_back(std::int64_t{0});
    return samples;
}

RowSurvey survey(const Dialect& dialect, const Binding& row) {
    std::set<std::string> names;
    for (const Binding::Field& field : row.fields)
        if (field.location.kind == Location::Kind::Attribute && !field.location.name.empty())
            names.insert(field.location.name);
    // What a custom piece reads shows only in a node that has every attribute there might be.
    const auto isCustom = [](const Binding::Field& field) { return field.location.name.empty(); };
    if (row.applies || std::ranges::any_of(row.fields, isCustom)) {
        std::vector<Attribute> everything;
        for (const std::string& word : vocabulary()) everything.push_back({word, std::int64_t{1}});
        for (std::string& name : tryRow(dialect, row, std::move(everything)).read) names.insert(std::move(name));
    }
    const Trial bare = tryRow(dialect, row, {});
    RowSurvey result{.parameterPorts = {bare.parameterPorts.begin(), bare.parameterPorts.end()}};
    for (const std::string& name : names)
        result.attributes.push_back({name, bare.complaints.find("'" + name + "' is missing") != std::string::npos,
                                     samplesFor(dialect, row, name)});
    return result;
}

}  // namespace

const RowSurvey& surveyOf(const Dialect& dialect, const Binding& row) {
    static std::map<const Binding*, RowSurvey> known;
    const auto found = known.find(&row);
    return found != known.end() ? found->second : known[&row] = survey(dialect, row);
}

}  // namespace graphstep::fuzz
