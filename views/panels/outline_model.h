#pragma once

#include "views/canvas/structure.h"
#include "views/state/cursor.h"

#include <QAbstractItemModel>

namespace graphstep {

/// The canvas's groups and nodes as a tree, with the number of nodes in each group.
class OutlineModel final : public QAbstractItemModel {
public:
    using QAbstractItemModel::QAbstractItemModel;

    void setStructure(canvas::StructurePtr structure);
    /// For a group, its first node.
    NodeId nodeAt(const QModelIndex& index) const;
    /// Set for a row that stands for a subgraph.
    std::optional<SubgraphSite> subgraphAt(const QModelIndex& index) const;
    QModelIndex indexOf(NodeId node) const;

    QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex&) const override { return 2; }
    QVariant data(const QModelIndex& index, int role) const override;

private:
    struct Entry {
        int group = -1;
        NodeId node;
        int subgraph = -1;  ///< Of `node`.
        int parent = 0;
        int row = 0;
        std::vector<int> children;
    };

    int append(Entry entry);
    const Entry& entryAt(const QModelIndex& index) const { return m_entries[index.isValid() ? index.internalId() : 0]; }
    QModelIndex indexOfEntry(int entry) const;

    canvas::StructurePtr m_structure;
    std::vector<Entry> m_entries{Entry()};  ///< The first is the root.
    std::vector<int> m_nodeEntries;
};

}  // namespace graphstep
