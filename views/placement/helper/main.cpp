// graphstep-place: runs Graphviz's dot for graphstep, which cannot risk it in its own process.
//
// A request is one line of integers: the numbers of vertices and links, then `width ordered main` for each vertex and
// `tail head weight length` for each link. The links that leave an ordered vertex keep their order from left to right,
// and those between main vertices are crossed only as a last resort.
// The answer is one line with `x y` for each vertex, in the units of the widths.

#include <gvc.h>
#include <unistd.h>

#include <cmath>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;

namespace {

constexpr double pointsPerInch = 72;
constexpr unsigned secondsUntilOrphaned = 60;

// Older versions of cgraph take their strings as char*, and change none.
char* writable(const char* text) {
    return const_cast<char*>(text);
}

Agsym_t* declare(Agraph_t* graph, int kind, const char* name, const char* value) {
    return agattr(graph, kind, writable(name), writable(value));
}

bool readRequest(Agraph_t* graph, std::vector<Agnode_t*>& vertices) {
    std::size_t vertexCount = 0;
    std::size_t linkCount = 0;
    if (!(std::cin >> vertexCount >> linkCount)) return false;

    declare(graph, AGRAPH, "splines", "none");
    declare(graph, AGRAPH, "nodesep", "0.1");
    declare(graph, AGRAPH, "nslimit", "1");
    declare(graph, AGRAPH, "mclimit", "0.5");
    declare(graph, AGNODE, "shape", "box");
    declare(graph, AGNODE, "fixedsize", "true");
    declare(graph, AGNODE, "label", "");
    Agsym_t* widthOf = declare(graph, AGNODE, "width", "1");
    Agsym_t* orderingOf = declare(graph, AGNODE, "ordering", "");
    Agsym_t* groupOf = declare(graph, AGNODE, "group", "");
    Agsym_t* weightOf = declare(graph, AGEDGE, "weight", "1");
    Agsym_t* lengthOf = declare(graph, AGEDGE, "minlen", "1");

    for (std::size_t i = 0; i < vertexCount; ++i) {
        int width = 0;
        bool ordered = false;
        bool isMain = false;
        if (!(std::cin >> width >> ordered >> isMain)) return false;
        vertices.push_back(agnode(graph, std::to_string(i).data(), 1));
        agxset(vertices.back(), widthOf, std::to_string(width / pointsPerInch).data());
        if (ordered) agxset(vertices.back(), orderingOf, writable("out"));
        if (isMain) agxset(vertices.back(), groupOf, writable("main"));
    }
    for (std::size_t i = 0; i < linkCount; ++i) {
        std::size_t tail = 0;
        std::size_t head = 0;
        std::string weight;
        std::string length;
        if (!(std::cin >> tail >> head >> weight >> length) || tail >= vertexCount || head >= vertexCount) return false;
        Agedge_t* link = agedge(graph, vertices[tail], vertices[head], nullptr, 1);
        agxset(link, weightOf, weight.data());
        agxset(link, lengthOf, length.data());
    }
    return true;
}

}  // namespace

int main() {
    std::ios::sync_with_stdio(false);
    const lt_symlist_t plugins[] = {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {}};
    const std::unique_ptr<GVC_t, int (*)(GVC_t*)> context(gvContextPlugins(plugins, 0), gvFreeContext);
    while (true) {
        const std::unique_ptr<Agraph_t, int (*)(Agraph_t*)> graph(agopen(writable("segment"), Agdirected, nullptr),
                                                                  agclose);
        std::vector<Agnode_t*> vertices;
        if (!readRequest(graph.get(), vertices)) return std::cin.eof() ? 0 : 2;

        // The caller's deadline is much shorter: this ends a runaway layout whose caller was killed.
        alarm(secondsUntilOrphaned);
        if (gvLayout(context.get(), graph.get(), "dot") != 0) return 1;
        alarm(0);

        for (Agnode_t* vertex : vertices)
            std::cout << std::lround(ND_coord(vertex).x) << ' ' << std::lround(ND_coord(vertex).y) << ' ';
        std::cout << '\n' << std::flush;
        gvFreeLayout(context.get(), graph.get());
    }
}
