#pragma once

#include "core/ir/error.h"

#include <QTest>

#include <functional>

namespace graphstep::test {

/// The message of the Error that an action throws.
inline std::string refusalOf(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "nothing was thrown";
}

}  // namespace graphstep::test

/// Fails unless `text` contains `part`.
#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const std::string whole = (text);                                                                              \
        QVERIFY2(whole.find(part) != std::string::npos, whole.c_str());                                                \
    } while (false)

/// Fails unless the statement throws an Error whose message contains `part`.
#define VERIFY_REFUSED(part, ...) VERIFY_CONTAINS(graphstep::test::refusalOf([&] { __VA_ARGS__; }), part)
