#pragma once

#include "core/formats/binding/translate.h"
#include "core/ir/history.h"
#include "tests/support/model_folder.h"

namespace graphstep::test {

/// A graph in another dialect, translated node by node.
struct TranslatedModel {
    /// Throws Error if a node that `results` need cannot be translated.
    TranslatedModel(const Revision& inferred, const std::vector<ValueId>& results, const OperatorSet& target);

    /// The nodes' types, such as "Conv Relu".
    std::string types() const;
    /// Exports it in its own format, and runs that file. Inputs that it does not read are left out.
    std::vector<Tensor> run(const ModelFolder& folder, std::vector<NamedTensor> inputs) const;

    std::shared_ptr<Graph> graph = std::make_shared<Graph>();
    std::vector<std::string> differences;
};

/// A recent version of each dialect.
std::vector<OperatorSet> everyOperatorSet();

}  // namespace graphstep::test
