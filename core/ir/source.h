#pragma once

#include "core/ir/attribute.h"
#include "core/ir/layout.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graphstep {

/// Says that a node runs in another layout than its attributes are written for, because its dialect cannot spell that
/// layout. It means: undo each input's change, apply the operator as written, and make each output's change.
struct Wrapping {
    LayoutChange change;
    std::vector<LayoutChange> inputs;  ///< By the node's own input order.
    std::vector<LayoutChange> outputs;

    bool operator==(const Wrapping&) const = default;
};

using Metadata = std::vector<std::pair<std::string, std::string>>;

/// A node or variable as its file spells it. Never changed: an edit makes a new one.
struct Source {
    std::string dialect;  ///< onnx, nnvm, mxnet, tensorflow or tflite.
    std::string domain;   ///< Empty for the dialect's standard operators.
    std::string type;
    int version = 0;  ///< Of the domain's operator set. 0 means the newest.
    std::vector<Attribute> attributes;
    /// The function that the node calls, with the call's attributes filled in.
    std::optional<Region> body;
    std::optional<Wrapping> wrapping;
    /// Notes that do not change the meaning.
    Metadata metadata;
    /// The original bytes, from which an export copies the fields that we do not know.
    SharedBytes record;

    const AttributeValue* find(std::string_view name) const;
    void set(const std::string& name, AttributeValue value);
    void erase(std::string_view name);
    /// The type, after its domain if it has one: "com.microsoft.FusedConv".
    std::string qualifiedType() const;
    /// The body and every attribute that holds a graph, with their names.
    std::vector<std::pair<std::string, Region>> regions() const;
};

}  // namespace graphstep
