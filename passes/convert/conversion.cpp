#include "passes/convert/conversion.h"

#include <fmt/format.h>

namespace graphstep::converting {
namespace {

class FixedWords final : public Explanation {
public:
    explicit FixedWords(StepText text) : m_text(std::move(text)) {}
    StepText describe(const Revision& /*after*/) const override { return m_text; }

private:
    StepText m_text;
};

/// "PAD and CONV_2D", or "2 ADD, MUL and 2 TANH"
std::string typesText(const Strings& types) {
    Strings distinct;
    for (const std::string& type : types)
        if (std::ranges::count(distinct, type) == 0) distinct.push_back(type);
    for (std::string& type : distinct)
        if (const auto count = std::ranges::count(types, type); count > 1) type = fmt::format("{} {}", count, type);
    const std::string last = distinct.back();
    distinct.pop_back();
    return distinct.empty() ? last : fmt::format("{} and {}", fmt::join(distinct, ", "), last);
}

}  // namespace

StepText Conversion::describe(const Revision& after) const {
    constexpr std::size_t maxInTitle = 3;
    StepText text;
    text.title << Sentence::Part{.text = name, .node = after.history().step(after.step()).node} << ": " << type;
    if (parts.size() > maxInTitle) {
        text.title << fmt::format(" becomes {} nodes", parts.size());
        text.detail << fmt::format("They are {}. ", typesText(parts));
    } else {
        text.title << (parts.empty() ? " needs no node" : " becomes " + typesText(parts));
    }
    for (const std::string& remark : remarks) text.detail << remark << " ";
    for (const std::string& clause : differences) text.detail << fmt::format("The result may differ if {}. ", clause);
    return text;
}

std::shared_ptr<const Explanation> explained(Sentence title, Sentence detail) {
    return std::make_shared<FixedWords>(StepText{std::move(title), std::move(detail)});
}

}  // namespace graphstep::converting
