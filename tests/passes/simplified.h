#pragma once

#include "passes/jobs/verify.h"
#include "passes/simplify/rewrite.h"

namespace graphstep::test {

/// A model after Simplify.
class Simplified {
public:
    explicit Simplified(const Model& model, SimplifyOptions options = {}, InferOptions sizes = {});

    const Analysis& analysis() const { return m_analysis; }
    Revision end() const { return m_analysis.end(); }
    const Model& model() const { return m_model; }
    /// The main graph's, sorted and without constants: "Conv Relu".
    std::string operators() const;
    /// What is wrong with the result: it is not verified, or its export can be simplified further. Empty if nothing is.
    std::string fault(const std::string& exportName = "simplified.onnx") const;

private:
    Analysis m_analysis;
    Model m_model;
};

}  // namespace graphstep::test
