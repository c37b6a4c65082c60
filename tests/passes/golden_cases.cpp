#include "tests/passes/golden_cases.h"

#include "core/ir/error.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace graphstep::test {
namespace {

std::string goldenText(const QJsonValue& value) {
    return value.toString().toStdString();
}

std::string goldenBytes(const QJsonValue& place, const QByteArray& blob) {
    return blob.mid(place[0].toInteger(), place[1].toInteger()).toStdString();
}

std::vector<NamedTensor> goldenTensors(const QJsonValue& entries, const QByteArray& blob) {
    std::vector<NamedTensor> tensors;
    for (const QJsonValue entry : entries.toArray()) {
        Extents extents;
        for (const QJsonValue extent : entry["shape"].toArray()) extents.push_back(extent.toInteger());
        std::vector<std::string> strings;
        for (const QJsonValue place : entry["strings"].toArray()) strings.push_back(goldenBytes(place, blob));
        const std::optional<DType> dtype = dtypeNamed(goldenText(entry["dtype"]));
        if (!dtype) throw Error("unknown element type '{}'", goldenText(entry["dtype"]));
        tensors.push_back(
            {goldenText(entry["name"]),
             dtype == DType::String
                 ? Tensor::ofStrings(extents, strings)
                 : Tensor::over(*dtype, extents, SharedBytes::holding(goldenBytes(entry["bytes"], blob)))});
    }
    return tensors;
}

/// A complex element gives two numbers.
Reals goldenNumbers(const Tensor& tensor) {
    if (tensor.dtype() != DType::Complex64 && tensor.dtype() != DType::Complex128) return tensor.reals();
    const DType part = tensor.dtype() == DType::Complex64 ? DType::Float32 : DType::Float64;
    return Tensor::over(part, {2 * tensor.count()}, {tensor.bytes(), std::make_shared<Tensor>(tensor)}).reals();
}

double goldenTolerance(DType dtype) {
    switch (dtype) {
    case DType::Float16: return 1e-3;
    case DType::BFloat16: return 8e-3;
    case DType::Float32:
    case DType::Complex64: return 1e-5;
    case DType::Float64:
    case DType::Complex128: return 1e-9;
    default: return 0;
    }
}

/// The size of the terms that an element near 0 is likely a sum of. A median, so that a few large values loosen
/// nothing.
double medianMagnitude(const Reals& numbers) {
    Reals magnitudes;
    for (const double number : numbers)
        if (std::isfinite(number) && number != 0) magnitudes.push_back(std::abs(number));
    if (magnitudes.empty()) return 0;
    std::ranges::sort(magnitudes);
    return std::min(magnitudes[(magnitudes.size() - 1) / 2], 10.0);
}

}  // namespace

std::vector<GoldenCase> readGoldenCases(const std::filesystem::path& path) {
    QFile file(QString::fromStdString(path.string()));
    if (!file.open(QIODevice::ReadOnly)) throw Error("cannot read {}; tests/golden/make.py writes it", path.string());
    const QByteArray whole = qUncompress(file.readAll());
    const qsizetype lineEnd = whole.indexOf('\n');
    const QJsonArray index = QJsonDocument::fromJson(whole.left(lineEnd)).array();
    if (index.isEmpty()) throw Error("{} holds no cases", path.string());
    const QByteArray blob = whole.mid(lineEnd + 1);

    using enum GoldenCase::Check;
    const std::map<std::string, GoldenCase::Check> checks = {
        {"values", Values}, {"shapes", Shapes}, {"inference", Inference}, {"refusal", Refusal}, {"stored", Stored}};
    std::vector<GoldenCase> cases;
    for (const QJsonValue entry : index) {
        GoldenCase& added = cases.emplace_back();
        added.name = path.stem().string() + "/" + goldenText(entry["name"]);
        added.oracle = goldenText(entry["oracle"]);
        for (const QJsonValue stored : entry["files"].toArray())
            added.files.emplace_back(goldenText(stored["name"]), goldenBytes(stored["bytes"], blob));
        added.inputs = goldenTensors(entry["inputs"], blob);
        added.answers = goldenTensors(entry["answers"], blob);
        added.check = checks.at(goldenText(entry["check"]));
        added.dynamic = entry["dynamic"].toBool();
        added.offBy = entry["off_by"].toInt();
        if (added.answers.empty() || added.oracle.empty()) throw Error("{} has no answers or no oracle", added.name);
    }
    return cases;
}

std::string elementMismatch(const Tensor& got, const Tensor& answer, int offBy) {
    const auto firstOf = [](const auto& ours, const auto& theirs, const auto& agree) -> std::string {
        for (std::size_t index = 0; index < theirs.size(); ++index)
            if (!agree(ours[index], theirs[index]))
                return fmt::format("element {} is {}, not {}", index, ours[index], theirs[index]);
        return {};
    };
    if (answer.dtype() == DType::String) return firstOf(got.strings(), answer.strings(), std::equal_to());
    if (isInteger(answer.dtype()) || answer.dtype() == DType::Bool)
        return firstOf(got.integers(), answer.integers(), [&](std::int64_t a, std::int64_t b) {
            return std::uint64_t(std::max(a, b)) - std::uint64_t(std::min(a, b)) <= std::uint64_t(offBy);
        });
    const Reals wanted = goldenNumbers(answer);
    const double typical = medianMagnitude(wanted);
    return firstOf(goldenNumbers(got), wanted, [&](double a, double b) {
        if (!std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
        return std::abs(a - b) <= goldenTolerance(answer.dtype()) * (std::abs(b) + typical);
    });
}

}  // namespace graphstep::test
