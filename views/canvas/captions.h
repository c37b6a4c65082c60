#pragma once

#include "views/canvas/look.h"

#include <QString>

namespace graphstep {
struct Observation;
}

namespace graphstep::canvas {

struct BoxCaption {
    QString title;                 ///< Conv
    QString detail;                ///< 7×7 /2
    QString name;                  ///< stem/conv
    QString note;                  ///< W 64×3×7×7
    bool isNoteConverted = false;  ///< The constant in the note comes through an inserted transform.
};

struct EdgeCaption {
    QString shape;
    QString layout;
    bool isStored = false;  ///< Nothing could be inferred, so this is only what the file says.
};

/// A model's text on one line, with no control characters, cut to a length that is quick to lay out.
QString oneLine(std::string_view text, int limit = 200);
/// "1 node", "61 nodes".
QString counted(int count, const char* noun);

BoxCaption itemCaption(const Structure& structure, int item, const Revision& at);
/// For a block instance, `note` lists the keys that it reads.
BoxCaption groupCaption(const Structure& structure, int group);
/// Long expressions are shortened to the symbols that they depend on.
EdgeCaption edgeCaption(const Structure& structure, ValueId value, const Revision& at, const Layout& layout);
/// The key under which a group returns a value, if it is a block instance, and otherwise nothing.
QString returnedKey(const Structure& structure, int group, ValueId value);

/// The lines of a hover tip, in full. The first is its heading.
QStringList nodeTip(const Structure& structure, NodeId id, const Revision& at);
QStringList groupTip(const Structure& structure, int group);
QStringList valueTip(const Structure& structure, ValueId value, const Look& look);
QString rangeText(const Observation& seen);

}  // namespace graphstep::canvas
