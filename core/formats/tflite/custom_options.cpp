// A custom operator's options are bytes of its own choosing, and most often a FlexBuffers map.

#include "core/formats/tflite/flat_headers.h"
#include "core/formats/tflite/options.h"
#include "core/formats/tflite/port_notes.h"
#include "core/ir/error.h"

#include <map>

namespace graphstep::tflite {
namespace {

struct CustomEntries {
    std::map<std::string, AttributeValue> values;
    /// The lists that are spelled with a type for each item, which readers do not take for the other kind.
    std::map<std::string, bool> untyped;
    /// Whether these are all that the bytes hold.
    bool complete = false;
};

template <class List>
AttributeValue customListOf(const List& list) {
    Ints integers;
    Reals reals;
    Strings texts;
    for (std::size_t index = 0; index < list.size(); ++index) {
        const flexbuffers::Reference item = list[index];
        if (item.IsIntOrUint()) integers.push_back(item.AsInt64());
        if (item.IsNumeric()) reals.push_back(item.AsDouble());
        if (item.IsString() && texts.size() < 64) texts.push_back(item.AsString().str());
    }
    if (integers.size() == list.size()) return integers;
    if (reals.size() == list.size()) return reals;
    return texts.size() == list.size() ? AttributeValue(texts) : AttributeValue();
}

AttributeValue customValueOf(const flexbuffers::Reference& value) {
    if (value.IsBool()) return value.AsBool();
    if (value.IsIntOrUint()) return value.AsInt64();
    if (value.IsFloat()) {
        const double real = value.AsDouble();
        return static_cast<float>(real) == real ? toReal(fmt::format("{}", static_cast<float>(real))) : real;
    }
    if (value.IsString()) return value.AsString().str();
    if (value.IsTypedVector()) return customListOf(value.AsTypedVector());
    return value.IsUntypedVector() ? customListOf(value.AsVector()) : AttributeValue();
}

CustomEntries customEntriesIn(std::span<const std::byte> bytes) {
    if (bytes.empty() || bytes.size() > mostCustomBytes) return {.complete = bytes.empty()};
    // The copy is aligned, and ends in a zero because older verifiers accept a key that runs to the end.
    std::vector<std::uint8_t> copy(bytes.size() + 1);
    std::memcpy(copy.data(), bytes.data(), bytes.size());
    std::vector<std::uint8_t> visited;
    if (!flexbuffers::VerifyBuffer(copy.data(), bytes.size(), &visited)) return {};
    const flexbuffers::Reference root = flexbuffers::GetRoot(copy.data(), bytes.size());
    if (!root.IsMap()) return {};
    const flexbuffers::Map map = root.AsMap();
    CustomEntries entries{.complete = true};
    std::size_t decodedBytes = 0;  // Entries may all point at one long list.
    for (std::size_t index = 0; index < map.size(); ++index) {
        const std::string name = map.Keys()[index].AsKey();
        const bool usable = !name.empty() && name != rawOptionsName && !isPortNote(name) && index < 256 &&
                            decodedBytes < 8 * mostCustomBytes;
        AttributeValue value = usable ? customValueOf(map.Values()[index]) : AttributeValue();
        entries.complete = entries.complete && value.index() != 0;
        if (value.index() == 0) continue;
        decodedBytes += textOf(value).size();
        entries.values[name] = std::move(value);
        entries.untyped[name] = map.Values()[index].IsUntypedVector();
    }
    return entries;
}

void addCustomEntry(flexbuffers::Builder& out, const std::string& name, const AttributeValue& value, bool untyped) {
    const auto addList = [&](const auto& items, bool typed) {
        const std::size_t start = out.StartVector();
        for (const auto& item : items) out.Add(item);
        out.EndVector(start, typed && !items.empty(), false);
    };
    out.Key(name);
    if (const auto* flag = std::get_if<bool>(&value)) return out.Bool(*flag);
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return out.Int(*integer);
    if (const auto* real = std::get_if<double>(&value)) return out.Double(*real);
    if (const auto* text = std::get_if<std::string>(&value)) return out.Add(*text);
    if (const auto* integers = std::get_if<Ints>(&value)) return addList(*integers, !untyped);
    if (const auto* reals = std::get_if<Reals>(&value)) return addList(*reals, !untyped);
    if (const auto* texts = std::get_if<Strings>(&value)) return addList(*texts, false);
    throw Error("the attribute '{}' is of a kind that a custom operator's options cannot hold", name);
}

}  // namespace

void readCustomOptions(const SharedBytes& bytes, Source& source) {
    if (bytes.bytes.empty()) return;
    for (auto& [name, value] : customEntriesIn(bytes.bytes).values)
        source.attributes.push_back({name, std::move(value)});
    source.set(std::string(rawOptionsName),
               Weight::holding(Tensor::over(DType::UInt8, {std::ssize(bytes.bytes)}, bytes)));
}

Tensor customOptionsOf(const Source& source) {
    const AttributeValue* raw = source.find(rawOptionsName);
    Tensor bytes = raw ? toTensor(*raw).cast(DType::UInt8) : Tensor::zeros(DType::UInt8, {0});
    CustomEntries before = customEntriesIn(bytes.bytes());
    std::map<std::string, AttributeValue> now;
    for (const Attribute& attribute : source.attributes)
        if (attribute.name != rawOptionsName && !isPortNote(attribute.name)) now[attribute.name] = attribute.value;
    if (now == before.values) return bytes;
    if (!before.complete) throw Error("its options were edited, but hold more than graphstep can write back");
    flexbuffers::Builder out;
    const std::size_t start = out.StartMap();
    for (const auto& [name, value] : now) addCustomEntry(out, name, value, before.untyped[name]);
    out.EndMap(start);
    out.Finish();
    return Tensor::list(out.GetBuffer());
}

}  // namespace graphstep::tflite
