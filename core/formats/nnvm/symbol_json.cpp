#include "core/formats/nnvm/symbol_json.h"

#include "core/base/limits.h"
#include "core/ir/error.h"

#include <nlohmann/json.hpp>

#include <array>

namespace graphstep {
namespace {

using SymbolDom = nlohmann::ordered_json;

/// In rising order of precedence.
constexpr std::array attributeMapKeys{"param", "attr", "attrs"};
constexpr std::array entryNumberKeys{"dtype", "storage_id", "device_index", "storage_type"};
constexpr int firstVersionWithAttrs = 10000;

const SymbolDom& listIn(const SymbolDom& object, const char* key, bool required) {
    static const SymbolDom empty = SymbolDom::array();
    const auto found = object.find(key);
    if (found == object.end() && required) throw Error("'{}' is missing", key);
    if (found != object.end() && !found->is_array()) throw Error("'{}' is not a list", key);
    return found == object.end() ? empty : *found;
}

std::string textIn(const SymbolDom& object, const char* key) {
    const auto found = object.find(key);
    if (found == object.end() || !found->is_string()) throw Error("'{}' is missing or is not text", key);
    return found->get<std::string>();
}

std::size_t nodeNumber(const SymbolDom& number, std::size_t nodeCount, std::string_view what) {
    if (!number.is_number_unsigned() || number.get<std::size_t>() >= nodeCount)
        throw Error("{} names node {:.40}, but there are {} nodes", what, number.dump(), nodeCount);
    return number.get<std::size_t>();
}

std::vector<SymbolJson::Entry> parseEntries(const SymbolDom& list, std::size_t nodeCount, std::string_view kind) {
    std::vector<SymbolJson::Entry> entries;
    for (const SymbolDom& entry : list) {
        const std::string what = fmt::format("{} {}", kind, entries.size());
        if (!entry.is_array() || entry.size() < 2 || entry.size() > 3 || !entry[1].is_number_unsigned())
            throw Error("{} is {:.40}, not [node, output] or [node, output, version]", what, entry.dump());
        entries.push_back({nodeNumber(entry[0], nodeCount, what), entry[1].get<std::size_t>()});
    }
    return entries;
}

std::string attributeText(const SymbolDom& value) {
    return value.is_string() ? value.get<std::string>() : value.is_null() ? "None" : value.dump();
}

Metadata mergedAttributes(const SymbolDom& node) {
    SymbolDom merged = SymbolDom::object();
    for (const char* key : attributeMapKeys) {
        const auto map = node.find(key);
        if (map == node.end() || map->is_null()) continue;
        if (!map->is_object()) throw Error("'{}' is not a map of attributes", key);
        merged.update(*map);
    }
    Metadata attributes;
    for (auto item = merged.begin(); item != merged.end(); ++item)
        attributes.emplace_back(item.key(), attributeText(*item));
    return attributes;
}

/// The value of a graph attribute, which is stored as [type, value].
SymbolDom* graphAttribute(SymbolDom& root, const char* name) {
    const auto attributes = root.find("attrs");
    if (attributes == root.end() || !attributes->contains(name)) return nullptr;
    SymbolDom& typed = (*attributes)[name];
    if (!typed.is_array() || typed.size() != 2) throw Error("the graph attribute '{}' is not [type, value]", name);
    return &typed[1];
}

/// Moves a list out of the record.
template <class List>
List takeEntryList(SymbolDom& root, const char* name) {
    SymbolDom* list = graphAttribute(root, name);
    if (!list) return {};
    try {
        return std::exchange(*list, SymbolDom::array()).get<List>();
    } catch (const SymbolDom::exception&) {
        throw Error("the graph attribute '{}' is not a list of the usual kind", name);
    }
}

void parseGraphAttributes(SymbolDom& root, SymbolJson& graph) {
    if (const SymbolDom* version = graphAttribute(root, "mxnet_version")) {
        if (!version->is_number_unsigned() || version->get<std::uint64_t>() > 999'999)
            throw Error("'mxnet_version' is {:.40}, which is not a version", version->dump());
        graph.mxnetVersion = version->get<int>();
    }
    if (const SymbolDom* numpy = graphAttribute(root, "is_np_shape")) graph.numpyShapes = *numpy != 0;
    graph.shapes = takeEntryList<std::vector<Ints>>(root, "shape");
    graph.layouts = takeEntryList<Strings>(root, "layout");
    graph.typeNames = takeEntryList<Strings>(root, "dltype");
    for (const char* name : entryNumberKeys)
        if (Ints list = takeEntryList<Ints>(root, name); !list.empty()) graph.numbers[name] = std::move(list);
}

void parseOutputCounts(const SymbolDom& totals, SymbolJson& graph, Strings& warnings) {
    if (totals.empty()) return;
    if (totals.size() != graph.nodes.size() + 1 || !std::ranges::all_of(totals, &SymbolDom::is_number_unsigned) ||
        !std::is_sorted(totals.begin(), totals.end())) {
        warnings.emplace_back("'node_row_ptr' does not fit the nodes and was ignored");
        return;
    }
    for (std::size_t index = 0; index < graph.nodes.size(); ++index)
        graph.nodes[index].outputCount = totals[index + 1].get<std::size_t>() - totals[index].get<std::size_t>();
}

SymbolJson parseSymbol(SymbolDom& root, Strings& warnings, int depth) {
    if (depth > maxNesting) throw Error("subgraphs are nested more than {} deep", maxNesting);
    SymbolJson graph;
    const std::size_t count = listIn(root, "nodes", true).size();
    graph.nodes.reserve(count);
    for (SymbolDom& node : root["nodes"]) {
        SymbolJson::Item& item = graph.nodes.emplace_back();
        try {
            item.name = textIn(node, "name");
            item.op = textIn(node, "op");
            item.attributes = mergedAttributes(node);
            item.inputs = parseEntries(listIn(node, "inputs", !item.isVariable()), count, "input");
            if (item.isVariable() && !item.inputs.empty()) throw Error("a variable cannot have inputs");
            for (const SymbolDom& number : listIn(node, "control_deps", false))
                item.controlDeps.push_back(nodeNumber(number, count, "a control dependency"));
            if (!listIn(node, "subgraphs", false).empty())
                for (SymbolDom& subgraph : std::exchange(node["subgraphs"], SymbolDom::array()))
                    item.subgraphs.push_back(parseSymbol(subgraph, warnings, depth + 1));
        } catch (const Error& error) {
            if (depth > 1) throw;
            throw Error("node {} ('{}'): {}", graph.nodes.size() - 1, item.name, error.what());
        }
        graph.firstGeneration = graph.firstGeneration || node.contains("param") || node.contains("backward_source_id");
        item.record = node.dump();
    }
    graph.heads = parseEntries(listIn(root, "heads", true), count, "head");
    parseOutputCounts(listIn(root, "node_row_ptr", false), graph, warnings);
    if (const auto attributes = root.find("attrs"); attributes != root.end() && !attributes->is_object()) {
        if (!attributes->empty()) warnings.emplace_back("the graph's 'attrs' is not a map and was ignored");
        root.erase("attrs");
    }
    parseGraphAttributes(root, graph);
    graph.firstGeneration = graph.firstGeneration && !graph.mxnetVersion;

    for (const char* key : {"nodes", "arg_nodes", "node_row_ptr"})
        if (root.contains(key)) root[key] = SymbolDom::array();
    if (graph.firstGeneration) root["nodes"].push_back({{"param", SymbolDom::object()}});
    graph.record = root.dump();
    return graph;
}

/// An empty object for a record of another format, as a composed model may hold.
SymbolDom recordedObject(std::string_view record) {
    SymbolDom object = SymbolDom::parse(record, nullptr, false);
    return object.is_object() ? object : SymbolDom::object();
}

SymbolDom printEntries(const std::vector<SymbolJson::Entry>& entries, const SymbolDom& before, bool firstGeneration) {
    SymbolDom list = SymbolDom::array();
    for (const SymbolJson::Entry& entry : entries) {
        SymbolDom printed = firstGeneration ? SymbolDom::array({0, 0}) : SymbolDom::array({0, 0, entry.version});
        if (before.size() == entries.size()) printed = before[list.size()];
        printed[0] = entry.node;
        printed[1] = entry.output;
        list.push_back(std::move(printed));
    }
    return list;
}

void overlayAttributes(SymbolDom& node, const Metadata& attributes, const char* usualKey) {
    const Metadata before = mergedAttributes(node);
    const char* home = usualKey;
    for (const char* key : attributeMapKeys) {
        if (!node.contains(key) || node[key].is_null()) continue;
        if (!node.contains("param")) home = key;
        for (const auto& old : before)
            if (std::ranges::find(attributes, old) == attributes.end()) node[key].erase(old.first);
    }
    for (const auto& attribute : attributes)
        if (std::ranges::find(before, attribute) == before.end()) node[home][attribute.first] = attribute.second;
}

template <class Value>
void setGraphAttribute(SymbolDom& root, const char* name, const char* type, const Value& value, bool present) {
    if (present)
        root["attrs"][name] = SymbolDom::array({type, value});
    else if (graphAttribute(root, name))
        root["attrs"].erase(name);
}

void printGraphAttributes(SymbolDom& root, const SymbolJson& graph) {
    const bool mxnet = graph.mxnetVersion || graph.firstGeneration;
    setGraphAttribute(root, "mxnet_version", "int", graph.mxnetVersion.value_or(0), graph.mxnetVersion.has_value());
    if (graph.numpyShapes && !graphAttribute(root, "is_np_shape"))
        setGraphAttribute(root, "is_np_shape", "int", 1, true);
    setGraphAttribute(root, "shape", "list_shape", graph.shapes, !graph.shapes.empty());
    // MXNet refuses a file with a type that it has not registered.
    setGraphAttribute(root, "layout", mxnet ? "list_str" : "list_layout", graph.layouts, !graph.layouts.empty());
    setGraphAttribute(root, "dltype", "list_str", graph.typeNames, !graph.typeNames.empty());
    for (const char* name : entryNumberKeys) {
        const bool present = graph.numbers.contains(name);
        setGraphAttribute(root, name, "list_int", present ? graph.numbers.at(name) : Ints(), present);
    }
}

SymbolDom printSymbol(const SymbolJson& graph) {
    const char* usualKey = graph.firstGeneration                                                        ? "param"
                           : graph.mxnetVersion.value_or(firstVersionWithAttrs) < firstVersionWithAttrs ? "attr"
                                                                                                        : "attrs";
    SymbolDom nodes = SymbolDom::array();
    std::vector<std::size_t> variables;
    std::vector<std::size_t> totals{0};
    for (const SymbolJson::Item& item : graph.nodes) {
        SymbolDom node = recordedObject(item.record);
        node["op"] = item.op;
        node["name"] = item.name;
        overlayAttributes(node, item.attributes, usualKey);
        node["inputs"] = printEntries(item.inputs, listIn(node, "inputs", false), graph.firstGeneration);
        if (graph.firstGeneration && item.record.empty()) {
            node.emplace("param", SymbolDom::object());
            node["backward_source_id"] = -1;
        }
        if (!item.controlDeps.empty() || node.contains("control_deps")) node["control_deps"] = item.controlDeps;
        for (const SymbolJson& subgraph : item.subgraphs) node["subgraphs"].push_back(printSymbol(subgraph));
        if (item.isVariable()) variables.push_back(nodes.size());
        totals.push_back(totals.back() + item.outputCount);
        nodes.push_back(std::move(node));
    }
    SymbolDom root = recordedObject(graph.record);
    root["nodes"] = SymbolDom::array();
    root["arg_nodes"] = variables;
    if (!graph.firstGeneration || root.contains("node_row_ptr") || !graph.layouts.empty())
        root["node_row_ptr"] = totals;
    root["heads"] = printEntries(graph.heads, listIn(root, "heads", false), graph.firstGeneration);
    printGraphAttributes(root, graph);
    root["nodes"] = std::move(nodes);  // Last, since an ordered object copies its values as it grows.
    return root;
}

std::string compactSymbolText(const SymbolDom& value) {
    return value.dump(-1, ' ', false, SymbolDom::error_handler_t::replace);
}

}  // namespace

bool looksLikeSymbolJson(std::string_view text) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    const auto first = text.find_first_not_of(" \t\r\n");
    const auto mentions = [&](std::string_view key) { return text.find(key) != text.npos; };
    return first != text.npos && text[first] == '{' &&
           (mentions("\"arg_nodes\"") || (mentions("\"nodes\"") && (mentions("\"heads\"") || mentions("\"null\""))));
}

SymbolJson parseSymbolJson(std::string_view text, Strings& warnings) {
    requireJsonWithinLimits(text, maxAttributes);
    SymbolDom root;
    try {
        root = SymbolDom::parse(text);
    } catch (const SymbolDom::exception& error) {
        const std::string_view message = error.what();
        throw Error("its JSON is damaged or truncated: {:.200}", message.substr(message.find("] ") + 2));
    }
    return parseSymbol(root, warnings, 0);
}

std::string printSymbolJson(const SymbolJson& graph) {
    const SymbolDom root = printSymbol(graph);
    std::string text;
    for (auto item = root.begin(); item != root.end(); ++item) {
        text += fmt::format("{}\n  {}: ", text.empty() ? "{" : ",", compactSymbolText(item.key()));
        if (item.key() != "nodes" || item->empty()) {
            text += compactSymbolText(*item);
            continue;
        }
        for (const SymbolDom& node : *item)
            text += (&node == &item->front() ? "[\n    " : ",\n    ") + compactSymbolText(node);
        text += "\n  ]";
    }
    return text + "\n}\n";
}

SymbolJsonStyle styleOfSymbolJson(std::string_view record) {
    SymbolDom root = recordedObject(record);
    return {!listIn(root, "nodes", false).empty(), graphAttribute(root, "shape") != nullptr,
            graphAttribute(root, "dltype") != nullptr, graphAttribute(root, "dtype") != nullptr};
}

}  // namespace graphstep
