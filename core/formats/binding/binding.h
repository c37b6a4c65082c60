#pragma once

#include "core/ir/error.h"
#include "core/ir/graph.h"
#include "core/ops/operator.h"

#include "core/ops/port_facts.h"
#include <climits>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace graphstep {

/// Gives a binding one node's source record, and notes which attributes it understood.
class NodeReader {
public:
    /// `constants` has the weight of each input that is a constant, and null for the others.
    NodeReader(const Node& node, const Signature& signature, std::vector<WeightPtr> constants, PortValues values = {});

    const Node& node() const { return m_node; }
    /// The operator set version, with "newest" as INT_MAX.
    int version() const;
    /// Null if absent or None.
    const AttributeValue* attribute(std::string_view name);
    /// The position of a port among the node's inputs, or -1 if it is absent.
    int position(std::string_view port) const;
    const WeightPtr& constant(int position) const { return m_constants.at(position); }
    /// Marks the port as a parameter, so that it is none of the operator's data inputs.
    Operand operand(std::string_view port);
    /// The same by position, which also reaches a member of a dynamic group.
    Operand operandAt(int at);
    /// For a dialect in which the meaning depends on the ports' types and quantization. Empty if they are not known.
    const PortValues& values() const { return m_values; }

    /// From now on, adds the name of each attribute that is asked for to `log`, present or not.
    void logAttributesTo(Strings& log) { m_log = &log; }
    std::vector<std::string> unreadAttributes() const;
    bool isParameter(std::string_view port) const;
    bool isParameterAt(int position) const;

private:
    const Node& m_node;
    const Signature& m_signature;
    std::vector<WeightPtr> m_constants;
    PortValues m_values;
    std::vector<bool> m_read;
    std::vector<std::string_view> m_parameterPorts;
    std::vector<bool> m_parameterPositions;
    Strings* m_log = nullptr;
};

/// A node's record as a binding rewrites it.
struct Spelling {
    Source source;
    /// New constants for input ports, by port name. No tensor leaves the port absent.
    std::vector<NamedTensor> constants;
    /// The row writes the operator inside a Quantized one.
    bool quantized = false;
};

/// Where a parameter lives in a node.
struct Location {
    enum class Kind { Attribute, Input, ConstantInput };

    Kind kind = Kind::Attribute;
    std::string name;
    bool required = true;
    AttributeValue fallback;

    /// May be absent, which leaves the row's preset as it is.
    Location optional() const;
    Location orDefault(AttributeValue value) const;
    Location orDefault(int value) const { return orDefault(AttributeValue(std::int64_t{value})); }
    Location orDefault(std::int64_t value) const { return orDefault(AttributeValue(value)); }
    Location orDefault(double value) const { return orDefault(AttributeValue(value)); }
    Location orDefault(const char* value) const { return orDefault(AttributeValue(std::string(value))); }
};

/// A named attribute, or a field of an options table. Required unless it says otherwise.
Location attribute(std::string name);
/// An input port that may be computed. For an Operand.
Location input(std::string port);
/// An input port that must be a constant, for a parameter of any type.
Location constantInput(std::string port);

/// Converts between a parameter and its spelling. Either direction may throw Error. std::monostate spells absence.
template <class T>
struct Codec {
    std::function<T(const AttributeValue&)> decode;
    std::function<AttributeValue(const T&)> encode;
};

/// Defined for bool, int, std::int64_t, float, double, std::string, Ints, Reals, Strings, Axis, Layout, DType (by
/// name), Operand, Tensor, WeightPtr, Region, and optionals of std::int64_t, float, double and Axis.
template <class T>
Codec<T> plainCodec();

/// For an enumeration spelled by name. Names compare without regard to case; the first for a value is written.
template <class T>
Codec<T> names(std::vector<std::pair<std::string, T>> table);

/// One row of a dialect's table: how one operator type, over a range of versions, spells one family. Works both ways.
/// Rows are declared through Row, which keeps the family's type.
class Binding {
public:
    /// One parameter, or a custom piece. The pointers are to the family's struct.
    struct Field {
        Location location;  ///< Nameless for a custom piece.
        std::function<void(NodeReader&, void*)> read;
        /// `before` is what the record says now, or null for a new node. Empty if the field cannot be written.
        std::function<void(const void* now, const void* before, Spelling&)> write;
        /// Set if the parameter is an Operand.
        std::function<Operand&(void*)> operand;
    };

    std::string domain;
    std::string type;
    int since = 0;
    int until = INT_MAX;  ///< The first version that it no longer covers.
    std::shared_ptr<Signature> signature = std::make_shared<Signature>();
    std::vector<Field> fields;
    /// See Row::whenNew.
    std::vector<std::function<void(const void*, const PortFacts&, Source&)>> completions;
    /// Picks among rows of the same type. Empty accepts every node.
    std::function<bool(NodeReader&)> applies;
    /// Attributes that such a pick rests on, which a new node must have.
    std::vector<Attribute> fixedAttributes;
    std::vector<std::string> ignoredAttributes;
    /// Port names in the family's order, with "" for one that the dialect lacks. Empty keeps the dialect's order.
    std::vector<std::string> dataOrder;
    bool writable = true;

