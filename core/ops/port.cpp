#include "core/ops/inference.h"

namespace graphstep {
namespace {

Size sizeReadFrom(const Place& place, Dim value) {
    if (!place.value) return value;
    return Size(std::make_shared<const Formula>(Formula{Formula::Kind::Read, std::move(value), place}));
}

}  // namespace

const Fact& Port::fact() const {
    static const Fact unknown;
    return m_fact ? *m_fact : unknown;
}

Size Port::operator[](std::int64_t axis) const {
    if (!rank()) return {};
    const int index = Axis(axis).resolve(*rank());
    return sizeReadFrom({m_value, Place::Aspect::Dim, index}, (*m_fact->shape)[index]);
}

Sizes Port::dims() const {
    Sizes result;
    result.reserve(rank().value_or(0));
    for (int axis = 0; axis < rank().value_or(0); ++axis) result.push_back((*this)[axis]);
    return result;
}

Size Port::count() const {
    return rank() ? product(dims()) : Size();
}

std::optional<std::vector<Element>> Port::elements() const {
    if (fact().contents) return fact().contents->elements();
    const auto count = fact().count().constant();
    if (!count || *count < 0 || *count > maxSymbolicElements) return std::nullopt;
    return std::vector<Element>(*count);
}

std::optional<Sizes> Port::integers() const {
    const auto all = elements();
    if (!all) return std::nullopt;
    Sizes result;
    result.reserve(all->size());
    for (int index = 0; index < all->size(); ++index)
        result.push_back(sizeReadFrom({m_value, Place::Aspect::Element, index}, (*all)[index].integer()));
    return result;
}

std::optional<Ints> Port::constants() const {
    if (fact().exact()) return fact().exact()->integers();
    return fact().count() == Dim(0) ? std::optional(Ints()) : std::nullopt;
}

std::optional<Reals> Port::reals() const {
    if (fact().exact()) return fact().exact()->reals();
    return fact().count() == Dim(0) ? std::optional(Reals()) : std::nullopt;
}

}  // namespace graphstep
