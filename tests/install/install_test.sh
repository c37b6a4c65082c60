#!/usr/bin/env bash
# install_test.sh program|library CMAKE BUILD [CMAKE FLAG...]: installs BUILD, moves the result, and uses it there.
set -euo pipefail

part=$1 cmake=$2 build=$3
shift 3
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
prefix="$scratch/moved prefix"

# expect PATTERN COMMAND...: the command must succeed and print a line that matches.
expect() {
    local output
    output=$("${@:2}") && grep -Eq -- "$1" <<<"$output" && return
    printf 'FAILED: %s\nExpected: %s\nPrinted:\n%s\n' "${*:2}" "$1" "$output" >&2
    exit 1
}

# What bash offers for the last of the words.
completions() {
    local COMP_WORDS=(graphstep "$@") COMP_CWORD=$# COMPREPLY=()
    _graphstep graphstep "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    echo "${COMPREPLY[*]}"
}

# The processor level of the kernels that a program loads, or nothing for the plain ones.
kernel_build() {
    ldd "$(realpath "$1")" | sed -n 's|.*glibc-hwcaps/\([^/]*\)/libgraphstep_kernels.*|\1|p'
}

# An empty or relative entry in a search path would load libraries from the current folder.
require_safe_search_paths() {
    local file
    for file in "$@"; do
        if readelf -d "$file" | sed -n 's/.*PATH).*\[\(.*\)\]/\1/p' | tr : '\n' | grep -Ev '^(/|\$ORIGIN)'; then
            echo "FAILED: $file searches the current folder for libraries" >&2
            exit 1
        fi
    done
}

test_program() {
    require_safe_search_paths "$build"/bin/{graphstep,graphstep-window,graphstep-place,*.so} "$prefix"/lib*/graphstep/*graphstep*
    export PATH=$prefix/bin:$PATH HOME=$scratch
    unset "${!XDG_@}"
    local model=$prefix/share/graphstep/examples/convnet.graph.json
    expect 'moved prefix.*libgraphstep_kernels' ldd "$(realpath "$prefix/bin/graphstep")"
    diff <(kernel_build "$build/bin/graphstep") <(kernel_build "$prefix/bin/graphstep")
    expect 'Conv' graphstep info "$model"
    expect '"outcome": ?"equal"' graphstep layout "$model" --to NHWC --verify -o nhwc.onnx --json
    expect 'float32' graphstep run nhwc.onnx
    # A picture needs no display, whichever platform the caller's environment names, and a window says what it lacks.
    unset DISPLAY WAYLAND_DISPLAY
    QT_QPA_PLATFORM=xcb graphstep render nhwc.onnx -o graph.svg
    expect 'cannot open a window.*status 2' bash -c 'echo $(QT_QPA_PLATFORM=xcb graphstep 2>&1; echo status $?)'
    expect 'cannot open a window.*status 2' bash -c \
        'echo $(QT_QPA_PLATFORM= WAYLAND_DISPLAY=$PWD/absent graphstep 2>&1; echo status $?)'
    expect 'Conv' cat graph.svg
    QT_QPA_PLATFORM=wayland graphstep "$model" --screenshot window.png
    [[ -s window.png ]]
    expect '^-?[0-9]+ -?[0-9]+' "$(dirname "$(realpath "$prefix/bin/graphstep")")/graphstep-place" <<<'1 0 10 0 0'

    source "$prefix/share/bash-completion/completions/graphstep"
    expect '^layout$' completions lay
    expect '^nhwc.onnx$' completions nh
    expect '^--verify$' completions layout nhwc.onnx --ver
    expect '^--version$' completions --ver
    expect '^infer-shape simplify correct-layout convert$' completions trace nhwc.onnx --pass ''
    expect '^run$' completions nhwc.onnx --pass r
    expect 'stop\\-on\\-nan' gzip -dc "$prefix/share/man/man1/graphstep.1.gz"
}

test_library() {
    "$cmake" -S "$here/consumer" -B consumer -DCMAKE_PREFIX_PATH="$prefix" "$@"
    "$cmake" --build consumer
    expect '^batch×1 holds 42$' consumer/consumer
}

# By component, since a whole installation would overwrite the build's record of a real one.
for component in program "$part"; do "$cmake" --install "$build" --prefix first --component "$component" >/dev/null; done
mv first "$prefix"
"test_$part" "$@"
