#include "views/dialogs/image_tensor.h"

#include "core/ir/error.h"

#include <QImage>
#include <QImageReader>

#include <cmath>

namespace graphstep {
namespace {

constexpr std::int64_t longestImageSide = 16'384;

bool countsChannels(std::int64_t extent) {
    return extent == 1 || extent == 3 || extent == 4;
}

QImage resizedImage(const ImageRecipe& recipe, std::optional<std::int64_t> width, std::optional<std::int64_t> height) {
    QImageReader reader(recipe.path);
    reader.setAutoTransform(true);
    QImage image = reader.read();
    if (image.isNull()) throw Error("{}: {}", recipe.path.toStdString(), reader.errorString().toStdString());
    for (const std::int64_t side : {width.value_or(1), height.value_or(1)})
        if (side < 1 || side > longestImageSide) throw Error("a picture cannot be resized to {} pixels a side", side);
    const QSize size(static_cast<int>(width.value_or(image.width())),
                     static_cast<int>(height.value_or(image.height())));
    if (recipe.crops) {
        const QSize kept = size.scaled(image.size(), Qt::KeepAspectRatio).expandedTo({1, 1});
        image = image.copy({QPoint((image.width() - kept.width()) / 2, (image.height() - kept.height()) / 2), kept});
    }
    image = image.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation).convertToFormat(QImage::Format_ARGB32);
    if (image.isNull()) throw Error("there is not enough memory to resize the picture");
    return image;
}

int sampleOf(QRgb pixel, std::int64_t channel, std::int64_t channels, bool blueFirst) {
    if (channels == 1) return qGray(pixel);
    if (channel == 3) return qAlpha(pixel);
    if (channel == 1) return qGreen(pixel);
    return (channel == 0) == blueFirst ? qBlue(pixel) : qRed(pixel);
}

}  // namespace

Layout imageLayoutFor(const Fact& fact, const Layout& known) {
    if (!fact.shape || (fact.rank() != 3 && fact.rank() != 4)) return {};
    const Shape& shape = *fact.shape;
    const auto holdsChannels = [&](std::size_t axis) { return countsChannels(shape[axis].constant().value_or(0)); };
    if (known.rank() == fact.rank() && !known.blocked() && known.find('H') && known.find('W') && known.find('C'))
        return countsChannels(shape[*known.find('C')].constant().value_or(3)) ? known : Layout();
    if (holdsChannels(shape.size() - 3) && (shape.size() == 4 || shape.back().constant() != 3))
        return Layout(shape.size() == 4 ? "NCHW" : "CHW");
    return holdsChannels(shape.size() - 1) ? Layout(shape.size() == 4 ? "NHWC" : "HWC") : Layout();
}

Tensor imageTensor(const ImageRecipe& recipe, const Fact& fact, const Layout& known) {
    const Layout layout = imageLayoutFor(fact, known);
    if (!layout.defined() || !fact.shape) throw Error("{} is not the shape of a picture", fact.shapeText());
    const Shape& shape = *fact.shape;
    const int across = layout.find('W').value_or(0);
    const int down = layout.find('H').value_or(0);
    const int deep = layout.find('C').value_or(0);
    const std::int64_t channels = shape[deep].constant().value_or(3);
    for (const Reals* numbers : {&recipe.mean, &recipe.deviation})
        if (numbers->size() != 1 && std::ssize(*numbers) != channels)
            throw Error("the mean and the deviation are one number, or one for each of {} channels", channels);
    if (std::ranges::count(recipe.deviation, 0.0) > 0) throw Error("the deviation cannot be 0");
    const QImage image = resizedImage(recipe, shape[across].constant(), shape[down].constant());

    Extents extents;
    for (const Dim& dim : shape) extents.push_back(dim.constant().value_or(1));
    extents[across] = image.width();
    extents[down] = image.height();
    extents[deep] = channels;
    Tensor tensor = Tensor::allocate(DType::Float32, extents);
    Ints index(extents.size());
    for (float& element : tensor.writable<float>()) {
        const std::int64_t channel = index[deep];
        const QRgb pixel = image.pixel(static_cast<int>(index[across]), static_cast<int>(index[down]));
        const double scaled = sampleOf(pixel, channel, channels, recipe.blueFirst) * recipe.scale;
        element = static_cast<float>((scaled - recipe.mean[channel % recipe.mean.size()]) /
                                     recipe.deviation[channel % recipe.deviation.size()]);
        for (std::size_t axis = index.size(); axis-- > 0 && ++index[axis] == extents[axis];) index[axis] = 0;
    }
    return tensor;
}

}  // namespace graphstep
