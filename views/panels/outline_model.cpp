#include "views/panels/outline_model.h"

#include "views/canvas/captions.h"
#include "views/common/format.h"
#include "views/common/theme.h"

namespace graphstep {

void OutlineModel::setStructure(canvas::StructurePtr structure) {
    beginResetModel();
    m_structure = std::move(structure);
    m_entries.assign(1, {});
    m_nodeEntries.assign(m_structure ? m_structure->history->nodeCount() : 0, 0);
    int open = 0;
    int nextGroup = 0;
    for (int item = 0; m_structure && item < m_structure->items.size(); ++item) {
        const std::vector<canvas::Group>& groups = m_structure->groups;
        const NodeId node = m_structure->items[item].node;
        while (open != 0 && !groups[m_entries[open].group].holds(item)) open = m_entries[open].parent;
        for (; nextGroup < groups.size() && groups[nextGroup].first <= item; ++nextGroup)
            if (groups[nextGroup].holds(item)) open = append({.group = nextGroup, .parent = open});
        if (!m_structure->isInModel(node)) continue;
        m_nodeEntries[node.index()] = append({.node = node, .parent = open});
        for (SubgraphSite site{node}; m_structure->history->subgraphs().contains(site); ++site.index)
            append({.node = node, .subgraph = site.index, .parent = m_nodeEntries[node.index()]});
        for (int group = open; group != 0 && !m_entries[group].node; group = m_entries[group].parent)
            m_entries[group].node = node;
    }
    endResetModel();
}

int OutlineModel::append(Entry entry) {
    const int number = static_cast<int>(m_entries.size());
    entry.row = static_cast<int>(m_entries[entry.parent].children.size());
    m_entries[entry.parent].children.push_back(number);
    m_entries.push_back(std::move(entry));
    return number;
}

NodeId OutlineModel::nodeAt(const QModelIndex& index) const {
    return entryAt(index).node;
}

std::optional<SubgraphSite> OutlineModel::subgraphAt(const QModelIndex& index) const {
    const Entry& entry = entryAt(index);
    return entry.subgraph < 0 ? std::nullopt : std::optional(SubgraphSite{entry.node, entry.subgraph});
}

QModelIndex OutlineModel::indexOfEntry(int entry) const {
    return entry == 0 ? QModelIndex() : createIndex(m_entries[entry].row, 0, quintptr(entry));
}

QModelIndex OutlineModel::indexOf(NodeId node) const {
    return indexOfEntry(node && node.index() < m_nodeEntries.size() ? m_nodeEntries[node.index()] : 0);
}

QModelIndex OutlineModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, quintptr(entryAt(parent).children[row]))
                                         : QModelIndex();
}

QModelIndex OutlineModel::parent(const QModelIndex& child) const {
    return indexOfEntry(entryAt(child).parent);
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
    return parent.column() > 0 ? 0 : static_cast<int>(entryAt(parent).children.size());
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const Entry& entry = entryAt(index);
    const canvas::Group* group = entry.group < 0 ? nullptr : &m_structure->groups[entry.group];
    if (index.column() == 1) {
        if (role == Qt::DisplayRole && group) return group->nodeCount;
        if (const auto site = subgraphAt(index); site && role == Qt::DisplayRole)
            return qulonglong{m_structure->history->subgraphs().at(*site)->original()->nodeCount()};
        if (role == Qt::TextAlignmentRole) return int(Qt::AlignRight | Qt::AlignVCenter);
        return role == Qt::ForegroundRole ? QVariant(Theme::current().mutedText) : QVariant();
    }
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole) return {};
    const Revision written(m_structure->history, StepId(0));
    if (entry.subgraph >= 0)
        return role == Qt::ToolTipRole ? QObject::tr("Double-click to go inside")
                                       : shortened(subgraphName(written.node(entry.node), entry.subgraph));
    const QString name = shortened(group ? group->title : written.link(entry.node).text).simplified();
    if (role == Qt::ToolTipRole)
        return plainMarkup(group ? name : name + " · " + shortened(written.node(entry.node).source->type));
    if (group) return name;
    // The groups around a node already spell the start of its name.
    const Node& node = written.node(entry.node);
    const QString path = canvas::shortName(node, written);
    const QString own = entry.parent == 0 ? path : path.section('/', -1);
    const QString type = canvas::oneLine(node.source->type);
    if (own.contains(type, Qt::CaseInsensitive)) return own;
    const bool namesItsGroup =
        entry.parent != 0 && own == qtText(m_structure->groups[m_entries[entry.parent].group].title);
    return own.isEmpty() || namesItsGroup ? type : own + " · " + type;
}

}  // namespace graphstep