    OperatorPtr preset;
    const std::type_info* familyType = nullptr;
    /// Copies the preset, lets `fill` set its parameters, and makes the operator.
    OperatorPtr (*build)(const Operator& preset, const std::function<void(void*)>& fill) = nullptr;

    bool covers(int version) const { return version >= since && (version < until || until == INT_MAX); }
};

namespace detail {

/// The parameter's spelling, or its default; std::monostate if it is absent and optional. Throws Error otherwise.
AttributeValue spellingAt(NodeReader& reader, const Location& location);
void spellAt(Spelling& spelling, const Location& location, AttributeValue value);
[[noreturn]] void rethrowAt(const Location& location, const Error& error);
std::size_t indexOfName(const std::vector<std::string>& spellings, const AttributeValue& value);

/// Templated on the parameter's type alone, so that rows cost the compiler little.
template <class T>
Binding::Field makeField(std::ptrdiff_t offset, const Location& location, const Codec<T>& codec) {
    const auto member = [offset](const void* family) -> T& {
        return *reinterpret_cast<T*>(const_cast<char*>(static_cast<const char*>(family)) + offset);
    };
    const auto read = [=](NodeReader& reader, void* family) {
        if constexpr (std::is_same_v<T, Operand>) {
            if (location.kind == Location::Kind::Input) {
                if (Operand operand = reader.operand(location.name); operand.present())
                    member(family) = std::move(operand);
                return;
            }
        }
        const AttributeValue value = spellingAt(reader, location);
        try {
            if (value.index() != 0) member(family) = codec.decode(value);
        } catch (const Error& error) {
            rethrowAt(location, error);
        }
    };
    const auto write = [=](const void* now, const void* before, Spelling& spelling) {
        if (!before || !(member(now) == member(before))) spellAt(spelling, location, codec.encode(member(now)));
    };
    Binding::Field field{location, read, codec.encode ? decltype(Binding::Field::write)(write) : nullptr};
    if constexpr (std::is_same_v<T, Operand>) field.operand = member;
    return field;
}

template <class T>
Binding::Field makePlainField(std::ptrdiff_t offset, const Location& location);

}  // namespace detail

/// Declares one row. See docs/extending.md for examples.
template <class Family>
class Row {
public:
    Row(Binding& binding, Family preset) : m_binding(binding) {
        binding.preset = makeOperator(std::move(preset));
        binding.familyType = &typeid(Family);
        binding.build = [](const Operator& start, const std::function<void(void*)>& fill) {
            Family family = *start.as<Family>();
            fill(&family);
            return makeOperator(std::move(family));
        };
    }

    Row& since(int version) { return m_binding.since = version, *this; }
    /// The first version that the row does not cover.
    Row& until(int version) { return m_binding.until = version, *this; }
    Row& domain(const char* name) { return m_binding.domain = name, *this; }
    /// Every input port in the dialect's order, parameters included. The default is one, named by the dialect.
    Row& inputs(std::initializer_list<PortSpec> ports) {
        return m_binding.signature->inputs = std::vector(ports), *this;
    }
    Row& outputs(std::initializer_list<PortSpec> ports) {
        return m_binding.signature->outputs = std::vector(ports), *this;
    }
    Row& inputs(PortList ports) { return m_binding.signature->inputs = std::move(ports), *this; }
    Row& outputs(PortList ports) { return m_binding.signature->outputs = std::move(ports), *this; }
    Row& dataOrder(std::vector<std::string> ports) { return m_binding.dataOrder = std::move(ports), *this; }
    /// Attributes that do not change the result of inference or of a run.
    Row& ignore(std::initializer_list<const char*> attributes) {
        m_binding.ignoredAttributes.insert(m_binding.ignoredAttributes.end(), attributes.begin(), attributes.end());
        return *this;
    }
    /// Never rewrites the record, for an operator that runtimes accept only in the layout it was written for. The
    /// row then writes a new node only if `whenNew` checks it.
    Row& readOnly() { return m_binding.writable = false, *this; }

