#include "core/formats/tflite/options.h"

#include "core/formats/tflite/port_notes.h"
#include "core/formats/tflite/schema.h"
#include "core/ir/error.h"

#include <fmt/format.h>

#include <set>

namespace graphstep::tflite {
namespace {

using OptionKind = OptionField::Kind;

/// std::monostate for a list or a text that is absent.
AttributeValue readOption(const FlatTable& options, int number, const OptionField& field) {
    const auto code = [&] { return options.integer(number, field.type, field.fallback); };
    switch (field.kind) {
    case OptionKind::Integer: return field.type == DType::Bool ? AttributeValue(code() != 0) : code();
    case OptionKind::Real: return toReal(fmt::format("{}", options.real(number)));
    case OptionKind::Choice:
        return code() >= 0 && code() < std::ssize(field.choices) ? AttributeValue(field.choices[code()]) : code();
    case OptionKind::Type: return dtypeOfCode(code()) != DType::Unknown ? AttributeValue(dtypeOfCode(code())) : code();
    default: break;
    }
    if (!options.has(number) || field.kind == OptionKind::Unused) return {};
    if (field.kind == OptionKind::Text) return options.text(number);
    const Tensor list = options.list(number, field.type);
    if (field.kind == OptionKind::Bytes) return Weight::holding(list);
    return isFloat(field.type) ? AttributeValue(list.reals()) : list.integers();
}

std::int64_t codeOfOption(const AttributeValue& value, const OptionField& field) {
    if (field.type == DType::Bool) return toBool(value);
    if (field.kind == OptionKind::Integer || std::holds_alternative<std::int64_t>(value)) return toInteger(value);
    std::string text = textOf(value);
    if (field.kind == OptionKind::Type) {
        if (const auto code = codeOfDType(dtypeNamed(text).value_or(DType::Unknown))) return *code;
        throw Error("TFLite has no type '{}'", text);
    }
    const auto found = std::ranges::find_if(field.choices, [&](const std::string& choice) {
        return std::ranges::equal(choice, text,
                                  [](unsigned char a, unsigned char b) { return std::toupper(a) == std::toupper(b); });
    });
    if (found == field.choices.end()) throw Error("expected one of {}, not '{}'", fmt::join(field.choices, ", "), text);
    return found - field.choices.begin();
}

FlatWriter::Field writeOption(FlatWriter& out, int number, const OptionField& field, const AttributeValue& value) {
    switch (field.kind) {
    case OptionKind::Real: return {number, static_cast<float>(toReal(value))};
    case OptionKind::Text: return {number, out.text(toText(value))};
    case OptionKind::Bytes:
    case OptionKind::List:
        return {number, isFloat(field.type) ? out.list(Tensor::list(toReals(value)).cast(field.type))
                                            : out.integers(toIntegers(value), field.type)};
    default: return {number, field.type, codeOfOption(value, field)};
    }
}

void noteNewerFields(const FlatTable& options, int first, Source& source) {
    for (int number = first; number < options.fieldCount(); ++number)
        if (options.has(number)) return source.set(fmt::format("option_{}", number), {});
}

}  // namespace

void readOptions(const FlatTable& op, Source& source, const std::function<Region(std::int64_t)>& subgraphAt) {
    using namespace operator_field;
    const OptionsTable* table = optionsTableOf(source.type);
    if (!table) {
        for (const int field : {Options, MoreOptions}) noteNewerFields(op.table(field), 0, source);
        return;
    }
    // The runtime takes a table of another kind for none.
    if (op.integer(table->inSecondUnion ? MoreOptionsKind : OptionsKind, DType::UInt8) != table->kind) return;
    const FlatTable options = op.table(table->inSecondUnion ? MoreOptions : Options);
    for (int number = 0; options && number < table->fields.size(); ++number) {
        const OptionField& field = table->fields[number];
        if (field.kind == OptionKind::Subgraph) {
            source.set(field.name, subgraphAt(options.integer(number, field.type)));
        } else if (field.kind == OptionKind::Subgraphs) {
            int serial = 0;
            for (const std::int64_t index : options.integers(number, field.type))
                source.attributes.push_back({fmt::format("{}_{}", field.name, serial++), subgraphAt(index)});
        } else if (AttributeValue value = readOption(options, number, field); value.index() != 0) {
            // Where it is not given, the bias type reads as float32, which would mislead.
            if (field.name != "quantized_bias_type" || value != AttributeValue(DType::Float32))
                source.set(field.name, std::move(value));
        }
    }
    noteNewerFields(options, static_cast<int>(table->fields.size()), source);
}

std::vector<FlatWriter::Field> writeOptions(FlatWriter& out, const Source& source,
                                            const std::function<std::int64_t(const Region&)>& indexOf) {
    const OptionsTable* table = optionsTableOf(source.type);
    std::vector<FlatWriter::Field> fields;
    std::set<std::string> written;
    const auto take = [&](const std::string& name) {
        const AttributeValue* value = source.find(name);
        if (value && value->index() != 0) written.insert(name);
        return written.contains(name) ? value : nullptr;
    };
    const auto subgraphIn = [&](const AttributeValue& value) {
        if (const auto* region = std::get_if<Region>(&value)) return indexOf(*region);
        throw Error("expected a graph, not '{}'", textOf(value));
    };
    for (int number = 0; table && number < table->fields.size(); ++number) {
        const OptionField& field = table->fields[number];
        try {
            if (field.kind == OptionKind::Subgraphs) {
                Ints indices;
                while (const AttributeValue* value = take(fmt::format("{}_{}", field.name, indices.size())))
                    indices.push_back(subgraphIn(*value));
                if (!indices.empty()) fields.emplace_back(number, out.integers(indices, field.type));
            } else if (const AttributeValue* value = field.kind == OptionKind::Unused ? nullptr : take(field.name)) {
                fields.push_back(field.kind == OptionKind::Subgraph
                                     ? FlatWriter::Field(number, field.type, subgraphIn(*value))
                                     : writeOption(out, number, field, *value));
            }
        } catch (const Error& error) {
            throw Error("the attribute '{}': {}", field.name, error.what());
        }
    }
    for (const Attribute& attribute : source.attributes)
        if (!written.contains(attribute.name) && !isPortNote(attribute.name))
            throw Error("the attribute '{}' is none of the options that graphstep knows it to have", attribute.name);
    if (fields.empty()) return {};
    using namespace operator_field;
    return {{table->inSecondUnion ? MoreOptionsKind : OptionsKind, DType::UInt8, table->kind},
            {table->inSecondUnion ? MoreOptions : Options, out.table(fields)}};
}

}  // namespace graphstep::tflite
