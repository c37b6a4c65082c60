#include "views/panels/operator_help_rows.h"

#include "views/common/format.h"
#include "views/common/page.h"

#include <QDesktopServices>
#include <QUrl>

#include <fmt/ranges.h>

namespace graphstep {

void addOperatorHelp(Page& page, const OperatorHelp& help) {
    for (const auto& [title, ports] :
         {std::pair{QObject::tr("takes"), &help.inputs}, {QObject::tr("gives"), &help.outputs}})
        if (!ports->empty())
            page.row()
                .text(title, Tone::Muted)
                .cell()
                .text(shortened(fmt::format("{}", fmt::join(*ports, ", ")), 1000));
    if (!help.attributes.empty()) page.headerRow({QObject::tr("attribute"), QObject::tr("default")});
    for (const auto& [name, whenAbsent] : help.attributes)
        page.row()
            .text(shortened(name, 40))
            .cell()
            .text(whenAbsent.empty() ? QObject::tr("optional") : shortened(whenAbsent, 80), Tone::Muted);
    if (help.specification.empty()) return;
    const QString address = qtText(help.specification);
    page.paragraph().action(
        QObject::tr("Open its specification ↗"), [address] { QDesktopServices::openUrl(QUrl(address)); },
        plainMarkup(address));
}

}  // namespace graphstep
