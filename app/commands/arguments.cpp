#include "app/commands/invocation.h"
#include "app/commands/reference.h"
#include "core/formats/format.h"
#include "core/formats/size_names.h"
#include "core/ir/dim/parser.h"
#include "core/ir/error.h"
#include "core/runtime/typed_values.h"
#include "passes/analysis/model_notation.h"

#include <CLI/CLI.hpp>

#include <charconv>

namespace graphstep {
namespace {

using Setter = std::function<void(const std::string&)>;

template <class Number>
Number numberIn(const std::string& text, Number least) {
    Number number{};
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (failure != std::errc() || end != text.data() + text.size() || !(number >= least))
        throw Error("expected a {}number of at least {}", std::is_integral_v<Number> ? "whole " : "", least);
    return number;
}

/// Names may hold `=` themselves, so the last one splits.
std::pair<std::string, std::string> nameAndSetting(const std::string& text) {
    const std::size_t split = text.rfind('=');
    if (split == std::string::npos || split == 0) throw Error("expected a name, then '='");
    return {text.substr(0, split), text.substr(split + 1)};
}

Shape shapeIn(const std::string& text) {
    Shape shape;
    int depth = 0;
    for (std::size_t start = 0, end = 0; !text.empty() && end <= text.size(); ++end) {
        depth += (text[end] == '(') - (text[end] == ')');
        if (end < text.size() && (text[end] != ',' || depth > 0)) continue;
        const Dim dim = Dim::parse(text.substr(start, end - start));
        if (dim.constant().value_or(0) < 0) throw Error("a size cannot be negative; a symbol such as n leaves it open");
        shape.push_back(dim);
        start = end + 1;
    }
    if (shape.size() > maxRank) throw Error("a tensor has at most {} axes", maxRank);
    return shape;
}

/// Small letters mean blocks, which need a number, so a word of nothing else can only be the axes.
Layout layoutIn(std::string text) {
    if (std::ranges::all_of(text, [](char letter) { return letter >= 'a' && letter <= 'z'; }))
        for (char& letter : text) letter = static_cast<char>(letter - 'a' + 'A');
    return Layout(text);
}

/// "infer-shape, correct-layout or run"
std::string choicesText(Strings choices) {
    const std::string last = choices.back();
    choices.pop_back();
    return fmt::format("{} or {}", fmt::join(choices, ", "), last);
}

Strings passChoices(bool mayRun) {
    Strings ids;
    for (const Stage stage : Stage::all())
        if (stage.pass() || (mayRun && stage == Stage::run())) ids.emplace_back(stage.id());
    return ids;
}

/// Declares the flags of one command. All values pass through text, which spares the compiler CLI11's conversions.
class Flags {
public:
    Flags(CLI::App& parser, Invocation& call) : m_parser(parser), m_call(call), m_setup(call.setup) {}

    CLI::Option* option(const std::string& name, const char* value, const std::string& help, const Setter& set) {
        const auto take = [name, set](const CLI::results_t& texts) {
            for (const std::string& text : texts) {
                try {
                    set(text);
                } catch (const Error& error) {
                    throw Error("{} {}: {}", name, text, error.what());
                }
            }
            return true;
        };
        return m_parser.add_option(name, CLI::callback_t(take), help)->type_name(value);
    }
    void repeatable(const std::string& name, const char* value, const char* help, const Setter& set) {
        option(name, value, help, set)->take_all();
    }
    CLI::Option* path(const std::string& name, const char* help, std::filesystem::path& target) {
        return option(name, name.starts_with('-') ? "FILE" : "", help, [&target](const std::string& text) {
            if (text.empty()) throw Error("expected a file's name");
            target = text;
        });
    }
    void names(const std::string& name, const char* help, std::vector<std::string>& target) {
        repeatable(name, "TENSOR", help, [&target](const std::string& text) { target.push_back(text); });
    }
    void toggle(const std::string& name, const char* help, bool& target) {
        m_parser.add_flag_callback(name, [&target] { target = true; }, help);
    }
    CLI::Option* output(const char* help) { return path("-o,--output", help, m_call.output); }

