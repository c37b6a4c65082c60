#include "core/formats/user_operator.h"

namespace graphstep {
namespace {

struct UserShapeFamily {
    static constexpr std::string_view family = "UserOperator";
    static constexpr Category category = Category::Other;

    std::shared_ptr<const UserOperator> definition;
    UserAttributes attributes;

    void infer(Inference& facts) const {
        facts.acceptSequences();
        definition->shape(facts, attributes);
    }
    bool operator==(const UserShapeFamily&) const = default;
};

struct UserKernelFamily : UserShapeFamily {
    void run(Execution& io) const { definition->kernel(io, attributes); }
    /// Nothing says that a user's kernel gives the same result twice.
    bool deterministic() const { return false; }
    bool operator==(const UserKernelFamily&) const = default;
};

template <class Family>
void bindUserFamily(Dialect& rules, const std::shared_ptr<const UserOperator>& definition, Signature signature) {
    Binding& binding = rules.addBinding(definition->type);
    *binding.signature = std::move(signature);
    Family preset;
    preset.definition = definition;
    Row<Family>(binding, std::move(preset)).readOnly().custom([](NodeReader& reader, Family& family) {
        for (const Location& location : family.definition->attributes)
            family.attributes.values[location.name] = detail::spellingAt(reader, location);
    });
}

}  // namespace

const AttributeValue& UserAttributes::operator[](std::string_view name) const {
    const auto found = values.find(name);
    if (found == values.end()) throw Error("its rule reads the attribute '{}', which is not declared", name);
    return found->second;
}

void registerOperator(Dialect& rules, UserOperator definition) {
    if (!definition.shape) throw Error("the operator {} has no shape rule", definition.type);
    if (definition.outputs.empty()) throw Error("the operator {} has no output", definition.type);
    Signature signature{definition.inputs, definition.outputs};
    const auto shared = std::make_shared<const UserOperator>(std::move(definition));
    if (shared->kernel)
        bindUserFamily<UserKernelFamily>(rules, shared, std::move(signature));
    else
        bindUserFamily<UserShapeFamily>(rules, shared, std::move(signature));
}

}  // namespace graphstep
