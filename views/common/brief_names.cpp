#include "views/common/brief_names.h"

#include "views/common/format.h"

namespace graphstep {

QString briefName(std::string_view name) {
    constexpr qsizetype longestJoined = 40;
    constexpr qsizetype longest = 72;
    QString text = shortened(name, 1000);
    if (const qsizetype joint = text.indexOf(';'); joint > 0 && text.size() > longestJoined)
        text = text.left(joint + 1) + u'…';
    return text.size() > longest ? text.left(longest / 3) + u'…' + text.right(longest * 2 / 3) : text;
}

QString briefText(const Sentence& sentence) {
    constexpr qsizetype longestPart = 400;
    QString text;
    for (const Sentence::Part& part : sentence.parts())
        text += part.node || part.value ? briefName(part.text) : shortened(part.text, longestPart);
    return text.simplified();
}

}  // namespace graphstep
