#include "views/search/matches.h"

#include "core/ir/error.h"
#include "views/common/format.h"

#include <QRegularExpression>

#include <array>

namespace graphstep {
namespace {

constexpr std::size_t mostMatchesListed = 5000;
constexpr int longestNameSearched = 2000;  ///< A fused operator bears the names of all its parts.

QRegularExpression patternOf(const QString& query) {
    const bool isExpression = query.size() > 2 && query.startsWith('/') && query.endsWith('/');
    QRegularExpression pattern(isExpression ? query.mid(1).chopped(1) : QRegularExpression::escape(query),
                               QRegularExpression::CaseInsensitiveOption);
    if (!pattern.isValid()) throw Error("not a regular expression: {}", pattern.errorString().toStdString());
    return pattern;
}

/// Collects matches by how good they are.
class MatchRanking {
public:
    enum Grade { Exact, InName, InDetail };

    explicit MatchRanking(SubgraphPath shown) : m_shown(std::move(shown)) {}

    /// The matches that follow are in this graph.
    void enter(const SubgraphPath& graph, const std::string& prefix) {
        m_graph = graph;
        m_prefix = shortened(prefix);
    }
    void add(Grade grade, const Selection& selection, const QString& title, const QString& detail) {
        ++m_count;
        const auto [outer, inner] = std::ranges::mismatch(m_shown, m_graph);
        if (outer == m_shown.end() && inner != m_graph.end()) m_all.nodes.push_back(inner->owner);
        if (selection.node) light(selection.node);
        if (selection.value && m_graph == m_shown) m_all.values.push_back(selection.value);
        if (m_grades[grade].size() < mostMatchesListed)
            m_grades[grade].push_back({m_prefix + title, detail, m_graph, selection});
    }
    void light(NodeId node) {
        if (m_graph == m_shown) m_all.nodes.push_back(node);
    }
    Matches result() const {
        Matches matches{.all = m_all, .count = m_count};
        for (const std::vector<Match>& grade : m_grades)
            matches.best.insert(matches.best.end(), grade.begin(), grade.end());
        matches.best.resize(std::min(matches.best.size(), mostMatchesListed));
        return matches;
    }

private:
    SubgraphPath m_shown;
    SubgraphPath m_graph;
    QString m_prefix;
    std::array<std::vector<Match>, 3> m_grades;
    Highlight m_all{.kind = Highlight::Kind::Match};
    std::size_t m_count = 0;
};

/// Works from the first link to the last, keeping for each node the one before it in a chain that ends at it.
void findChains(MatchRanking& ranking, const Revision& revision, const QStringList& links, const Progress& progress) {
    const std::size_t count = revision.history().nodeCount();
    std::vector<std::unordered_map<NodeId, NodeId>> before;  // By link.
    for (const QString& link : links) {
        if (link.trimmed().isEmpty()) continue;
        const QRegularExpression pattern = patternOf(link.trimmed());
        std::unordered_map<NodeId, NodeId> next;
        for (std::size_t index = 0; index < count; ++index) {
            progress.checkpoint();
            const NodeId id(index);
            if (!revision.has(id) || !qtText(revision.node(id).source->type).contains(pattern)) continue;
            if (before.empty()) next[id] = {};
            for (const ValueId input : revision.node(id).inputs)
                if (input && !before.empty() && before.back().contains(revision.value(input).producer))
                    next.emplace(id, revision.value(input).producer);
        }
        before.push_back(std::move(next));
    }
    for (std::size_t index = 0; index < count && !before.empty(); ++index) {
        const NodeId end(index);
        if (!before.back().contains(end)) continue;
        NodeId start = end;
        for (std::size_t link = before.size() - 1; link > 0; --link) {
            ranking.light(start);
            start = before[link].at(start);
        }
        ranking.add(MatchRanking::Exact, {.node = start}, shortened(revision.link(start).text),
                    "to " + shortened(revision.link(end).text));
    }
}

QString matchingAttribute(const Source& source, const QRegularExpression& pattern) {
    for (const Attribute& attribute : source.attributes)
        if (QString text = qtText(attribute.name) + '=' + shortened(textOf(attribute.value)); text.contains(pattern))
            return text;
    return {};
}

void findTexts(MatchRanking& ranking, const Revision& revision, const QString& query, const Notation& notation,
               const Progress& progress) {
    const QRegularExpression pattern = patternOf(query);
    const auto gradeOf = [&](const QString& name) {
        return name.compare(query, Qt::CaseInsensitive) == 0 ? MatchRanking::Exact : MatchRanking::InName;
    };
    for (std::size_t index = 0; index < revision.history().nodeCount(); ++index) {
        progress.checkpoint();
        const NodeId id(index);
        if (!revision.has(id)) continue;
        const QString name = shortened(revision.link(id).text, longestNameSearched);
        const QString type = shortened(revision.node(id).source->type);
        if (name.contains(pattern) || type.contains(pattern))
            ranking.add(std::min(gradeOf(name), gradeOf(type)), {.node = id}, name, type);
        else if (const QString attribute = matchingAttribute(*revision.node(id).source, pattern); !attribute.isEmpty())
            ranking.add(MatchRanking::InDetail, {.node = id}, name, attribute);
    }
    const std::set<ValueId> captures(revision.history().base()->captures.begin(),
                                     revision.history().base()->captures.end());
    for (std::size_t index = 0; index < revision.history().valueCount(); ++index) {
        progress.checkpoint();
        const ValueId id(index);
        if (!revision.has(id) || captures.contains(id)) continue;
        const QString name = shortened(revision.value(id).name, longestNameSearched);
        const QString shape = shortened(notation.displayShape(revision.fact(id)));
        if (name.contains(pattern))
            ranking.add(gradeOf(name), {.value = id}, name, shape);
        else if (shape.contains(pattern) || QString(shape).replace(u'×', 'x').contains(pattern))
            ranking.add(MatchRanking::InDetail, {.value = id}, name, shape);
    }
}

}  // namespace

Matches findMatches(const Revision& main, const SubgraphPath& shown, const QString& query, const Notation& notation,
                    const Progress& progress) {
    const auto search = [&](bool asChain) {
        MatchRanking ranking(shown);
        forEachGraph(main, [&](const Revision& graph, const SubgraphPath& path, const std::string& prefix) {
            ranking.enter(path, prefix);
            asChain ? findChains(ranking, graph, query.split('>'), progress)
                    : findTexts(ranking, graph, query, notation, progress);
        });
        return ranking.result();
    };
    // A name, an equation or a regular expression may have a > of its own.
    if (query.contains('>'))
        if (Matches chains = search(true); !chains.best.empty()) return chains;
    return search(false);
}

}  // namespace graphstep
