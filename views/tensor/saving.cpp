#include "views/tensor/saving.h"

#include "core/base/files.h"
#include "core/ir/error.h"

#include <QBuffer>
#include <QPainter>

namespace graphstep {
namespace {

std::string csvString(std::string_view text) {
    const std::size_t start = text.find_first_not_of(" \t\r\n");
    const bool isFormula =
        start != std::string_view::npos && std::string_view("=+-@").find(text[start]) != std::string_view::npos;
    std::string field = isFormula ? "\"'" : "\"";
    for (const char character : text) field.append(character == '"' ? 2 : 1, character);
    return field + '"';
}

}  // namespace

void saveCsv(const std::filesystem::path& path, const Tensor& tensor, const Progress& progress) {
    constexpr std::size_t bufferBytes = 1 << 16;
    const Planes planes(tensor, {});
    const std::int64_t width = tensor.rank() < 2 ? 1 : tensor.extents().back();
    const int exactDigits = tensor.dtype() == DType::Float64 || tensor.dtype() == DType::Complex128 ? 17 : 9;
    AtomicFile file(path);
    std::string pending;
    for (std::int64_t offset = 0; offset < tensor.count(); ++offset) {
        pending += tensor.dtype() == DType::String ? csvString(tensor.strings()[offset])
                                                   : planes.text(offset, exactDigits).toStdString();
        pending += (offset + 1) % width == 0 ? '\n' : ',';
        if (pending.size() < bufferBytes) continue;
        progress.advance(offset, tensor.count());
        file.write(std::string_view(pending));
        pending.clear();
    }
    file.write(std::string_view(pending));
    file.commit();
}

void savePng(const std::filesystem::path& path, const ShownPlanes& shown, const Progress& progress) {
    constexpr int gap = 4;
    constexpr int mostColumns = 6;
    const std::int64_t wantedSide = shown.count > 1 ? 128 : 512;
    const std::int64_t longestSide = shown.count > 1 ? 1024 : 4096;
    const Planes& planes = shown.planes;
    const std::int64_t zoom = std::max<std::int64_t>(wantedSide / std::max(planes.rows(), planes.columns()), 1);
    const QSize tile(static_cast<int>(std::min(planes.columns() * zoom, longestSide)),
                     static_cast<int>(std::min(planes.rows() * zoom, longestSide)));
    const QRectF cells(0, 0, static_cast<double>(planes.columns()), static_cast<double>(planes.rows()));
    const auto count = static_cast<int>(shown.count);
    const int columns = std::min(count, mostColumns);
    const int rows = (count + columns - 1) / columns;

    QImage picture(columns * (tile.width() + gap) - gap, rows * (tile.height() + gap) - gap, QImage::Format_ARGB32);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    for (int index = 0; index < count; ++index) {
        progress.checkpoint();
        painter.drawImage(index % columns * (tile.width() + gap), index / columns * (tile.height() + gap),
                          shown.scale.render(planes, shown.first + index, cells, tile, shown.asImage));
    }
    painter.end();

    QBuffer encoded;
    if (!picture.save(&encoded, "PNG")) throw Error("{}: the picture could not be encoded", path.string());
    AtomicFile file(path);
    file.write(std::string_view(encoded.data().constData(), encoded.data().size()));
    file.commit();
}

}  // namespace graphstep
