#include "passes/layout/step_words.h"

#include "core/ir/dim/quantity_text.h"
#include "core/ir/history.h"

#include <fmt/format.h>

namespace graphstep {
namespace {

class LayoutStepWords final : public Explanation {
public:
    explicit LayoutStepWords(LayoutStep step) : m_step(std::move(step)) {}

    StepText describe(const Revision& after) const override {
        StepText text{.ports = m_step.ports, .line = m_step.line, .variables = m_step.variables};
        const NodeId node = after.history().step(after.step()).node;
        switch (m_step.kind) {
        case LayoutStep::Kind::Given: given(text, after); break;
        case LayoutStep::Kind::Labelled: labelled(text, after, node); break;
        case LayoutStep::Kind::Inserted: inserted(text, after, node); break;
        case LayoutStep::Kind::Visited: visited(text, after, node); break;
        case LayoutStep::Kind::Cancelled: cancelled(text, after, node); break;
        case LayoutStep::Kind::Delivered: delivered(text, after); break;
        }
        return text;
    }

    bool convertsWeight() const { return m_step.kind == LayoutStep::Kind::Inserted && m_step.constant; }

private:
    /// "conv1 is asked to run in NHWC."
    void addReason(Sentence& sentence, const Revision& after, NodeId node) const {
        sentence << after.link(node) << " " << m_step.reason << ".";
    }

    /// "relu produces NHWC", or "image arrives as NCHW".
    static void addOrigin(Sentence& sentence, const Revision& after, ValueId value) {
        const Value& arriving = after.value(value);
        if (arriving.producer && !arriving.weight)
            sentence << after.link(arriving.producer) << " produces ";
        else
            sentence << after.link(value) << (arriving.kind == Value::Kind::Input ? " arrives as " : " is stored as ");
        sentence << after.layout(value).text();
    }

    void given(StepText& text, const Revision& after) const {
        addOrigin(text.title, after, m_step.value);
        text.detail << after.link(m_step.value) << " is supplied as " << after.layout(m_step.value).text();
        if (m_step.change.changes())
            text.detail << ", so it is " << shapeSentence(after.fact(m_step.value)) << ". The model was written for "
                        << m_step.change.from.text();
        text.detail << ".";
    }

    void labelled(StepText& text, const Revision& after, NodeId node) const {
        const std::string layout = after.layout(m_step.value).text();
        text.title << after.link(m_step.value) << " is taken to be " << layout;
        text.detail << after.link(m_step.value) << " had no layout, and " << after.link(node) << " requests " << layout
                    << ". So it is labelled " << layout
                    << " and nothing is inserted. Later readers receive that label.";
    }

    void inserted(StepText& text, const Revision& after, NodeId node) const {
        const ValueId result = after.node(m_step.transform).outputs[0];
        text.title << Sentence::Part{(m_step.constant ? "Converted a weight " : "Inserted ") + m_step.change.text(),
                                     m_step.transform}
                   << (m_step.constant ? " for " : " before ");
        addOrigin(text.detail, after, m_step.value);
        text.detail << ", but ";
        if (node) {
            text.title << after.link(node);
            text.detail << after.link(node) << " needs " << m_step.change.to.text() << ": this "
                        << after.node(node).source->type << " " << m_step.reason << ".";
        } else {
            text.title << "the output " << after.link(result);
            text.detail << "the caller expects the output " << after.link(result) << " in " << m_step.change.to.text()
                        << ".";
        }
        const Fact& fact = after.fact(m_step.value);
        if (m_step.constant)
            text.detail << " It is a constant, so it is converted once and adds nothing to a run.";
        else if (fact.shape && !m_step.change.movesElements(*fact.shape))
            text.detail << " Only axes of size 1 change places, so no element moves.";
        else if (fact.byteCount().known())
            text.detail << " Each run moves " << bytesText(fact.byteCount()) << ".";
    }

    void visited(StepText& text, const Revision& after, NodeId id) const {
        const Node& node = after.node(id);
        const Layout layout = node.outputs.empty() ? Layout() : after.layout(node.outputs[0]);
        text.title << after.link(id);
        if (!m_step.problem.empty())
            text.title << " has a problem";
        else if (m_step.change.changes())
            text.title << " now runs in " << m_step.change.to.text();
        else if (after.history().step(after.step()).kind == Step::Kind::Changed && layout.defined())
            text.title << " gives " << layout.text();
        else
            text.title << " is unchanged";

        const auto hasLayout = [](const PortDecision& port) {
            return port.arrives.defined() || port.requested.defined();
        };
        if (layout.defined() || std::ranges::any_of(m_step.ports, hasLayout))
            addReason(text.detail, after, id);
        else
            text.detail << "No operator defines a layout for the tensors of " << after.link(id)
                        << ", so there is nothing to correct.";
        if (layout.defined())
            text.detail << " Its output " << after.link(node.outputs[0]) << " is "
                        << shapeSentence(after.fact(node.outputs[0])) << " in " << layout.text() << ".";
        if (!m_step.problem.empty()) text.detail << "\nProblem: " << m_step.problem << ".";
    }

    void cancelled(StepText& text, const Revision& after, NodeId node) const {
        text.title << "Removed the transpose " << after.link(node);
        text.detail << after.link(node) << " " << m_step.reason << ". Now ";
        addOrigin(text.detail, after, m_step.value);
        if (after.layout(m_step.value) == m_step.change.to)
            text.detail << " already, so it cancels with that change of layout.";
        else
            text.detail << ", and its readers can take that or an existing copy, so it cancels with their change "
                           "of layout.";
        if (const Dim bytes = after.fact(m_step.value).byteCount(); bytes.known())
            text.detail << " Each run saves " << bytesText(bytes) << ".";
    }

    void delivered(StepText& text, const Revision& after) const {
        text.title << "The output " << after.link(m_step.value) << " is " << after.layout(m_step.value).text();
        text.detail << "The tensor already exists in the layout that the caller expects, so that copy takes the name "
                    << after.link(m_step.value) << ".";
    }

    LayoutStep m_step;
};

}  // namespace

bool isWeightConversion(const Step& step) {
    const auto* words = dynamic_cast<const LayoutStepWords*>(step.explanation.get());
    return words && words->convertsWeight();
}

std::shared_ptr<const Explanation> layoutStepWords(LayoutStep step) {
    return std::make_shared<const LayoutStepWords>(std::move(step));
}

}  // namespace graphstep
