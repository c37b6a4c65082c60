#include "passes/stage.h"

namespace graphstep {

std::vector<Stage> Stage::all() {
    std::vector stages{model()};
    for (std::size_t index = 0; index < pipeline().size(); ++index) stages.emplace_back(PassId(index));
    stages.push_back(run());
    return stages;
}

std::optional<Stage> Stage::named(std::string_view id) {
    const std::vector<Stage> stages = all();
    const auto found = std::ranges::find(stages, id, &Stage::id);
    return found == stages.end() ? std::nullopt : std::optional(*found);
}

std::string_view Stage::id() const {
    return pass() ? passAt(pass()).id : *this == model() ? "model" : "run";
}

std::string_view Stage::title() const {
    return pass() ? passAt(pass()).title : *this == model() ? "Model" : "Run";
}

}  // namespace graphstep
