#pragma once

#include "app/commands/commands.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <sstream>

namespace graphstep::test {

struct CommandOutcome {
    int status = 0;
    std::string out;
    std::string errors;

    QJsonValue operator[](const char* key) const { return QJsonDocument::fromJson(out.c_str())[key]; }
    /// A part of the JSON report, spelled compactly.
    static QByteArray spelled(const QJsonValue& list) {
        return QJsonDocument(list.toArray()).toJson(QJsonDocument::Compact);
    }
};

inline CommandOutcome graphstepWith(Strings words, Invocation* drawn = nullptr) {
    std::ostringstream out;
    std::ostringstream errors;
    const int status = runCommandLine(std::move(words), out, errors, [&](const Invocation& call) {
        if (drawn) *drawn = call;
        return 0;
    });
    return {status, out.str(), errors.str()};
}

}  // namespace graphstep::test