    void model() {
        path("MODEL", "An ONNX, PyTorch, TensorFlow, TFLite, MXNet, NNVM or .graph.json model, or an archive of one",
             m_setup.model)
            ->required(m_parser.get_parent());
        path("--weights", "The weights, if they do not lie beside the model under the usual name",
             m_setup.load.weights);
        path("--rules", "A file whose `operators` give shape rules for unknown operators", m_setup.load.rules);
        m_parser
            .add_option("--member,--signature", m_setup.load.part,
                        "Which model of an archive, or which signature of a SavedModel")
            ->type_name("NAME");
        InferOptions& infer = m_setup.infer;
        repeatable("--shape", "NAME=1,3,h,w", "An input's shape; entries may be symbols",
                   [&infer](const std::string& text) {
                       const auto [name, dims] = nameAndSetting(text);
                       infer.shapes[name] = shapeIn(dims);
                   });
        repeatable("--dim", "SYMBOL=N", "A value for one of the inputs' symbols", [&infer](const std::string& text) {
            const auto [name, size] = nameAndSetting(text);
            infer.symbols[name] = numberIn<std::int64_t>(size, 0);
        });
        option("--threads", "N", "Threads for kernels (default: one for each core)",
               [&call = m_call](const std::string& text) { call.threads = numberIn(text, 1); });
    }
    void simplification() {
        SimplifyOptions& simplify = m_setup.simplify;
        repeatable("--skip", "RULE|STEP",
                   "Have Simplify skip a rule, or one rewrite by its step number or as RULE:TENSOR",
                   [&simplify](const std::string& text) {
                       simplify.enabled = true;
                       simplify.skipped.insert(text);
                   });
        repeatable("--value", "NAME=1,2", "Turn an input into a constant with these elements",
                   [&fixed = m_setup.fixedInputs](const std::string& text) { fixed.insert(nameAndSetting(text)); });
    }
    /// The options of all passes after InferShape.
    void passes() {
        toggle("--simplify", "Run Simplify before CorrectLayout", m_setup.simplify.enabled);
        simplification();
        LayoutOptions& layout = m_setup.layout;
        option("--to", "LAYOUT", "Run every operator that has a layout in this one, such as NHWC",
               [&layout](const std::string& text) { layout.to = layoutIn(text); });
        portLayouts();
        layoutsByName("--pin", "Keep a node, or every node of an operator type, in a layout", layout.pins);
        m_parser.add_flag_callback(
            "--classic", [&layout] { layout.planner = Planner::Classic; },
            "Plan with NNVM's single sweep instead of for the fewest bytes");
    }
    void portLayouts() {
        layoutsByName("--input-layout", "The layout in which the caller supplies an input", m_setup.layout.inputs);
        layoutsByName("--output-layout", "The layout in which the caller wants an output", m_setup.layout.outputs);
    }
    void conversion() {
        ConvertOptions& convert = m_setup.convert;
        option("--format", "FORMAT", "Convert to onnx or tflite", [&convert](const std::string& text) {
            convert.enabled = true;
            convert.format = text;
        });
        option("--opset", "N", "The ONNX opset to convert to (default: an ONNX model's own, or else 18)",
               [&convert](const std::string& text) { convert.opset = numberIn(text, 1); });
        toggle("--float16", "Store the weights of a TFLite file as float16", convert.halfWeights);
    }
    void verificationByDefault() {
        m_call.verify = true;
        m_parser.add_flag_callback(
            "--no-verify", [&call = m_call] { call.verify = false; }, "Do not run the two graphs to compare them");
        inputs();
        tolerances();
    }
    void pass(std::string_view help, bool mayRun) {
        const Strings choices = passChoices(mayRun);
        option("--pass", "PASS", fmt::format("{}: {}", help, choicesText(choices)),
               [choices, &setup = m_setup](const std::string& text) {
                   if (std::ranges::count(choices, text) == 0) throw Error("expected {}", choicesText(choices));
                   setup.pass = Stage::named(text);
               });
    }
    void verification() {
        toggle("--verify", "Run both graphs and compare every tensor", m_call.verify);
        inputs();
        tolerances();
    }
    void inputs() {
        InputFiles& files = m_setup.inputs;
        path(
            "--inputs",
            "Inputs by name, in an .npz or .safetensors file; the rest are random. diff also takes a folder of samples",
            files.archive);
        repeatable("--input", "NAME=FILE", "One input, from a tensor file or a picture",
                   [&files](const std::string& text) {
                       const auto [name, file] = nameAndSetting(text);
                       files.named.emplace_back(name, file);
                   });
        option("--preprocess", "HOW",
               "For pictures: auto, unit, symmetric, raw, imagenet, caffe, clip, or scale=1/255,mean=0.5,std=0.5; add "
               ",crop or ,bgr",
               [&files](const std::string& text) { files.preprocessing[{}] = parsePreprocessing(text); });
    }

