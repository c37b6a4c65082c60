#include "core/ops/operator.h"
#include "core/ir/error.h"

namespace graphstep {

OperatorPtr adoptOperator(const Operator* op) {
    return OperatorPtr(op);
}

OperatorPtr canonicalForm(const OperatorPtr& op, const PortFacts& ports) {
    try {
        const OperatorPtr form = op->canonical(ports);
        return form ? form : op;
    } catch (const Error&) {
        return op;  // It does not fit these inputs, which is for inference to report.
    }
}

}  // namespace graphstep
