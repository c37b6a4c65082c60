#include "passes/layout/classic_rules.h"

#include "core/ir/error.h"
#include "core/ops/layout_question.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/normalization.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/layout_transform.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/transpose.h"
#include "passes/layout/written_layouts.h"

#include "core/ir/dialect.h"
#include <array>

namespace graphstep {
namespace {

/// NNVM's operators that pin their first input and leave their outputs undefined.
constexpr auto losingOperators =
    std::to_array<std::string_view>({"flatten", "reshape", "reshape_like", "squeeze", "expand_dims", "expand_like",
                                     "split", "broadcast_to", "sum", "max", "min", "clip", "greater", "less"});

/// One application of a rule. An Error is where the original aborts.
class ClassicRules {
public:
    ClassicRules(const Revision& inferred, const Node& node, const std::vector<Layout>& last, ClassicAnswer& answer)
        : m_inferred(inferred), m_node(node), m_last(last), m_answer(answer),
          m_inNnvm(traitsOf(node.source->dialect).hasLayoutRules) {}

    void apply() {
        const Operator* op = m_node.meaning.op.get();
        const auto absent = [&](int position) { return position < 0 || !m_node.inputs[position]; };
        const std::vector<int>& data = m_node.meaning.dataInputs;
        if (m_node.meaning.status != Meaning::Status::Whole || data.empty() || absent(data[0]) ||
            m_node.outputs.empty())
            return noRule();
        if (m_inNnvm && std::ranges::count(losingOperators, m_node.source->type) > 0) return pinning(false);
        if (const auto* elementwise = op->as<Elementwise>()) return combining(*elementwise);
        if (const auto* pooling = op->as<Pooling>()) return pool(*pooling);
        if (const auto* norm = op->as<BatchNormalization>(); norm && norm->perChannel) return batchNorm(*norm);
        if (const auto* transpose = op->as<Transpose>()) return transposing(*transpose);
        if (const auto* dot = op->as<Dot>(); dot && dot->reversesAxes) return product(*dot);
        if (const auto* transform = op->as<LayoutTransform>()) return transforming(transform->change);
        if (op->as<Unary>() || op->as<Clip>() || op->as<Cast>() || op->as<Dropout>() || op->as<Identity>() ||
            op->as<Softmax>())
            return following();
        if (op->as<Concat>()) return joining();
        if (const Layout own = definedLayout(m_inferred, m_node); own.defined()) return stating(own);
        if (op->as<Dense>() || op->as<Pad>()) return pinning(true);
        m_inNnvm ? noRule() : pinning(false);
    }

private:
    int positionOf(int index) const { return m_node.meaning.dataInputs[index]; }
    int dataCount() const { return static_cast<int>(m_node.meaning.dataInputs.size()); }
    /// Starts as what arrives.
    Layout& request(int index) { return m_answer.requested[positionOf(index)]; }
    const Layout& last(int index) const { return m_last[positionOf(index)]; }
    Layout& output() { return m_answer.outputs[0]; }

    void say(std::string_view rule, std::string reason, bool follows = false) {
        m_answer.rule = rule;
        m_answer.reason = std::move(reason);
        m_answer.follows = follows;
    }
    void pin(int index) {
        if (last(index).defined()) request(index) = last(index);
    }
    std::string pinReason(std::string_view why, int index = 0) const {
        return fmt::format("{}, so it {}", why,
                           last(index).defined() ? "asks for the layout of the previous run"
                                                 : "would ask for the layout of the previous run, but there was none");
    }

    void noRule() { say("none", "has no layout rule, so it takes what arrives and says nothing of its outputs"); }

    void following() {
        say("follow",
            m_node.meaning.op->as<Softmax>()
                ? "takes whatever arrives and passes that layout on"
                : "works on each element, so it takes whatever arrives and passes that layout on",
            true);
        if (request(0).defined()) std::ranges::fill(m_answer.outputs, request(0));
    }

    void pinning(bool passesOn) {
        say("pin", pinReason("depends on where each axis is"));
        pin(0);
        if (passesOn && request(0).defined()) output() = request(0);
    }

    void joining() {
        say("pin each", pinReason("joins along a numbered axis"));
        for (int index = 0; index < dataCount(); ++index)
            if (positionOf(index) >= 0) pin(index);
    }

    void stating(const Layout& own) {
        say("stated", fmt::format("is written for {}", own.text()));
        request(0) = output() = own;
        const LayoutAnswer ports = ask(*m_node.meaning.op, LayoutQuestion(PortFacts(m_inferred, m_node), {own, own}));
        if (!ports) return;
        for (int index = 1; index < dataCount(); ++index)
            if (positionOf(index) >= 0) request(index) = ports.inputs[index].to;
        output() = ports.outputs[0].to;
    }

    void transforming(const LayoutChange& change) {
        say("stated", fmt::format("converts from {}", change.from.text()));
        request(0) = change.from;
        output() = change.to;
    }

    void combining(const Elementwise& op) {
        if (dataCount() == 1) return following();
        if (dataCount() > 2 || m_node.source->type == "elemwise_sum" || op.broadcasting == Broadcasting::OntoFirst)
            return pinning(true);
        if (op.broadcasting == Broadcasting::AlongAxis) return alongChannels(op.axis.value_or(Axis(1)));
        if (op.broadcasting == Broadcasting::None) return agreeing();
        // Other dialects spell NNVM's scalar operators so.
        for (const int index : {0, 1}) {
            const Fact& other = m_inferred.fact(m_node.inputs[positionOf(1 - index)]);
            if (m_inNnvm || other.count() != Dim(1) || other.rank() >= request(index).rank()) continue;
            say("follow", "combines each element with one number, so it takes whatever arrives", true);
            output() = request(index);
            return;
        }
        broadcasting();
    }

