#include "views/panels/tensor_rows.h"

#include "views/common/format.h"
#include "views/common/page.h"
#include "views/dialogs/prompts.h"

namespace graphstep {

TensorRows::TensorRows(const Workspace& workspace, QWidget* parent, Revision at)
    : m_workspace(workspace), m_parent(parent), m_at(std::move(at)),
      m_showsDeclared(workspace.cursor.stage() == Stage::model()) {}

Fact TensorRows::fact(ValueId id) const {
    const Value& value = m_at.value(id);
    if (!m_showsDeclared) return m_at.fact(id);
    if (!value.weight) return value.stored;
    const Fact& inferred = m_workspace.analysis().inferred().fact(id);
    return inferred.exact() ? inferred : Fact::of(value.weight->dtype, value.weight->extents);
}

void TensorRows::addShape(Page& page, ValueId id) const {
    const Fact known = fact(id);
    const auto askAbout = [&](const QString& text, int axis, const QString& tip) {
        page.action(text, [&cursor = m_workspace.cursor, id, axis] { cursor.ask({id, axis}); }, tip);
    };
    if (m_showsDeclared && !known.shape && !known.sequence) {
        page.text(QObject::tr("no declared shape"), Tone::Muted);
    } else if (m_showsDeclared || known.sequence || known.rank() == 0) {
        page.text(shortened(known.displayShape()));
    } else if (!known.shape) {
        askAbout(QObject::tr("unknown shape"), -1, QObject::tr("Why is it unknown?"));
    } else {
        const Notation& notation = m_workspace.notation();
        for (int axis = 0; const Dim& size : *known.shape) {
            const std::string name = notation.text(size);
            const bool isAbbreviated = name != notation.inFull(size);
            if (axis > 0) page.text(QStringLiteral("\u2009×\u2009"), Tone::Muted);
            askAbout(shortened(isAbbreviated ? name : size.displayAsFactor(), 120), axis++,
                     isAbbreviated ? plainMarkup(shortened(name + " = " + notation.inFull(size), 400))
                                   : QObject::tr("Why this size?"));
        }
    }
    if (m_at.layout(id).defined()) page.text(" ").layout(m_at.layout(id));
}

void TensorRows::addContents(Page& page, ValueId id, NodeId reader) const {
    const QString text = shortened(fact(id).contents->text(), 160);
    if (canEditConstant(m_workspace, id))
        page.action(
            text,
            [workspace = m_workspace, parent = m_parent, id, reader] { promptConstant(workspace, parent, id, reader); },
            QObject::tr("Edit"));
    else
        page.text(text);
}

void TensorRows::addTensor(Page& page, ValueId id, NodeId reader) const {
    const Value& value = m_at.value(id);
    const Fact known = fact(id);
    page.link(m_at.link(id)).text("\n");
    if (known.dtype != DType::Unknown) page.text(qtText(nameOf(known.dtype)) + "  ", Tone::Muted);
    const std::int64_t mostElementsInline = isInteger(known.dtype) ? 16 : 4;
    const bool isInline = known.contents && known.count().constant().value_or(0) <= mostElementsInline;
    if (!isInline || known.rank() > 1) addShape(page, id);
    if (isInline)
        addContents(page.text(known.rank() > 1 ? " = " : ""), id, reader);
    else if (value.kind == Value::Kind::Weight && !(value.weight && value.weight->available()))
        page.text(QObject::tr("  no data"), Tone::Notice);
}

void TensorRows::addList(Page& page, const QString& heading, const std::vector<ValueId>& ids, std::size_t most) const {
    if (!ids.empty()) page.heading(heading);
    for (const ValueId id : std::span(ids).first(std::min(ids.size(), most))) addTensor(page.paragraph(), id);
    if (ids.size() > most) page.paragraph().text(QObject::tr("and %1 more").arg(ids.size() - most), Tone::Muted);
}

}  // namespace graphstep
