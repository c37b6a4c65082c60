"""Makes a wheel self-contained: adds Qt's plugins, fonts and licences, and has auditwheel add the libraries.

usage: bundle.py WHEEL FOLDER     in the environment that wheel.sh makes
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import auditwheel.main
import auditwheel.policy
from auditwheel.libc import Libc

PREFIX = Path(sys.prefix)
PLUGINS = (
    "platforms/libqxcb.so",
    "platforms/libqwayland.so",
    "platforms/libqoffscreen.so",
    "wayland-shell-integration/libxdg-shell.so",
    "wayland-decoration-client/libbradient.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
    "iconengines/libqsvgicon.so",
    "imageformats/libqsvg.so",
    "imageformats/libqjpeg.so",
    "imageformats/libqgif.so",
)
FONTS = {
    "fonts-inter": [f"opentype/inter/Inter-{style}.otf" for style in ("Regular", "Medium", "SemiBold", "Bold")],
    "fonts-dejavu-core": ["truetype/dejavu/DejaVuSans.ttf", "truetype/dejavu/DejaVuSansMono.ttf"],
}
# Their code is compiled into the programs.
HEADER_PACKAGES = ("eigen", "cli11", "nlohmann_json", "libboost-headers", "flatbuffers")
# Packages whose licence text is in another package of the same recipe.
LICENCE_HOLDERS = {"libfreetype6": "freetype"}
GLIBC = ["libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0", "libutil.so.1", "libresolv.so.2"]


def copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, destination)


def libraries_of(binaries: list[Path]) -> set[Path]:
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=True).stdout
    found = {Path(path).resolve() for path in re.findall(r"=> (/.*) \(0x", listing)}
    return {path for path in found if path.is_relative_to(PREFIX)}


def add_licences(libraries: set[Path], folder: Path) -> None:
    """Each package's texts, and a list that says where its source is."""
    lines = []
    wanted = {str(path.relative_to(PREFIX)) for path in libraries}
    records = (json.loads(record.read_text()) for record in sorted((PREFIX / "conda-meta").glob("*.json")))
    packages = {package["name"]: package for package in records}
    for name, package in packages.items():
        if name not in HEADER_PACKAGES and wanted.isdisjoint(package["files"]):
            continue
        lines.append(f"{name} {package['version']} ({package['build']}): {package['license']}")
        if "GCC-exception" in package["license"]:
            shutil.copytree(PREFIX / "share" / "licenses" / "libstdc++", folder / name)
            copy(Path("/usr/share/common-licenses/GPL-3"), folder / name / "GPL-3")
        else:
            source = packages[LICENCE_HOLDERS.get(name, name)]["extracted_package_dir"]
            shutil.copytree(Path(source, "info", "licenses"), folder / name)
    for name in (*FONTS, "libprotozero-dev"):
        copy(Path("/usr/share/doc", name, "copyright"), folder / name / "copyright")
    opening = (
        "These are conda-forge's builds, unmodified but for their file names. Each one's recipe names its source.\n\n"
    )
    (folder / "packages.txt").write_text(opening + "\n".join(lines) + "\n")


def add_qt_and_fonts(programs: Path) -> None:
    for plugin in PLUGINS:
        copy(PREFIX / "lib" / "qt6" / "plugins" / plugin, copied := programs / "plugins" / plugin)
        subprocess.run(["patchelf", "--set-rpath", PREFIX / "lib", copied], check=True)
    (programs / "qt.conf").write_text("[Paths]\nPrefix = .\nPlugins = plugins\n")
    for font in (font for files in FONTS.values() for font in files):
        copy(Path("/usr/share/fonts", font), programs / "fonts" / Path(font).name)
    copy(Path(__file__).with_name("fonts.conf"), programs / "fonts.conf")


def rely_on_glibc_alone(folder: Path) -> None:
    """manylinux lets a wheel use the system's X11, OpenGL, GLib and libstdc++, which a minimal system lacks."""
    policies = json.loads(auditwheel.policy._POLICY_JSON_MAP[Libc.GLIBC].read_text())
    for policy in policies[1:]:
        policy["lib_whitelist"], policy["blacklist"] = GLIBC, {}
        for machine, versions in policy["symbol_versions"].items():
            policy["symbol_versions"][machine] = {"GLIBC": versions["GLIBC"]}
    (folder / "policy.json").write_text(json.dumps(policies))
    auditwheel.policy._POLICY_JSON_MAP[Libc.GLIBC] = folder / "policy.json"


def main(wheel: str, destination: str) -> int:
    os.environ["LD_LIBRARY_PATH"] = str(PREFIX / "lib" / "graphviz")  # Its dot plugin is linked directly.
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        subprocess.run(["wheel", "unpack", "--dest", work, wheel], check=True)
        (tree,) = work.iterdir()
        programs = tree / "graphstep" / "programs"
        add_qt_and_fonts(programs)
        binaries = [*programs.glob("graphstep*"), *programs.rglob("*.so")]
        add_licences(libraries_of(binaries), next(tree.glob("*.dist-info")) / "licenses" / "bundled")
        subprocess.run(["wheel", "pack", "--dest-dir", work, tree], check=True)
        rely_on_glibc_alone(work)
        sys.argv = ["auditwheel", "repair", "--wheel-dir", destination, str(next(work.glob("*.whl")))]
        return auditwheel.main.main() or 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
