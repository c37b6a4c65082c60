#include "views/common/page.h"

#include "views/common/brief_names.h"
#include "views/common/format.h"
#include "views/common/theme.h"

#include <QObject>
#include <QRegularExpression>

namespace graphstep {
namespace {

constexpr qsizetype longestSentencePart = 2000;

QString styleOf(Tone tone) {
    const Theme& theme = Theme::current();
    switch (tone) {
    case Tone::Plain: return {};
    case Tone::Strong: return "font-weight:600;";
    case Tone::Muted: return "color:" + theme.mutedText.name() + ';';
    case Tone::Good: return "color:" + theme.success.name() + ';';
    case Tone::Bad: return "color:" + theme.problem.name() + ';';
    case Tone::Notice: return "color:" + theme.insertedText.name() + ';';
    }
    return {};
}

/// Lets a shape break only after a ×, and so never inside a size.
QString withSizesUnbroken(const QString& text) {
    static const QRegularExpression expression(QString(R"([^ \n]*(?:[⌈⌊·×−]|\w\+\w)[^ \n]*)"));
    constexpr qsizetype longestUnbroken = 40;
    constexpr QChar wordJoiner(0x2060);
    constexpr QChar zeroWidthSpace(0x200B);
    QString result;
    qsizetype done = 0;
    for (const QRegularExpressionMatch& word : expression.globalMatch(text)) {
        result += text.mid(done, word.capturedStart() - done);
        done = word.capturedEnd();
        const QStringList sizes = word.captured().split(u'×');
        for (const QString& size : sizes) {
            for (qsizetype at = 0; at < size.size(); ++at) {
                const bool mayBreak = at > 0 && size.size() <= longestUnbroken && !size[at].isSurrogate() &&
                                      !(size[at - 1].isLetterOrNumber() && size[at].isLetterOrNumber());
                result += mayBreak ? QString(wordJoiner) + size[at] : QString(size[at]);
            }
            if (&size != &sizes.back()) result += QString(u'×') + zeroWidthSpace;
        }
    }
    return result + text.mid(done);
}

QString styledSpan(const QString& text, const QString& style) {
    return "<span style='white-space:pre-wrap;" + style + "'>" +
           withSizesUnbroken(text).toHtmlEscaped().replace('\n', "<br>") + "</span>";
}

}  // namespace

void Page::openBlock(int above, int below, int indent) {
    const bool first = empty();
    m_markup += m_closing + QString("<p style='margin:%1px 0 %2px %3px;line-height:115%'>")
                                .arg(first ? 0 : above)
                                .arg(below)
                                .arg(indent * 12);
    m_closing = "</p>";
}

Page& Page::within(SubgraphPath graph) {
    m_graph = std::move(graph);
    return *this;
}

Page& Page::heading(const QString& title) {
    openBlock(16, 3, 0);
    m_markup +=
        styledSpan(title.toUpper(), styleOf(Tone::Muted) + "font-size:11px;font-weight:600;letter-spacing:0.6px");
    return *this;
}

Page& Page::paragraph(int indent) {
    openBlock(5, 0, indent);
    return *this;
}

Page& Page::line(int indent) {
    openBlock(0, 0, indent);
    return *this;
}

Page& Page::row() {
    m_markup += inTable() ? "</td></tr>" : m_closing + "<table cellspacing=0 cellpadding=0 style='margin-top:3px'>";
    m_markup += "<tr><td style='padding:1px 8px 2px 0'>";
    m_closing = "</td></tr></table>";
    return *this;
}

Page& Page::cell() {
    m_markup += "</td><td style='padding:1px 8px 2px 0'>";
    return *this;
}

Page& Page::headerRow(const QStringList& titles) {
    // A table with headers has many columns, which fit a narrow panel only in smaller type.
    m_markup += m_closing + "<table cellspacing=0 cellpadding=0 style='margin-top:5px;font-size:11px'><tr>";
    for (const QString& title : titles)
        m_markup += "<td style='padding:1px 6px 2px 0;white-space:nowrap;" + styleOf(Tone::Muted) + "'>" +
                    title.toHtmlEscaped();
    m_closing = "</td></tr></table>";
    return *this;
}

Page& Page::table(const StepTable& table) {
    QStringList titles;
    for (const std::string& header : table.headers) titles << qtText(header);
    headerRow(titles);
    for (const std::vector<Sentence>& cells : table.rows)
        for (const Sentence& words : cells) (&words == cells.data() ? row() : cell()).sentence(words);
    if (table.omitted > 0) line().text(QObject::tr("and %1 more").arg(table.omitted), Tone::Muted);
    return *this;
}

QString Page::renamed(const QString& text) const {
    return m_notation ? qtText(m_notation->renamed(text.toStdString())) : text;
}

Page& Page::text(const QString& text, Tone tone) {
    m_markup += styledSpan(renamed(text), styleOf(tone));
    return *this;
}

void Page::addLink(const QString& text, Target target, Tone tone, const QString& tip) {
    m_markup += "<a href='#" + QString::number(m_targets.size()) + "' title=\"" + tip.toHtmlEscaped() +
                "\" style='text-decoration:none'>" +
                styledSpan(text, "color:" + Theme::current().accent.name() + ';' + styleOf(tone)) + "</a>";
    m_targets.push_back(std::move(target));
}

Page& Page::link(const Sentence::Part& part, Tone tone) {
    if (!part.node && !part.value) return text(shortened(part.text, longestSentencePart), tone);
    const Selection selection = part.node ? Selection{.node = part.node} : Selection{.value = part.value};
    const QString name = briefName(part.text);
    const QString whole = shortened(part.text, longestSentencePart);
    addLink(name, {.selection = selection, .graph = m_graph}, tone == Tone::Strong ? tone : Tone::Plain,
            name == whole ? QString() : plainMarkup(whole));
    return *this;
}

Page& Page::action(const QString& text, std::function<void()> action, const QString& tip) {
    addLink(renamed(text), {.action = std::move(action)}, Tone::Plain, tip);
    return *this;
}

Page& Page::sentence(const Sentence& sentence, Tone tone) {
    const Sentence shown = m_notation ? m_notation->applied(sentence) : sentence;
    // Plain parts go in together, so that a shape is seen as one.
    std::string plain;
    for (const Sentence::Part& part : shown.parts()) {
        if (part.node || part.value)
            link({std::exchange(plain, {})}, tone).link(part, tone);
        else
            plain += part.text;
    }
    link({plain}, tone);
    return *this;
}

Page& Page::layout(const Layout& layout) {
    if (!layout.defined()) return text("–", Tone::Muted);
    const std::string name = layout.text();
    m_markup += styledSpan(qtText(name), "font-weight:600;color:" + Theme::current().layoutColour(name).name());
    return *this;
}

}  // namespace graphstep
