#include "core/formats/graph_json/spelling.h"

#include <charconv>
#include <cmath>
#include <map>

namespace graphstep::graph_json {
namespace {

Dim readDimJson(const Json& json) {
    if (json.is(Json::Kind::Null)) return {};
    if (json.is(Json::Kind::Text)) return json.blamed([&] { return Dim::parse(json.text()); });
    if (!json.is(Json::Kind::Integer) && !json.is(Json::Kind::Real)) throw json.expected("a size, a symbol or null");
    if (json.integer() < -1) throw json.expected("a size of 0 or more");
    return json.integer() == -1 ? Dim() : Dim(json.integer());
}

double readRealJson(const Json& json, bool singlePrecision) {
    const double value = json.is(Json::Kind::Text) ? json.blamed([&] { return toReal(json.text()); }) : json.real();
    return singlePrecision ? static_cast<float>(value) : value;
}

/// JSON has no infinity and no NaN, so those are text.
Json jsonOfReal(double value, bool singlePrecision) {
    if (!std::isfinite(value)) return fmt::format("{}", value);
    const auto single = static_cast<float>(value);
    return Json::ofReal(singlePrecision && single == value ? toReal(fmt::format("{}", single)) : value);
}

Json jsonOfReals(const Reals& values, bool singlePrecision) {
    Json list(Json::Kind::List);
    for (const double value : values) list.add(jsonOfReal(value, singlePrecision));
    return list;
}

AttributeValue readTypedList(const std::vector<Json>& items, Json::Kind kind, bool singlePrecision) {
    Ints integers;
    Reals reals;
    Strings strings;
    for (const Json& item : items) {
        if (kind == Json::Kind::Text)
            strings.emplace_back(item.is(Json::Kind::Object) ? readHex(item["bytes"]).text() : item.text());
        else if (kind == Json::Kind::Real)
            reals.push_back(readRealJson(item, singlePrecision));
        else
            integers.push_back(item.is(Json::Kind::Bool) ? static_cast<int>(item.boolean()) : item.integer());
    }
    if (kind == Json::Kind::Text) return strings;
    return kind == Json::Kind::Real ? AttributeValue(reals) : AttributeValue(integers);
}

/// A string element may be a whole file, such as a JPEG image.
Json jsonOfBytes(const std::string& bytes) {
    try {
        Json(bytes).dump();
        return bytes;
    } catch (const Error&) {
        return Json(Json::Kind::Object).add("bytes", hexOf(SharedBytes::holding(bytes)));
    }
}

void flattenElements(const Json& data, std::span<const std::int64_t> nesting, std::vector<Json>& flat) {
    if (nesting.empty()) return flat.push_back(data);
    if (data.items().size() != nesting.front())
        throw data.error(fmt::format("expected {} items, as in the first row", nesting.front()));
    for (const Json& item : data.items()) flattenElements(item, nesting.subspan(1), flat);
}

}  // namespace

DType readDType(const Json& json) {
    if (const auto dtype = dtypeNamed(json.text())) return *dtype;
    throw json.expected("an element type such as float32, int64 or bool");
}

Layout readLayout(const Json& json) {
    return json.blamed([&] { return Layout(json.text()); });
}

Fact readFact(const Json& entry) {
    Fact fact;
    if (const Json* dtype = entry.find("dtype")) fact.dtype = readDType(*dtype);
    if (const Json* shape = entry.find("shape"); shape && !shape->is(Json::Kind::Null)) {
        if (shape->items().size() > maxRank) throw shape->error(fmt::format("a shape has at most {} axes", maxRank));
        fact.shape.emplace();
        for (const Json& dim : shape->items()) fact.shape->push_back(readDimJson(dim));
    }
    if (const Json* items = entry.find("items")) {
        items->allowOnly("dtype, shape, items");
        if (fact.shape) throw items->error("a sequence has no shape of its own");
        fact.sequence = std::make_shared<const SequenceFact>(SequenceFact{.common = readFact(*items)});
        fact.dtype = fact.sequence->common.dtype;
    }
    return fact;
}

void addFact(Json& entry, const Fact& fact) {
    if (fact.sequence) {
        Json items(Json::Kind::Object);
        addFact(items, fact.sequence->common);
        entry.add("items", std::move(items));
        return;
    }
    if (fact.dtype != DType::Unknown) entry.add("dtype", std::string(nameOf(fact.dtype)));
    if (!fact.shape) return;
    Json shape(Json::Kind::List);
    for (const Dim& dim : *fact.shape)
        shape.add(dim.constant() ? Json(*dim.constant()) : dim.known() ? Json(dim.text()) : Json());
    entry.add("shape", std::move(shape));
}

LayoutChange readChange(const Json& json) {
    if (json.is(Json::Kind::Null)) return {};
    if (!json.is(Json::Kind::List) || json.items().size() != 2) throw json.expected("two layouts, from and to");
    return {readLayout(json.items()[0]), readLayout(json.items()[1])};
}

Json jsonOf(const LayoutChange& change) {
    return change == LayoutChange() ? Json() : Json::listOf(Strings{change.from.text(), change.to.text()});
}

Wrapping readWrapping(const Json& json) {
    json.allowOnly("change, inputs, outputs");
    Wrapping wrapping{readChange(json["change"])};
    for (const Json& change : json.itemsAt("inputs")) wrapping.inputs.push_back(readChange(change));
    for (const Json& change : json.itemsAt("outputs")) wrapping.outputs.push_back(readChange(change));
    return wrapping;
}

Json jsonOf(const Wrapping& wrapping) {
    const auto listOf = [](const std::vector<LayoutChange>& changes) {
        Json list(Json::Kind::List);
        for (const LayoutChange& change : changes) list.add(jsonOf(change));
        return list;
    };
    Json json(Json::Kind::Object);
    return json.add("change", jsonOf(wrapping.change))
        .add("inputs", listOf(wrapping.inputs))
        .add("outputs", listOf(wrapping.outputs));
}

QuantizationPtr readQuantization(const Json& json) {
    json.allowOnly("scale, zero_point, axis");
    const Json* zeroPoint = json.find("zero_point");
    const Json* axis = json.find("axis");
    QuantizationPtr quantization =
        makeQuantization(readElements(json["scale"], DType::Float32, std::nullopt).reals(),
                         zeroPoint ? readElements(*zeroPoint, DType::Int64, std::nullopt).integers() : Ints(),
                         Axis(axis ? axis->integer() : 0));
    if (!quantization) throw json["scale"].expected("one or more scales");
    return quantization;
}

Json jsonOf(const Quantization& quantization) {
    const auto oneOrList = [](const Tensor& numbers) {
        const Json list = jsonOfElements(numbers);
        return numbers.count() == 1 ? list.items().front() : list;
    };
    Json json(Json::Kind::Object);
    json.add("scale", oneOrList(quantization.scale)).add("zero_point", oneOrList(quantization.zeroPoint));
    if (quantization.scale.count() > 1) json.add("axis", quantization.axis.value());
    return json;
}

std::vector<std::reference_wrapper<const Json>> inOrderOfPosition(const std::vector<Json>& members) {
    std::map<std::int64_t, const Json*> placed;
    for (const Json& member : members)
        if (const Json* position = member.find("position"))
            if (position->integer() < 0 || !placed.emplace(position->integer(), &member).second)
                throw position->expected("a number from 0 up that no other entry has");
    std::vector<std::reference_wrapper<const Json>> ordered;
    ordered.reserve(members.size());
    for (const auto& [position, member] : placed) ordered.emplace_back(*member);
    for (const Json& member : members)
        if (!member.find("position")) ordered.emplace_back(member);
    return ordered;
}

Metadata readMetadata(const Json* json) {
    Metadata metadata;
    if (!json) return metadata;
    for (const Json& member : json->members()) {
        if (!member.is(Json::Kind::List))
            metadata.emplace_back(member.key(), member.text());
        else
            for (const Json& item : member.items()) metadata.emplace_back(member.key(), item.text());
    }
    return metadata;
}

Json jsonOf(const Metadata& metadata) {
    std::map<std::string_view, Strings> byKey;
    for (const auto& [key, text] : metadata) byKey[key].push_back(text);
    Json json(Json::Kind::Object);
    for (const auto& [key, text] : metadata)
        if (const Strings all = std::exchange(byKey[key], {}); !all.empty())
            json.add(key, all.size() == 1 ? Json(text) : Json::listOf(all));
    return json;
}

AttributeValue readPlainValue(const Json& json, bool singlePrecision) {
    using enum Json::Kind;
    switch (json.kind()) {
    case Null: return {};
    case Bool: return json.boolean();
    case Integer: return json.integer();
    case Real: return readRealJson(json, singlePrecision);
    case Text: return json.text();
    case List: {
        const auto has = [&](Json::Kind kind) { return std::ranges::count(json.items(), kind, &Json::kind) > 0; };
        return readTypedList(json.items(), has(Text) ? Text : has(Real) ? Real : Integer, singlePrecision);
    }
    case Object: break;
    }
    if (json.members().size() == 1) {
        const Json& value = json.members().front();
        if (value.key() == "float") return readRealJson(value, singlePrecision);
        if (value.key() == "floats") return readTypedList(value.items(), Real, singlePrecision);
        if (value.key() == "strings") return readTypedList(value.items(), Text, singlePrecision);
        if (value.key() == "type") return readDType(value);
    }
    throw json.expected("a number, text, a list, a tensor (with dtype and data) or a graph");
}

Json jsonOfPlain(const AttributeValue& value, bool singlePrecision) {
    const auto tagged = [](const char* tag, Json inner) { return Json(Json::Kind::Object).add(tag, std::move(inner)); };
    if (const auto* flag = std::get_if<bool>(&value)) return Json::ofBool(*flag);
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
    if (const auto* text = std::get_if<std::string>(&value)) return *text;
    if (const auto* integers = std::get_if<Ints>(&value)) return Json::listOf(*integers);
    if (const auto* dtype = std::get_if<DType>(&value)) return tagged("type", std::string(nameOf(*dtype)));
    if (const auto* strings = std::get_if<Strings>(&value))
        return strings->empty() ? tagged("strings", Json::listOf(*strings)) : Json::listOf(*strings);
    if (const auto* real = std::get_if<double>(&value))
        return std::isfinite(*real) ? jsonOfReal(*real, singlePrecision) : tagged("float", jsonOfReal(*real, false));
    const auto* reals = std::get_if<Reals>(&value);
    if (!reals) return {};
    const bool plain = !reals->empty() && std::ranges::all_of(*reals, [](double item) { return std::isfinite(item); });
    return plain ? jsonOfReals(*reals, singlePrecision) : tagged("floats", jsonOfReals(*reals, singlePrecision));
}

Tensor readElements(const Json& data, DType dtype, std::optional<Extents> extents) {
    Extents nesting;
    for (const Json* level = &data; level && level->is(Json::Kind::List);
         level = level->empty() ? nullptr : level->items().data())
        nesting.push_back(std::ssize(level->items()));
    std::vector<Json> flat;
    flattenElements(data, nesting, flat);
    const Json::Kind kind = dtype == DType::String ? Json::Kind::Text
                            : isFloat(dtype)       ? Json::Kind::Real
                                                   : Json::Kind::Integer;
    const AttributeValue list = readTypedList(flat, kind, false);
    return data.blamed([&] {
        const Extents wanted = extents.value_or(nesting);
        if (elementCount(wanted) != flat.size())
            throw Error("expected {} elements for the shape {}, not {}", elementCount(wanted), extentsText(wanted),
                        flat.size());
        if (dtype == DType::String) return Tensor::ofStrings(wanted, std::get<Strings>(list));
        Tensor tensor = toTensor(list).cast(dtype).reshaped(wanted);
        if (kind == Json::Kind::Integer && tensor.integers() != std::get<Ints>(list))
            throw Error("an element does not fit the type {}", nameOf(dtype));
        return tensor;
    });
}

Json jsonOfElements(const Tensor& tensor) {
    if (tensor.dtype() == DType::String) {
        Json list(Json::Kind::List);
        for (const std::string& text : tensor.strings()) list.add(jsonOfBytes(text));
        return list;
    }
    return isFloat(tensor.dtype()) ? jsonOfReals(tensor.reals(), tensor.dtype() != DType::Float64)
                                   : Json::listOf(tensor.integers());
}

SharedBytes readHex(const Json& json) {
    const std::string& digits = json.text();
    std::string bytes;
    for (std::size_t index = 0; index < digits.size(); index += 2) {
        unsigned byte = 0;
        const char* first = digits.data() + index;
        if (index + 1 == digits.size() || std::from_chars(first, first + 2, byte, 16).ptr != first + 2)
            throw json.expected("pairs of hexadecimal digits");
        bytes += static_cast<char>(byte);
    }
    return SharedBytes::holding(std::move(bytes));
}

Json hexOf(const SharedBytes& bytes) {
    std::string digits;
    for (const std::byte byte : bytes.bytes) digits += fmt::format("{:02x}", std::to_integer<int>(byte));
    return digits;
}

}  // namespace graphstep::graph_json
