#include "tests/passes/symbol_fixture.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>

namespace graphstep::test {

Model symbolModel(const QString& dialect, const QString& lines) {
    QJsonArray nodes;
    QStringList names;
    const auto add = [&](const QString& name, const QString& op, const QJsonArray& inputs,
                         const QJsonObject& attributes) {
        names.append(name);
        nodes.append(QJsonObject{{"name", name}, {"op", op}, {"inputs", inputs}, {"attrs", attributes}});
    };
    for (const QString& line : lines.split(';')) {
        const QStringList words = line.simplified().split(' ');
        QJsonArray inputs;
        QJsonObject attributes;
        for (const QString& word : words.mid(3)) {
            if (word.contains('=')) {
                attributes[word.section('=', 0, 0)] = word.section('=', 1);
                continue;
            }
            const QString name = word.section(':', 0, 0);
            if (!names.contains(name)) add(name, "null", {}, {});
            inputs.append(QJsonArray{names.indexOf(name), word.section(':', 1).toInt(), 0});
        }
        add(words[0], words[2], inputs, attributes);
    }
    QJsonArray heads;
    heads.append(QJsonArray{names.size() - 1, 0, 0});
    QJsonObject root{{"nodes", nodes}, {"arg_nodes", QJsonArray()}, {"heads", heads}};
    if (dialect == "mxnet") root["attrs"] = QJsonObject{{"mxnet_version", QJsonArray{"int", 10900}}};

    const QTemporaryDir folder;
    QFile file(folder.filePath("net.json"));
    if (file.open(QFile::WriteOnly)) file.write(QJsonDocument(root).toJson());
    file.close();
    return loadModel(file.fileName().toStdString());
}

Model reloaded(const Model& model) {
    const QTemporaryDir folder;
    return loadModel(exportModel(model, folder.filePath("net.json").toStdString()).files.front());
}

}  // namespace graphstep::test