    /// `member` points to a member of the family, or is a function that returns a reference to a nested one.
    template <class Member>
    Row& field(Member member, const Location& location) {
        using T = std::remove_cvref_t<std::invoke_result_t<Member, Family&>>;
        return m_binding.fields.push_back(detail::makePlainField<T>(offsetOf(member), location)), *this;
    }
    template <class Member, class T>
    Row& field(Member member, const Location& location, const Codec<T>& codec) {
        static_assert(std::is_same_v<T&, std::invoke_result_t<Member, Family&>>);
        return m_binding.fields.push_back(detail::makeField(offsetOf(member), location, codec)), *this;
    }
    /// For what no single field can say. Runs in order with the fields. Without `write`, whatever only `read` sets
    /// cannot change, which pins the node if another layout would need that.
    Row& custom(void (*read)(NodeReader&, Family&), void (*write)(const Family&, Spelling&) = nullptr) {
        Binding::Field& piece = m_binding.fields.emplace_back();
        piece.read = [read](NodeReader& reader, void* family) { read(reader, *static_cast<Family*>(family)); };
        if (write)
            piece.write = [write](const void* now, const void*, Spelling& spelling) {
                write(*static_cast<const Family*>(now), spelling);
            };
        return *this;
    }
    /// Runs after the fields have written a new node. It sets what the format requires and reading does not, or throws
    /// Error for what graphstep would read but the format's runtime refuses.
    Row& whenNew(void (*complete)(const Family&, const PortFacts&, Source&)) {
        m_binding.completions.emplace_back([complete](const void* family, const PortFacts& ports, Source& source) {
            complete(*static_cast<const Family*>(family), ports, source);
        });
        return *this;
    }
    /// The row covers only nodes for which this holds. The first row that covers a node is taken.
    Row& when(std::function<bool(NodeReader&)> applies) { return m_binding.applies = std::move(applies), *this; }
    /// The row covers only nodes whose attribute has this text, or lacks it if `isDefault`.
    Row& where(const std::string& name, const std::string& text, bool isDefault = false) {
        m_binding.fixedAttributes.push_back({name, text});
        return when(attributeIs(name, text, isDefault));
    }

private:
    template <class Member>
    std::ptrdiff_t offsetOf(Member member) const {
        auto& family = const_cast<Family&>(*m_binding.preset->as<Family>());
        return reinterpret_cast<const char*>(&std::invoke(member, family)) - reinterpret_cast<const char*>(&family);
    }
    static std::function<bool(NodeReader&)> attributeIs(const std::string& name, const std::string& text,
                                                        bool isDefault) {
        return [=](NodeReader& reader) {
            const AttributeValue* value = reader.attribute(name);
            return value ? textOf(*value) == text : isDefault;
        };
    }

    Binding& m_binding;
};

/// For a dialect whose operators take scales and zero points from Value::quantization, and not from inputs.
struct QuantizedKernels {
    /// A node that quantizes, dequantizes or requantizes, as its ports say. It also widens float16 weights.
    Source (*conversionTo)(DType result) = nullptr;
    /// Whether the operator has an int8 kernel that only moves or picks values, and so keeps their scale.
    bool (*keepsScale)(const Source& source) = nullptr;
    /// Whether it has an int8 kernel for these scales. `inputs` is in the node's order, with null where there is none.
    bool (*computes)(const Source& source, const std::vector<std::shared_ptr<const Quantization>>& inputs,
                     const Quantization& result) = nullptr;
};

/// One format's operator set.
class Dialect {
public:
    explicit Dialect(std::string dialectName) : name(std::move(dialectName)) {}

    /// Adds a row. Parameters that it does not name keep their values in `preset`.
    template <class Family>
    Row<Family> bind(std::string_view type, Family preset = {}) {
        return Row<Family>(addBinding(type), std::move(preset));
    }
    /// Another name for every row of a type declared so far.
    void alias(std::string_view otherName, std::string_view type);
    Binding& addBinding(std::string_view type);

    /// In the order declared.
    const std::vector<std::unique_ptr<Binding>>& bindings() const { return m_bindings; }
    const std::vector<const Binding*>& bindingsOf(std::string_view type) const;

    std::string name;
    /// The ports of a row that names none.
    Signature defaultPorts{{{"X"}}, {{"Y"}}};
    /// Attributes that are never an operator's parameters, such as MXNet's `__lr_mult__`.
    bool (*isAnnotation)(std::string_view attribute) = nullptr;
    /// Turns what a row wrote into the dialect's own form, such as text. Null keeps it.
    AttributeValue (*normalize)(const AttributeValue& value) = nullptr;
    /// A layout that no row can spell is recorded as a Wrapping, instead of pinning the node.
    bool wraps = false;
    /// See LayoutQuestion::weightsFollow.
    bool weightsFollow = false;
    /// Throws Error for a new node that its runtimes refuse, whichever row wrote it. May be null.
    void (*checkNew)(const Operator& op, const PortFacts& ports, const Source& source) = nullptr;
    /// The layout of images that its runtimes take on any processor, by rank.
    Layout (*imageLayout)(int rank) = Layout::channelsFirst;
    /// The orders of a kernel's axes that its rows take, the preferred ones first.
    std::vector<Layout> weightLayouts{Layout("OIW"), Layout("OIHW"), Layout("OIDHW")};
    /// Set if its operators take scales and zero points from Value::quantization.
    std::optional<QuantizedKernels> quantizesValues;
    /// The type in which its operators take sizes and indices.
    DType indexType = DType::Int64;

private:
    std::vector<std::unique_ptr<Binding>> m_bindings;
    std::map<std::string, std::vector<const Binding*>, std::less<>> m_byType;
};

template <class T>
Codec<T> names(std::vector<std::pair<std::string, T>> table) {
    std::vector<std::string> spellings;
    for (const auto& entry : table) spellings.push_back(entry.first);
    return {[=](const AttributeValue& value) { return table[detail::indexOfName(spellings, value)].second; },
            [=](const T& value) -> AttributeValue {
                for (const auto& entry : table)
                    if (entry.second == value) return entry.first;
                throw Error("this dialect has no name for the value");
            }};
}

}  // namespace graphstep
