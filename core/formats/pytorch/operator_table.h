#pragma once

#include "core/formats/binding/composite_rows.h"

namespace graphstep::pytorch {

/// How the reader lays out a call. All overloads of an operator share one, since they agree on their arguments' names.
struct OperatorSchema {
    bool promotes(const std::string& port) const { return std::ranges::count(promoted, port) > 0; }
    bool takesList(const std::string& port) const { return std::ranges::count(lists, port) > 0; }
    std::string portOf(const std::string& argument) const {
        return renamed.contains(argument) ? renamed.at(argument) : argument;
    }

    PortList inputs;
    PortList outputs;
    /// Ports that are converted to the result's type, or to their common one.
    Strings promoted;
    bool computesInCommonType = false;
    /// Ports that take one number as a list.
    Strings lists;
    /// The ports of arguments that some overload names otherwise.
    std::map<std::string, std::string> renamed;
    /// The attribute that gets the length of a port's list, which a row needs before inference.
    std::map<std::string, std::string> lengths;
    /// The rank of input 0 with a batch axis, where that is optional.
    int batchedRank = 0;
    /// The reader sets the attribute `dtype`.
    bool statesResultType = false;
};

/// Null for an unknown operator.
const OperatorSchema* schemaOf(const std::string& qualifiedType);

/// Declares rows and schemas together, from a RowOutline with these additions:
///
///     names      "abs|absolute(…)". Each also has an in-place form, with an underscore at the end.
///     ports      "self^" is promoted, "start[]" takes a list, and "self|input" has a second name.
///     dtype=*    The result's type, which the reader fills in.
class OperatorTable {
public:
    OperatorTable();

    /// The outline's attributes are those that the row ignores. A second row of an operator repeats its ports.
    template <class Family>
    Row<Family> bind(std::string_view outline, Family preset = {}) {
        const RowOutline plain = declare(outline);
        Binding& binding = dialect.addBinding(plain.type);
        for (const Location& ignored : plain.attributes) binding.ignoredAttributes.push_back(ignored.name);
        addAliases(plain.type);
        return Row<Family>(binding, std::move(preset))
            .inputs(portsNamed(plain.inputs))
            .outputs(portsNamed(plain.outputs));
    }
    Row<Composite> define(std::string_view outline, Category category, const char* sentence,
                          void (*lower)(CompositeCall&), bool isRandom = false);
    /// That of the last row.
    OperatorSchema& schema() { return *m_last; }

    Dialect dialect{"pytorch"};
    std::map<std::string, std::shared_ptr<OperatorSchema>> schemas;

private:
    RowOutline declare(std::string_view outline);
    void addAliases(const std::string& type);

    std::shared_ptr<OperatorSchema> m_last;
    std::map<std::string, Strings> m_otherNames;
};

void addPointwiseOperators(OperatorTable& table);
void addNumberOperators(OperatorTable& table);
void addCreationOperators(OperatorTable& table);
void addMovementOperators(OperatorTable& table);
void addIndexingOperators(OperatorTable& table);
void addReductionOperators(OperatorTable& table);
void addProductOperators(OperatorTable& table);
void addWindowOperators(OperatorTable& table);
void addResamplingOperators(OperatorTable& table);
void addNormalizationOperators(OperatorTable& table);
void addSequenceOperators(OperatorTable& table);
void addGradientOperators(OperatorTable& table);

}  // namespace graphstep::pytorch
