#include "core/formats/tensorflow/values.h"

#include "core/formats/tensorflow/schema.h"
#include "core/ir/error.h"

#include <fmt/format.h>

#include <cstring>

namespace graphstep::tensorflow {
namespace {

struct TypeCode {
    std::string_view name;
    DType dtype;
    /// Whether `dtype` says all there is to say.
    bool plain = true;
};

/// By code. A reference to a variable has a code that is higher by `referenceOffset`.
constexpr TypeCode typeCodes[] = {
    {"INVALID", DType::Unknown, false},
    {"FLOAT", DType::Float32},
    {"DOUBLE", DType::Float64},
    {"INT32", DType::Int32},
    {"UINT8", DType::UInt8},
    {"INT16", DType::Int16},
    {"INT8", DType::Int8},
    {"STRING", DType::String},
    {"COMPLEX64", DType::Complex64},
    {"INT64", DType::Int64},
    {"BOOL", DType::Bool},
    {"QINT8", DType::Int8, false},
    {"QUINT8", DType::UInt8, false},
    {"QINT32", DType::Int32, false},
    {"BFLOAT16", DType::BFloat16},
    {"QINT16", DType::Int16, false},
    {"QUINT16", DType::UInt16, false},
    {"UINT16", DType::UInt16},
    {"COMPLEX128", DType::Complex128},
    {"HALF", DType::Float16},
    {"RESOURCE", DType::Unknown, false},
    {"VARIANT", DType::Unknown, false},
    {"UINT32", DType::UInt32},
    {"UINT64", DType::UInt64},
    {"FLOAT8_E5M2", DType::Float8E5M2},
    {"FLOAT8_E4M3FN", DType::Float8E4M3FN},
};
constexpr std::int64_t referenceOffset = 100;
constexpr std::string_view shapePrefix = "shape(";
constexpr std::string_view unknownRankText = "shape(...)";

const TypeCode* entryOfCode(std::int64_t code) {
    if (code > referenceOffset) code -= referenceOffset;
    return code >= 0 && code < std::ssize(typeCodes) ? &typeCodes[code] : nullptr;
}

/// Empty for a code that we do not know.
std::string nameOfCode(std::int64_t code) {
    const TypeCode* entry = entryOfCode(code);
    return entry ? fmt::format("DT_{}{}", entry->name, code > referenceOffset ? "_REF" : "") : "";
}

std::optional<std::int64_t> codeNamed(std::string_view text) {
    if (!text.starts_with("DT_")) return std::nullopt;
    const bool reference = text.ends_with("_REF") && text.size() > 7;
    const auto* found =
        std::ranges::find(typeCodes, text.substr(3, text.size() - (reference ? 7 : 3)), &TypeCode::name);
    if (found == std::end(typeCodes)) return std::nullopt;
    return found - std::begin(typeCodes) + (reference ? referenceOffset : 0);
}

/// Whether bytes can stand as text: they are not binary, and would not be taken for a type or a shape.
bool standsAsText(std::string_view bytes) {
    const auto isBinary = [](unsigned char byte) { return byte > '~' || (byte < ' ' && byte != '\n' && byte != '\t'); };
    return std::ranges::none_of(bytes, isBinary) && !codeNamed(bytes) && !isShapeText(bytes);
}

AttributeValue readValueList(std::string_view list) {
    Ints integers;
    Reals reals;
    Strings texts;
    for (const wire::Field& field : wire::Fields(list)) {
        Ints codes;
        switch (field.number) {
        case value_field::Integer: field.appendIntegers(integers); break;
        case value_field::Shape: texts.push_back(textOfShape(readShape(field.bytes()))); break;
        case value_field::Text:
            if (!standsAsText(field.bytes())) return {};
            texts.emplace_back(field.bytes());
            break;
        case value_field::Type:
            field.appendIntegers(codes);
            for (const std::int64_t code : codes)
                if (texts.emplace_back(nameOfCode(code)).empty()) return {};
            break;
        case value_field::Real:
            for (auto bytes = field.fixedWidthItems(sizeof(float)); !bytes.empty();
                 bytes.remove_prefix(sizeof(float))) {
                float item = 0;
                std::memcpy(&item, bytes.data(), sizeof item);
                reals.push_back(item);
            }
            break;
        default: return {};
        }
    }
    if (!texts.empty()) return texts;
    return reals.empty() ? AttributeValue(integers) : AttributeValue(reals);
}

void addTextValue(wire::Message& message, const std::string& text) {
    const AttributeValue value = text;
    if (const auto code = codeNamed(text))
        message.integer(value_field::Type, *code);
    else if (isShapeText(text))
        message.message(value_field::Shape, shapeMessage(shapeIn(&value)));
    else
        message.bytes(value_field::Text, text);
}

}  // namespace

AttributeValue typeOfCode(std::int64_t code) {
    const TypeCode* entry = entryOfCode(code);
    if (!entry) return {};
    return entry->plain && code < referenceOffset ? AttributeValue(entry->dtype) : AttributeValue(nameOfCode(code));
}

std::optional<std::int64_t> codeOfType(const AttributeValue& type) {
    if (const auto* text = std::get_if<std::string>(&type)) return codeNamed(*text);
    const auto* dtype = std::get_if<DType>(&type);
    for (std::int64_t code = 0; dtype && code < std::ssize(typeCodes); ++code)
        if (typeCodes[code].plain && typeCodes[code].dtype == *dtype) return code;
    return std::nullopt;
}

DType elementType(const AttributeValue* type) {
    if (!type) return DType::Unknown;
    if (const auto* dtype = std::get_if<DType>(type)) return *dtype;
    if (const auto code = codeOfType(*type); code && entryOfCode(*code)) return entryOfCode(*code)->dtype;
    const auto* text = std::get_if<std::string>(type);
    return text ? dtypeNamed(*text).value_or(DType::Unknown) : DType::Unknown;
}

std::optional<Shape> readShape(std::string_view record) {
    Shape shape;
    for (const wire::Field& field : wire::Fields(record)) {
        if (field.number == shape_field::UnknownRank && field.integer() != 0) return std::nullopt;
        if (field.number != shape_field::Dim) continue;
        if (shape.size() == maxRank) throw Error("a shape has more than {} axes", maxRank);
        const std::int64_t size = wire::integerAt(field.bytes(), dim_field::Size);
        shape.push_back(size < 0 ? Dim() : Dim(size));
    }
    return shape;
}

wire::Message shapeMessage(const std::optional<Shape>& shape) {
    wire::Message message;
    if (!shape) message.integer(shape_field::UnknownRank, 1);
    for (const Dim& dim : shape.value_or(Shape()))
        message.message(shape_field::Dim, wire::Message().integer(dim_field::Size, dim.constant().value_or(-1)));
    return message;
}

std::string textOfShape(const std::optional<Shape>& shape) {
    if (!shape) return std::string(unknownRankText);
    Strings sizes;
    for (const Dim& dim : *shape) sizes.push_back(dim.constant() ? dim.display() : "?");
    return fmt::format("{}{})", shapePrefix, fmt::join(sizes, ", "));
}

bool isShapeText(std::string_view text) {
    return text.starts_with(shapePrefix) && text.ends_with(')');
}

std::optional<Shape> shapeIn(const AttributeValue* value) {
    if (!value) return std::nullopt;
    const std::string text = textOf(*value);
    if (text == unknownRankText) return std::nullopt;
    if (!isShapeText(text)) throw Error("expected a shape such as shape(?, 3), not '{}'", text);
    Shape shape;
    for (const std::string& item : toTexts(text.substr(shapePrefix.size() - 1)))
        shape.push_back(item == "?" || toInteger(item) < 0 ? Dim() : Dim(toInteger(item)));
    if (shape.size() > maxRank) throw Error("a shape has more than {} axes", maxRank);
    return shape;
}

AttributeValue readValue(const SharedBytes& record) {
    // The last kind counts, as in any protocol buffer.
    wire::Field held;
    for (const wire::Field& field : wire::Fields(record.text()))
        if (field.number <= value_field::Function) held = field;
    switch (held.number) {
    case value_field::List: return readValueList(held.bytes());
    case value_field::Text: return standsAsText(held.bytes()) ? std::string(held.bytes()) : AttributeValue();
    case value_field::Integer: return held.integer();
    case value_field::Real: return double{held.real()};
    case value_field::Truth: return held.integer() != 0;
    case value_field::Type: return typeOfCode(held.integer());
    case value_field::Shape: return textOfShape(readShape(held.bytes()));
    case value_field::Tensor:
        if (WeightPtr weight = readTensor(wire::within(record, held.bytes()))) return weight;
        return {};
    default: return {};
    }
}

wire::Message valueMessage(const AttributeValue& value) {
    wire::Message message;
    wire::Message list;
    if (const auto* flag = std::get_if<bool>(&value)) return message.integer(value_field::Truth, *flag ? 1 : 0);
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return message.integer(value_field::Integer, *integer);
    if (const auto* real = std::get_if<double>(&value))
        return message.real(value_field::Real, static_cast<float>(*real));
    if (const auto* text = std::get_if<std::string>(&value)) {
        addTextValue(message, *text);
        return message;
    }
    if (const auto code = codeOfType(value)) return message.integer(value_field::Type, *code);
    if (const auto* integers = std::get_if<Ints>(&value))
        for (const std::int64_t item : *integers) list.integer(value_field::Integer, item);
    else if (const auto* reals = std::get_if<Reals>(&value))
        for (const double item : *reals) list.real(value_field::Real, static_cast<float>(item));
    else if (const auto* texts = std::get_if<Strings>(&value))
        for (const std::string& item : *texts) addTextValue(list, item);
    else
        throw Error("TensorFlow has no {}", textOf(value));
    return message.message(value_field::List, list);
}

}  // namespace graphstep::tensorflow
