#pragma once

#include "core/ir/source.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace graphstep {

/// The graph JSON of NNVM, TVM and MXNet as plain data, the same for every generation.
struct SymbolJson {
    /// One output of one node.
    struct Entry {
        std::size_t node = 0;
        std::size_t output = 0;
        /// How often the variable has been mutated. Written only where the node's record has no version to keep.
        int version = 0;
    };
    struct Item {
        std::string op;
        std::string name;
        Metadata attributes;
        std::vector<Entry> inputs;
        std::vector<std::size_t> controlDeps;
        std::vector<SymbolJson> subgraphs;
        std::size_t outputCount = 0;  ///< 0 if the file does not say.
        std::string record;           ///< The node's JSON, over which a printed node is written.

        bool isVariable() const { return op == "null"; }
    };

    std::vector<Item> nodes;
    std::vector<Entry> heads;
    std::optional<int> mxnetVersion;
    bool numpyShapes = false;
    /// MXNet up to 0.8: `param`, entries of two numbers and no auxiliary inputs.
    bool firstGeneration = false;

    /// Graph attributes with an item for each entry. Empty if absent.
    std::vector<Ints> shapes;
    Strings layouts;
    Strings typeNames;
    std::map<std::string, Ints> numbers;  ///< `dtype`, `storage_id` and the like.

    std::string record;  ///< The top-level JSON with its long lists emptied; one stub node marks the first generation.
};

bool looksLikeSymbolJson(std::string_view text);
/// Every entry and control dependency of the result names an existing node. Throws Error with the place.
SymbolJson parseSymbolJson(std::string_view text, Strings& warnings);
/// Overlays the records, so the result is of the generation that they came from and keeps their unknown fields.
std::string printSymbolJson(const SymbolJson& graph);

/// The top-level record alone: the generation, and which of the lists for each entry the file had.
struct SymbolJsonStyle {
    bool firstGeneration = false;
    bool storesShapes = false;
    bool storesTypeNames = false;
    bool storesTypeCodes = false;
};
SymbolJsonStyle styleOfSymbolJson(std::string_view record);

}  // namespace graphstep