    void agreeing() {
        Layout& left = request(0);
        Layout& right = request(1);
        say("agree", "pairs elements by position, so its inputs need one layout: the left one's, if that has any",
            true);
        if (left.defined() && right.defined() && !left.convertibleTo(right)) {
            if (!last(0).defined() || last(0) != last(1))
                throw Error("its inputs are {} and {}, which do not convert, and no previous run gave them one layout",
                            left.text(), right.text());
            left = last(0);
        }
        right = left = left.defined() ? left : right;
        if (left.defined()) output() = left;
    }

    void broadcasting() {
        if (!request(0).defined() || !request(1).defined()) {
            const int known = request(0).defined() ? 0 : 1;
            say("pin", pinReason("broadcasts against a tensor of unknown layout", known));
            if (request(known).defined()) pin(known);
            return;
        }
        const int wide = request(1).without(request(0).primals()).defined() ? 1 : 0;
        const Layout whole = request(wide);
        Layout& narrow = request(1 - wide);
        say("broadcast",
            fmt::format("lines its inputs up from the last axis, so the other one must be the end of {}", whole.text()),
            true);
        const Layout end = whole.only(narrow.primals());
        if (!end.convertibleTo(narrow) ||
            !std::equal(end.entries().rbegin(), end.entries().rend(), whole.entries().rbegin()))
            throw Error("{} and {} cannot be lined up from the last axis", request(0).text(), request(1).text());
        narrow = end;
        output() = whole;
    }

    void pool(const Pooling& op) {
        const Layout own = definedLayout(m_inferred, m_node);
        Layout& data = request(0);
        const auto staysPut = [&](char axis) { return data.blockOf(axis) == 0 && data.find(axis) == own.find(axis); };
        const bool blocksFit = data.rank() == own.rank() ? !data.blocked() && !own.blocked()
                                                         : op.allowsTrailingBlock && data.rank() == own.rank() + 1 &&
                                                               data.entries().back().isBlock();
        const bool keeps = data.convertibleTo(own) && blocksFit && !op.givesIndices &&
                           std::ranges::all_of(own.without("NC").primals(), staysPut);
        say("pool",
            keeps ? fmt::format("keeps what arrives, since H and W are whole and where {} has them", own.text())
                  : fmt::format("needs H and W whole and where {} has them", own.text()),
            true);
        if (!keeps) data = own;
        output() = data;
    }

    static bool channelsAt(const Layout& layout, Axis axis) {
        return layout.find('C') == axis.value() + (axis.value() < 0 ? layout.rank() : 0);
    }

    void batchNorm(const BatchNormalization& op) {
        Layout& data = request(0);
        const bool blocksFit = !data.blocked() || (op.allowsTrailingBlock && data.rank() == data.primals().size() + 1 &&
                                                   data.entries().back().letter == 'c');
        const bool keeps = !data.defined() || (channelsAt(data, op.axis) && blocksFit);
        const std::string need =
            fmt::format("needs C at axis {}, with no block but one of C at the end", op.axis.value());
        say("batch norm",
            keeps ? need + ", so it keeps the data as it arrives and wants its parameters blocked alike"
                  : pinReason(need),
            true);
        if (!keeps && !last(0).defined())
            throw Error("it {}, but gets {}, and there is no previous run to go back to", need, data.text());
        if (!keeps) data = last(0);
        const Layout parameters = data.blockOf('C') == 0 ? Layout("C") : data.only("C");
        for (int index = 1; index < dataCount(); ++index)
            if (positionOf(index) >= 0) request(index) = parameters;
        const Layout result = data.defined() ? data : output();
        std::ranges::fill(m_answer.outputs, parameters);
        output() = result;
    }

    void alongChannels(Axis axis) {
        pinning(true);
        if (request(0).defined() && (!channelsAt(request(0), axis) || request(0).blockOf('C') != 0))
            throw Error("it needs C whole and at axis {}, but gets {}", axis.value(), request(0).text());
        request(1) = Layout("C");
    }

    void transposing(const Transpose& op) {
        pinning(false);
        if (request(0).defined()) output() = request(0).permuted(op.permutation(request(0).rank()));
    }

    void product(const Dot& op) {
        say("pin each", pinReason("contracts numbered axes"));
        std::string letters;
        for (const int index : {0, 1}) pin(index);
        for (const int index : {0, 1}) {
            if (request(index).rank() < 2 || request(index).blocked()) return;
            std::string side = request(index).text();
            if (index == 0 ? op.transposeLeft : op.transposeRight) std::ranges::reverse(side);
            letters += side.substr(index, side.size() - 1);
        }
        output() = Layout(letters);
    }

    const Revision& m_inferred;
    const Node& m_node;
    const std::vector<Layout>& m_last;
    ClassicAnswer& m_answer;
    bool m_inNnvm;
};

}  // namespace

ClassicAnswer classicRule(const Revision& inferred, const Node& node, std::vector<Layout> arriving,
                          const std::vector<Layout>& last, std::vector<Layout> outputs) {
    ClassicAnswer answer{arriving, outputs};
    try {
        ClassicRules(inferred, node, last, answer).apply();
    } catch (const Error& error) {
        return {std::move(arriving), std::move(outputs), answer.rule, answer.reason, false, error.what()};
    }
    return answer;
}

}  // namespace graphstep
