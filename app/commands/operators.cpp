#include "app/commands/subcommands.h"
#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"

#include <set>

namespace graphstep {
namespace {

/// All the rows of one operator type.
struct OperatorEntry {
    int since = INT_MAX;
    int until = 0;
    std::set<std::string_view> families;
    std::size_t rows = 0;
    std::size_t runnable = 0;
    const Binding* newest = nullptr;

    void add(const Binding& row) {
        since = std::min(since, row.since);
        until = std::max(until, row.until);
        families.insert(row.preset->family());
        ++rows;
        runnable += row.preset->hasKernel();
        if (!newest || row.until > newest->until) newest = &row;
    }

    std::string versions() const {
        if (until != INT_MAX) return fmt::format("{} to {}", std::max(since, 1), until - 1);
        return since <= 1 ? "all" : fmt::format("from {}", since);
    }
};

std::string portsText(const PortList& ports) {
    Strings names;
    for (const PortSpec& spec : ports.specs()) {
        using enum PortSpec::Arity;
        names.push_back(spec.name + (spec.arity == Optional ? "?" : spec.arity == Group ? "*" : ""));
    }
    return names.empty() ? "" : fmt::format("`{}`", fmt::join(names, " "));
}

void listDialect(Report& report, const Dialect& dialect) {
    std::map<std::pair<std::string, std::string>, OperatorEntry> entries;
    for (const auto& row : dialect.bindings()) entries[{row->domain, row->type}].add(*row);
    report.heading(fmt::format("## {} ({})", dialect.name, counted(entries.size(), "operator")));
    report.heading("| Operator | Versions | Inputs | Family | Runs |");
    report.line("|---|---|---|---|---|");
    for (const auto& [name, entry] : entries)
        report.line("| `{}{}{}` | {} | {} | {} | {} |", name.first, name.first.empty() ? "" : ".", name.second,
                    entry.versions(), portsText(entry.newest->signature->inputs), fmt::join(entry.families, ", "),
                    entry.runnable == entry.rows ? "yes"
                    : entry.runnable == 0        ? "no"
                                                 : "some modes");
}

}  // namespace

ExitStatus operatorsCommand(Report& report) {
    report.line("# Operators");
    report.heading(
        "`graphstep operators > docs/operators.md` writes this page from the dialects' tables, without aliases.");
    report.heading(
        "Every operator here has a shape rule. `name?` is an optional input and `name*` a dynamic group. An operator");
    report.line("that runs may still refuse a rare element type or mode by name. To add one, see "
                "[extending.md](extending.md).");
    for (const std::string_view name : dialectNames()) listDialect(report, *dialectNamed(name));
    return ExitStatus::Done;
}

}  // namespace graphstep
