#pragma once

#include "views/canvas/look.h"
#include "views/canvas/scene.h"
#include "views/canvas/type_face.h"

#include <QString>

namespace graphstep::canvas {

struct BoxCaption {
    QString title;                 ///< Conv
    QString detail;                ///< 7×7 /2
    QString name;                  ///< stem/conv
    QString note;                  ///< W 64×3×7×7
    bool isNoteConverted = false;  ///< The constant in the note comes through an inserted transform.
    QString layers;                ///< Of a group: 9 Conv
};

struct EdgeCaption {
    QString shape;
    QString layout;
    QString type;           ///< Unless it is float32.
    bool isStored = false;  ///< Nothing could be inferred, so this is only what the file says.

    /// The room that the layout and the type take after the shape.
    double tailWidth(const TypeFaces& faces) const;
};

/// A model's text on one line, with no control characters, cut to a length that is quick to lay out.
QString oneLine(std::string_view text, int limit = 200);
QString oneLine(QString line, int limit = 200);
/// Drops repeated scopes and the operator's type: "/stem/stem.0/Conv" becomes "stem.0".
QString shortName(const Node& node, const Revision& at);
/// The keys of a block's dictionary.
QString keyList(const std::vector<std::pair<std::string, ValueId>>& dictionary);

BoxCaption itemCaption(const Structure& structure, int item, const Revision& at);
/// For a block instance, `note` lists the keys that it reads.
BoxCaption groupCaption(const Structure& structure, int group);
BoxCaption boxCaption(const Structure& structure, const SceneBox& box, const Revision& at);
/// "12 tensors".
QString bundleCaption(int count, bool isControl);
/// The name of what leaves an item by a port, or of its node for a control edge.
QString sourceCaption(const Structure& structure, int item, int port, const Revision& at);
EdgeCaption edgeCaption(const Structure& structure, ValueId value, const Look& look);
/// The key under which a group returns a value, if it is a block instance, and otherwise nothing.
QString returnedKey(const Structure& structure, int group, ValueId value);

}  // namespace graphstep::canvas
