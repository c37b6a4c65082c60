#include "core/formats/onnx/layouts.h"

#include "core/formats/onnx/attributes.h"
#include "core/formats/onnx/tensor_writer.h"
#include "core/ir/error.h"

#include <sstream>
#include <unordered_map>

namespace graphstep::onnx {
namespace {

// Fields are written in the order of their numbers, as other tools write them, so that a wrapper that one of them has
// saved again is still recognized.

wire::Message plainNode(std::string_view type, const Strings& inputs, const Strings& outputs) {
    wire::Message node;
    for (const std::string& input : inputs) node.bytes(node_field::Input, input);
    for (const std::string& output : outputs) node.bytes(node_field::Output, output);
    return node.bytes(node_field::Type, type);
}

wire::Message constantNode(const Tensor& value, const std::string& output) {
    return plainNode("Constant", {}, {output})
        .message(node_field::Attribute, wire::Message()
                                            .bytes(attribute_field::Name, "value")
                                            .message(attribute_field::Tensor, inlineTensor(value))
                                            .integer(attribute_field::Kind, static_cast<int>(AttributeKind::Tensor)));
}

/// Before opset 9 a Constant holds only floats, so there a Cast follows it.
void addIntegerList(std::vector<wire::Message>& nodes, const Ints& list, const std::string& output, int opset) {
    constexpr int firstWithIntegerConstants = 9;
    constexpr int firstWithTypeCodes = 6;
    if (opset >= firstWithIntegerConstants) return nodes.push_back(constantNode(Tensor::list(list), output));
    const wire::Message type = opset >= firstWithTypeCodes
                                   ? plainAttribute("to", DType::Int64, AttributeKind::Int)
                                   : plainAttribute("to", std::string("INT64"), AttributeKind::String);
    nodes.push_back(constantNode(Tensor::list(list).cast(DType::Float64), output + "_as_floats"));
    nodes.push_back(plainNode("Cast", {output + "_as_floats"}, {output}).message(node_field::Attribute, type));
}

struct AxisMove {
    bool transposes = false;
    Ints list;  ///< An order of axes, or a new shape in which 0 keeps a size.
};

/// An axis is moved to the end before it is split, joined or dropped, where Reshape needs to know no other size.
std::vector<AxisMove> movesOf(const LayoutChange& change) {
    std::vector<AxisMove> moves;
    std::string axes;
    std::string wanted;
    for (const Layout::Entry& entry : change.from.entries()) axes += entry.letter;
    for (const Layout::Entry& entry : change.to.entries()) wanted += entry.letter;
    const auto arrange = [&](const std::string& order) {
        Ints list;
        for (const char letter : order) list.push_back(static_cast<std::int64_t>(axes.find(letter)));
        if (order != axes) moves.push_back({true, list});
        axes = order;
    };
    const auto replace = [&](const std::string& old, const std::string& letters, const Ints& sizes) {
        std::string others = axes;
        std::erase_if(others, [&](char letter) { return old.find(letter) != old.npos; });
        arrange(others + old);
        moves.push_back({false, Ints(others.size(), 0)});
        moves.back().list.insert(moves.back().list.end(), sizes.begin(), sizes.end());
        axes = others + letters;
    };
    for (const Layout::Entry& entry : change.from.entries())
        if (entry.isBlock() && change.to.blockOf(entry.primal()) != entry.factor)
            replace({entry.primal(), entry.letter}, {entry.primal()}, {-1});
    if (const std::string dropped = change.from.without(change.to.primals()).primals(); !dropped.empty())
        replace(dropped, "", {});
    if (const std::string added = change.to.without(change.from.primals()).primals(); !added.empty())
        replace("", added, Ints(added.size(), 1));
    for (const Layout::Entry& entry : change.to.entries())
        if (entry.isBlock() && change.from.blockOf(entry.primal()) != entry.factor)
            replace({entry.primal()}, {entry.primal(), entry.letter}, {-1, entry.factor});
    arrange(wanted);
    return moves;
}

LayoutChange changeAtPort(const std::vector<LayoutChange>& changes, std::size_t port) {
    return port < changes.size() ? changes[port] : LayoutChange();
}

std::string wordOfChange(const LayoutChange& change) {
    return change == LayoutChange() ? "same" : change.from.text() + ">" + change.to.text();
}

LayoutChange changeOfWord(const std::string& word) {
    const auto arrow = word.find('>');
    return arrow == word.npos ? LayoutChange()
                              : LayoutChange{Layout(word.substr(0, arrow)), Layout(word.substr(arrow + 1))};
}

/// Such as ":Conv NCHW>NHWC NCHW>NHWC same absent -> NCHW>NHWC": the operator, its change, then each port's.
std::string describeWrapper(const Source& source, const PresentPorts& ports) {
    std::string text = fmt::format("{}:{} {}", source.domain, source.type, wordOfChange(source.wrapping->change));
    const auto addPorts = [&](const std::vector<bool>& present, const std::vector<LayoutChange>& changes) {
        for (std::size_t port = 0; port < present.size(); ++port)
            text += " " + (present[port] ? wordOfChange(changeAtPort(changes, port)) : "absent");
    };
    addPorts(ports.inputs, source.wrapping->inputs);
    text += " ->";
    addPorts(ports.outputs, source.wrapping->outputs);
    return text;
}

/// Picks the sizes out of the shape as it arrives, so that no element moves. Empty for any other operator.
std::vector<wire::Message> shapeReadThrough(const Source& source, int opset) {
    const LayoutChange change = changeAtPort(source.wrapping->inputs, 0);
    const auto order = change.inverse().permutation();
    if (source.type != "Shape" || !source.domain.empty() || !change.changes() || !order) return {};
    const auto bound = [&](std::string_view name, std::int64_t fallback) {
        const std::int64_t axis = source.find(name) ? toInteger(*source.find(name)) : fallback;
        return std::clamp<std::int64_t>(axis < 0 ? axis + order->rank() : axis, 0, order->rank());
    };
    const Ints all = order->integers();
    const std::int64_t start = bound("start", 0);
    const Ints picked(all.begin() + start, all.begin() + std::max(start, bound("end", order->rank())));
    std::vector<wire::Message> nodes{plainNode("Shape", {"x0"}, {"sizes"})};
    addIntegerList(nodes, picked, "axes", opset);
    nodes.push_back(plainNode("Gather", {"sizes", "axes"}, {"y0"}));
    return nodes;
}

std::vector<wire::Message> wrapperBody(const Source& source, const PresentPorts& ports, int opset) {
    std::vector<wire::Message> before;
    std::vector<wire::Message> after;
    int serial = 0;
    const auto fresh = [&](const std::string& stem) { return fmt::format("{}_{}", stem, ++serial); };
    const auto portNames = [&](bool inputs) {
        Strings names;
        const std::vector<bool>& present = inputs ? ports.inputs : ports.outputs;
        for (std::size_t port = 0; port < present.size(); ++port) {
            const LayoutChange change = changeAtPort(inputs ? source.wrapping->inputs : source.wrapping->outputs, port);
            const std::string outer = fmt::format("{}{}", inputs ? 'x' : 'y', port);
            names.push_back(!present[port] ? "" : change.changes() ? outer + "_written" : outer);
            if (!present[port] || !change.changes()) continue;
            std::ranges::move(inputs ? layoutChangeNodes(change.inverse(), outer, names.back(), opset, fresh)
                                     : layoutChangeNodes(change, names.back(), outer, opset, fresh),
                              std::back_inserter(inputs ? before : after));
        }
        return names;
    };
    const Strings inputs = portNames(true);
    wire::Message node = plainNode(source.type, inputs, portNames(false));
    for (const Attribute& attribute : source.attributes)
        node.message(node_field::Attribute,
                     wire::Message()
                         .bytes(attribute_field::Name, attribute.name)
                         .integer(attribute_field::Kind, static_cast<int>(kindOf(source, attribute)))
                         .bytes(attribute_field::Reference, attribute.name));
    if (!source.domain.empty()) node.bytes(node_field::Domain, source.domain);
    before.push_back(std::move(node));
    std::ranges::move(after, std::back_inserter(before));
    return before;
}

std::string onOneLine(std::string name) {
    std::ranges::replace(name, '\n', ' ');
    return name;
}

}  // namespace

std::vector<wire::Message> layoutChangeNodes(const LayoutChange& change, const std::string& input,
                                             const std::string& output, int opset,
                                             const std::function<std::string(const std::string&)>& fresh) {
    constexpr int firstWithShapeInput = 5;
    if (change.changes() && (!change.from.defined() || !change.to.defined()))
        throw Error("{} is not a valid change of layout", change.text());
    const std::vector<AxisMove> moves = movesOf(change);
    if (moves.empty()) return {plainNode("Identity", {input}, {output})};
    std::vector<wire::Message> nodes;
    std::string current = input;
    for (const AxisMove& move : moves) {
        const std::string next = &move == &moves.back() ? output : fresh(output + "_step");
        if (move.transposes || opset < firstWithShapeInput) {
            nodes.push_back(plainNode(move.transposes ? "Transpose" : "Reshape", {current}, {next})
                                .message(node_field::Attribute, plainAttribute(move.transposes ? "perm" : "shape",
                                                                               move.list, AttributeKind::Ints)));
        } else {
            const std::string shape = fresh(output + "_shape");
            addIntegerList(nodes, move.list, shape, opset);
            nodes.push_back(plainNode("Reshape", {current, shape}, {next}));
        }
        current = next;
    }
    return nodes;
}

std::string wrapperFunction(std::string_view name, const Source& source, const PresentPorts& ports,
                            const Opsets& opsets) {
    wire::Message function;
    function.bytes(function_field::Name, name);
    for (std::size_t port = 0; port < ports.inputs.size(); ++port)
        if (ports.inputs[port]) function.bytes(function_field::Input, fmt::format("x{}", port));
    for (std::size_t port = 0; port < ports.outputs.size(); ++port)
        if (ports.outputs[port]) function.bytes(function_field::Output, fmt::format("y{}", port));
    for (const Attribute& attribute : source.attributes) function.bytes(function_field::Attribute, attribute.name);
    std::vector<wire::Message> body = shapeReadThrough(source, opsets.at(""));
    if (body.empty()) body = wrapperBody(source, ports, opsets.at(""));
    for (const wire::Message& node : body) function.message(function_field::Node, node);
    function.bytes(function_field::Doc, describeWrapper(source, ports));
    for (const auto& [domain, version] : opsets)
        if (domain.empty() || domain == source.domain)
            function.message(function_field::Opset, opsetEntry(domain, version));
    return function.bytes(function_field::Domain, wrapperDomain).text();
}

std::optional<PresentPorts> unwrapCall(Source& call, std::string_view function, const Opsets& opsets) {
    std::istringstream words{std::string(wire::bytesAt(function, function_field::Doc))};
    std::string qualified;
    std::string word;
    if (!(words >> qualified >> word) || qualified.find(':') == qualified.npos) return std::nullopt;
    Source source = call;
    source.domain = qualified.substr(0, qualified.find(':'));
    source.type = qualified.substr(qualified.find(':') + 1);
    PresentPorts ports;
    try {
        source.wrapping = Wrapping{changeOfWord(word)};
        for (bool inputs = true; words >> word;) {
            if (word == "->") {
                inputs = false;
                continue;
            }
            (inputs ? ports.inputs : ports.outputs).push_back(word != "absent");
            (inputs ? source.wrapping->inputs : source.wrapping->outputs).push_back(changeOfWord(word));
        }
        if (wrapperFunction(call.type, source, ports, opsets) != function) return std::nullopt;
    } catch (const Error&) {
        return std::nullopt;  // Somebody else's function, which is read as any other is.
    }
    call = std::move(source);
    return ports;
}

std::string storedLayoutsText(const Graph& graph, const std::vector<std::string>& names) {
    std::string text;
    for (const ValueId id : graph.values())
        if (const Layout& layout = graph.value(id).storedLayout; layout.defined())
            text += fmt::format("{} {}\n", layout.text(), onOneLine(names[id.index()]));
    return text;
}

void restoreStoredLayouts(Graph& graph, std::string_view text) {
    std::unordered_map<std::string, Layout> layouts;
    std::istringstream lines{std::string(text)};
    for (std::string layout, name; std::getline(lines, layout, ' ') && std::getline(lines, name);)
        layouts.emplace(name, Layout(layout));
    for (const ValueId id : graph.values())
        if (const auto found = layouts.find(onOneLine(graph.value(id).name)); found != layouts.end())
            graph.value(id).storedLayout = found->second;
}

}  // namespace graphstep::onnx
