#include "core/formats/pytorch/operator_table.h"

#include "core/formats/pytorch/pytorch.h"
#include "core/ops/control/if.h"
#include "core/ops/control/loop.h"
#include "core/ops/control/scan.h"

#include <ranges>

namespace graphstep {
namespace pytorch {
namespace {

Strings alternativesOf(std::string_view text) {
    Strings names;
    for (const auto name : std::views::split(text, '|')) names.emplace_back(name.begin(), name.end());
    return names;
}

bool takeMark(std::string& port, std::string_view mark) {
    const std::size_t at = port.find(mark);
    if (at != port.npos) port.erase(at, mark.size());
    return at != port.npos;
}

/// These say where a tensor lives or how gradients are taken, and never change a number.
bool isPlacement(std::string_view attribute) {
    constexpr std::string_view names[] = {"layout",        "device",      "pin_memory", "memory_format",
                                          "non_blocking",  "copy",        "implicit",   "cudnn_enable",
                                          "cudnn_enabled", "sparse_grad", "sparse",     "scale_grad_by_freq"};
    return std::ranges::count(names, attribute) > 0;
}

void addControlFlow(OperatorTable& table) {
    table.bind<If>("cond(pred) -> results*")
        .field(&If::thenBranch, attribute("true_fn"))
        .field(&If::elseBranch, attribute("false_fn"));
    table.bind<While>("while_loop(state*) -> results*")
        .field(&While::condition, attribute("cond_fn"))
        .field(&While::body, attribute("body_fn"));
    table.bind<Scan>("scan|map_impl(state_and_scanned*) -> results*")
        .field(&Scan::body, attribute("body"))
        .field(&Scan::scannedInputs, attribute("scanned_inputs"));
}

const OperatorTable& operatorTable() {
    static const OperatorTable table;
    return table;
}

}  // namespace

OperatorTable::OperatorTable() {
    dialect.isAnnotation = isPlacement;
    dialect.wraps = true;
    for (const auto add :
         {addPointwiseOperators, addNumberOperators, addCreationOperators, addMovementOperators, addIndexingOperators,
          addReductionOperators, addProductOperators, addWindowOperators, addResamplingOperators,
          addNormalizationOperators, addSequenceOperators, addGradientOperators, addControlFlow})
        add(*this);
}

RowOutline OperatorTable::declare(std::string_view outline) {
    RowOutline plain(outline);
    const Strings names = alternativesOf(plain.type);
    plain.type = names.front();
    OperatorSchema schema;
    for (std::string& port : plain.inputs) {
        const bool isPromoted = takeMark(port, "^");
        const bool isList = takeMark(port, "[]");
        const std::string arity = takeMark(port, "?") ? "?" : takeMark(port, "*") ? "*" : "";
        const Strings spellings = alternativesOf(port);
        for (const std::string& spelling : spellings) {
            schema.renamed[spelling] = spellings.front();
            if (isPromoted) schema.promoted.push_back(spelling);
        }
        if (isList) schema.lists.push_back(spellings.front());
        port = spellings.front() + arity;
    }
    for (Location& location : plain.attributes)
        if (location.fallback == AttributeValue(std::string("*"))) {
            schema.statesResultType = true;
            location.fallback = {};
        }
    schema.inputs = portsNamed(plain.inputs);
    schema.outputs = portsNamed(plain.outputs);
    m_last = schemas.try_emplace(plain.type, std::make_shared<OperatorSchema>(std::move(schema))).first->second;
    for (const std::string& name : names)
        for (const std::string& other : {name, name + '_'})
            if (schemas.try_emplace(other, m_last).second) m_otherNames[plain.type].push_back(other);
    return plain;
}

void OperatorTable::addAliases(const std::string& type) {
    for (const std::string& name : m_otherNames[type]) dialect.alias(name, type);
}

Row<Composite> OperatorTable::define(std::string_view outline, Category category, const char* sentence,
                                     void (*lower)(CompositeCall&), bool isRandom) {
    const RowOutline plain = declare(outline);
    Row<Composite> row = bindComposite(
        dialect, plain, {.sentence = sentence, .category = category, .lower = lower, .isRandom = isRandom});
    addAliases(plain.type);
    return row;
}

const OperatorSchema* schemaOf(const std::string& qualifiedType) {
    const auto& schemas = operatorTable().schemas;
    const auto found = schemas.find(qualifiedType);
    return found == schemas.end() ? nullptr : found->second.get();
}

}  // namespace pytorch

const Dialect& pytorchDialect() {
    return pytorch::operatorTable().dialect;
}

}  // namespace graphstep