    void memory() {
        option("--memory", "SIZE", "Keep at most this much of the activations, such as 512M",
               [&call = m_call](const std::string& text) { call.memory = byteCountIn(text); });
    }
    void labels() {
        path("--labels", "The names of the classes, one a line (default: those in the model's metadata)",
             m_setup.labels);
    }
    void tolerances() {
        option("--rtol", "X", "Allowed error as a share of the values around an element",
               [&call = m_call](const std::string& text) { call.tolerance.relative = numberIn(text, 0.0); });
        option("--atol", "X", "Allowed error on top of that",
               [&call = m_call](const std::string& text) { call.tolerance.absolute = numberIn(text, 0.0); });
    }

private:
    void layoutsByName(const std::string& name, const char* help, std::map<std::string, Layout>& target) {
        repeatable(name, "NAME=LAYOUT", help, [&target](const std::string& text) {
            const auto [key, layout] = nameAndSetting(text);
            target[key] = layoutIn(layout);
        });
    }

    CLI::App& m_parser;
    Invocation& m_call;
    WindowOptions& m_setup;
};

void declareWindowFlags(Flags& flags, WindowOptions& setup) {
    flags.passes();
    flags.conversion();
    flags.inputs();
    flags.labels();
    flags.pass("Where to open", true);
    flags.option("--step", "N", "Open at this step of the pass",
                 [&](const std::string& text) { setup.step = numberIn<std::int64_t>(text, 0); });
    flags.option("--select", "NAME", "Select a node or tensor", [&](const std::string& text) { setup.select = text; });
    flags.path("--screenshot", "Save the window as a picture and exit", setup.screenshot);
}

void declareRunFlags(Flags& flags, Invocation& call) {
    flags.inputs();
    flags.labels();
    flags.names("--tensor", "Report this tensor instead of the outputs", call.tensors);
    flags.toggle("--all", "Report every node's outputs", call.all);
    flags.option("--iteration", "N", "Report the tensors in a loop body from this iteration; the first is 0",
                 [&](const std::string& text) { call.iteration = numberIn<std::int64_t>(text, 0); });
    flags.toggle("--stop-on-nan", "Report the first tensor that holds a NaN, with exit status 1", call.stopOnNan);
    flags.toggle("--stop-on-inf", "The same for the first infinity that is computed and is no mask", call.stopOnInf);
    flags.toggle("--check-float16", "List the tensors that would overflow or vanish in float16, with exit status 1",
                 call.checksFloat16);
    flags.option("--repeat", "N", "Execute N times", [&](const std::string& text) { call.repeat = numberIn(text, 1); });
    flags.memory();
    flags.output("Save the reported tensors as .npz, .npy or .safetensors");
}

void declareFlags(CLI::App& parser, Invocation& call) {
    Flags flags(parser, call);
    if (call.command != Command::Operators) flags.model();
    switch (call.command) {
    case Command::Window: declareWindowFlags(flags, call.setup); return;
    case Command::Info: flags.toggle("--nodes", "List the cost of every node", call.costByNode); break;
    case Command::Shapes: break;
    case Command::Why:
        flags.option("TENSOR", "", "The tensor to explain", [&](const std::string& text) { call.tensors = {text}; })
            ->required();
        flags.option("--axis", "K", "Only this axis; negative ones count from the end",
                     [&](const std::string& text) { call.axis = numberIn<std::int64_t>(text, -maxRank); });
        break;
    case Command::Trace:
        flags.pass("The pass to list, by default the first", false);
        flags.passes();
        flags.conversion();
        break;
    case Command::Simplify:
        call.setup.simplify.enabled = true;
        flags.simplification();
        flags.verificationByDefault();
        flags.output("Write the simplified model");
        break;
    case Command::Convert:
        call.setup.convert.enabled = true;
        flags.output("The file to write, whose suffix names the format: .onnx or .tflite");
        flags.conversion();
        flags.portLayouts();
        flags.simplification();
        flags.verificationByDefault();
        break;
    case Command::Layout:
        flags.passes();
        flags.verification();
        flags.output("Write the rewritten model");
        break;
    case Command::Run: declareRunFlags(flags, call); break;
    case Command::Diff:
        flags.toggle("--all", "List every layer of a quantized or float16 model, not only the worst", call.all);
        flags.repeatable("--keep-float", "NODE",
                         "Also try the other model with this node's layer in float; -o writes that",
                         [&](const std::string& text) { call.keptInFloat.push_back(text); });
        flags.option("--keep-worst", "N", "The same for the N worst layers",
                     [&](const std::string& text) { call.worstKeptInFloat = numberIn(text, 1); });
        flags.toggle("--keep-faulty", "The same for every layer with a large error", call.keepsFaultyInFloat);
        flags.memory();
        flags.path("OTHER", "A second model, or tensors that another runtime saved", call.other)->required();
        flags.inputs();
        flags.tolerances();
        flags.option("--match", "HOW", "Pair tensors by names or by values (default: names, if the models share most)",
                     [&](const std::string& text) {
                         if (text != "names" && text != "values") throw Error("expected names or values");
                         call.matching = text == "names" ? Matching::Names : Matching::Values;
                     });
        flags.output("Write the nodes where the models diverge as a model, with their inputs beside it");
        break;
    case Command::Export:
        flags.output("The file to write: the model's own format, .onnx, .tflite or .graph.json")->required();
        flags.names("--from", "Make this tensor an input, and drop what only it needs", call.from);
        flags.names("--until", "Make this tensor an output, and drop what follows", call.until);
        flags.repeatable("--free", "SYMBOL", "Edit the Reshapes that freeze this size, such as batch",
                         [&](const std::string& text) { call.freed.push_back(text); });
        flags.pass("Write the graph as this pass leaves it", false);
        flags.passes();
        flags.verification();
        break;
    case Command::Render:
        flags.passes();
        flags.conversion();
        flags.pass("The pass to draw, by default the last that is on", false);
        flags.option("--step", "N", "Draw this step of the pass instead of its end",
                     [&](const std::string& text) { call.setup.step = numberIn<std::int64_t>(text, 0); });
        flags.toggle("--folded", "Fold a large model's groups as the window does", call.folded);
        flags.output("The picture: .svg, .png, .pdf or .dot")->required();
        return;
    case Command::Operators: return;
    }
    flags.toggle("--json", "Print JSON for programs", call.json);
}

struct SubcommandEntry {
    Command command;
    const char* name;
    const char* help;
};

constexpr SubcommandEntry allSubcommands[] = {
    {Command::Info, "info", "Summarize a model: inputs, outputs, operators and cost"},
    {Command::Shapes, "shapes", "Infer every tensor's type and shape, and list conflicts"},
    {Command::Why, "why", "Derive a tensor's shape back to inputs and constants"},
    {Command::Trace, "trace", "List a pass's steps with their reasons"},
    {Command::Simplify, "simplify", "Fold constants and shape arithmetic, and remove or merge redundant nodes"},
    {Command::Layout, "layout", "Convert between layouts such as NCHW and NHWC"},
    {Command::Convert, "convert", "Convert a model to ONNX or TFLite, or to another opset"},
    {Command::Run, "run", "Execute a model and summarize or save its tensors"},
    {Command::Diff, "diff", "Compare a model with another, or with saved tensors"},
    {Command::Export, "export", "Write a model, or a subgraph of it"},
    {Command::Render, "render", "Draw the graph with its shapes and layouts"},
    {Command::Operators, "operators", "List the known operators as Markdown"},
};

std::string subcommandList() {
    std::string text = "Subcommands (they need no display; graphstep SUBCOMMAND --help lists their flags):\n";
    for (const SubcommandEntry& entry : allSubcommands) text += fmt::format("  {:<12}{}\n", entry.name, entry.help);
    return text + "\nExit status: 0 done; 1 done, and the model has a finding; 2 could not be done.";
}

constexpr const char* programHelp = "A debugger for neural-network graphs. Without a subcommand, opens the window.";

/// A file may call a size by any text, such as "batch.size", and reports call an unnamed one after its axis, such as
/// "N". Only for such a name is the model read here, to find its symbol.
void resolveSizeNames(Invocation& call) {
    GraphPtr graph;
    const auto symbolOf = [&](const std::string& name) {
        const bool isAxisName =
            name[0] >= 'A' && name[0] <= 'Z' && name.find_first_not_of("0123456789", 1) == std::string::npos;
        if ((name == symbolNameFor(name) && !isAxisName) || call.setup.model.empty()) return name;
        if (!graph) graph = loadModel(call.setup.model, call.setup.load).graph;
        return isAxisName ? notationOf(Revision(inferShape(graph))).symbolShownAs(name) : symbolSpelled(*graph, name);
    };
    for (const auto& [name, size] : std::exchange(call.setup.infer.symbols, {}))
        call.setup.infer.symbols[symbolOf(name)] = size;
    for (std::string& name : call.freed) name = symbolOf(name);
}

CommandReference referenceOf(const SubcommandEntry& entry) {
    Invocation call{.command = entry.command};
    CLI::App program(programHelp);
    program.set_version_flag("--version", GRAPHSTEP_VERSION);
    CLI::App& parser = entry.command == Command::Window ? program : *program.add_subcommand(entry.name);
    declareFlags(parser, call);

    CommandReference command{entry.name, entry.help};
    for (const CLI::Option* option : parser.get_options()) {
        ArgumentReference argument{.help = option->get_description(), .required = option->get_required()};
        for (const std::string& name : option->get_snames()) argument.flags.push_back("-" + name);
        for (const std::string& name : option->get_lnames()) argument.flags.push_back("--" + name);
        if (option->get_expected_max() > 0)
            argument.value = argument.flags.empty() ? option->get_name() : option->get_type_name();
        command.arguments.push_back(std::move(argument));
    }
    return command;
}

}  // namespace

std::vector<CommandReference> commandReference() {
    std::vector commands{referenceOf({Command::Window, "", programHelp})};
    for (const SubcommandEntry& entry : allSubcommands) commands.push_back(referenceOf(entry));
    return commands;
}

std::optional<Invocation> parseArguments(std::vector<std::string> words, std::ostream& out) {
    // Only the command that is named gets a parser, which keeps start-up short.
    const auto* named = std::ranges::find_if(
        allSubcommands, [&](const SubcommandEntry& entry) { return !words.empty() && words.front() == entry.name; });
    Invocation call;
    CLI::App program(programHelp, "graphstep");
    program.set_version_flag("--version", "graphstep " GRAPHSTEP_VERSION);
    CLI::App* parser = &program;
    if (named == std::end(allSubcommands)) {
        program.footer(subcommandList());
    } else {
        call.command = named->command;
        parser = program.add_subcommand(named->name, named->help);
    }
    parser->get_formatter()->column_width(32);
    declareFlags(*parser, call);

    std::ranges::reverse(words);
    try {
        program.parse(words);
    } catch (const CLI::Success& request) {
        program.exit(request, out, out);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw Error("{} (see graphstep {}--help)", error.what(), parser == &program ? "" : parser->get_name() + " ");
    }
    resolveSizeNames(call);
    if (const Format* named = targetFormatOf(call.output); named && call.setup.convert.format.empty())
        call.setup.convert.format = named->name;
    return call;
}

}  // namespace graphstep
