#include "views/dialogs/image_decoder.h"

#include "core/ir/error.h"
#include "views/common/format.h"

#include <QImageReader>

namespace graphstep {

Pixels decodeImage(const std::filesystem::path& path, std::int64_t width, std::int64_t height, bool crops) {
    QImageReader reader(pathText(path));
    reader.setAutoTransform(true);
    reader.setDecideFormatFromContent(true);
    QImage image = reader.read();
    if (image.isNull()) throw Error("{}: {}", path.string(), reader.errorString().toStdString());
    const QSize size(width > 0 ? static_cast<int>(width) : image.width(),
                     height > 0 ? static_cast<int>(height) : image.height());
    if (crops) {
        const QSize kept = size.scaled(image.size(), Qt::KeepAspectRatio).expandedTo({1, 1});
        image = image.copy({QPoint((image.width() - kept.width()) / 2, (image.height() - kept.height()) / 2), kept});
    }
    image = image.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation).convertToFormat(QImage::Format_ARGB32);
    if (image.isNull()) throw Error("there is not enough memory to resize the picture");
    const auto* first = reinterpret_cast<const std::uint32_t*>(image.constBits());
    return {image.width(), image.height(), {first, first + std::int64_t{image.width()} * image.height()}};
}

}  // namespace graphstep
