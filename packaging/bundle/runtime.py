"""The slow part of the bundle: a trimmed Python with volready's dependencies. It is cached."""

from __future__ import annotations

import fcntl
import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from email.parser import HeaderParser
from pathlib import Path

import tomllib
from conda import install
from tools import NATIVE, PACKAGING, PREFIX, PROJECT, BuildError, link, run, tool, write

PYTHON = "python3.13"
SITE_PACKAGES = f"lib/{PYTHON}/site-packages"
# Named so that ps, top and the kernel's OOM report say whose process this is.
INTERPRETER = "libexec/volready"
GLIBC_FLOOR = (2, 17)

CONDA_PINS = PACKAGING / "bundle/conda.txt"
CONSTRAINTS = PROJECT / "constraints.txt"
UNUSED = """
    __pycache__ __phello__ site-packages config-3* *.orig test idlelib tkinter turtle* ensurepip venv pydoc*
    curses _pyrepl dbm doctest.py xmlrpc _test* _ctypes_test* _xx* xx* _interp* _tkinter* _curses*
    _dbm* readline* _bz2*
""".split()  # noqa: SIM905
MUST_IMPORT = (
    "hpack, lzma, msgspec, prometheus_client, psutil, pyroute2, socks, ssl, systemd.daemon, systemd.journal, "
    "urllib3, wsproto, yaml"
)
COMPONENTS = "share/licenses/components.json"  # of others' work, for the SBOM
OLDEST_SYSTEMD = 219  # that of the distributions with glibc 2.17
# From 2.38 on, glibc's headers turn strtol and its kin into symbols that older ones lack.
OLD_STRTOL = "#define _GNU_SOURCE 1\n#include <features.h>\n" + "".join(
    f"#undef __GLIBC_USE_{name}_STRTOL\n#define __GLIBC_USE_{name}_STRTOL 0\n" for name in ("C2X", "C23")
)


def cached_runtime(cache: Path, machine: str = NATIVE) -> Path:
    """A folder that holds tree/, which is shipped, and conda/, whose Python builds the wheel.

    Nothing of another processor is run: this one's Python, of the same version, does the work for it.
    """
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())
    wheels = project["project"]["dependencies"]
    compiled = project["project"]["optional-dependencies"]["systemd"]
    backend = project["build-system"]["requires"]
    files = (CONSTRAINTS, Path(__file__), Path(__file__).with_name("conda.py"))
    recipe = [machine, _pins(machine), wheels, compiled, backend, *(file.read_text() for file in files)]
    folder = cache / f"runtime-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"
    python = (folder if machine == NATIVE else cached_runtime(cache)) / "conda/bin" / PYTHON
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            conda, tree = folder / "conda", folder / "tree"
            _copy_python(conda, tree, machine)
            if machine == NATIVE:
                _pip_install(python, *backend)
            _install_wheels(python, tree, machine, wheels)
            _compile(python, conda, tree, machine, compiled)
            _finish(python, conda, tree, machine)
            (folder / "complete").touch()
    return folder


def byte_compile(python: Path, tree: Path, folder: str, *, docstrings: bool) -> None:
    """Column numbers and the libraries' docstrings would cost the agent a MiB, so they are left out."""
    # Unchecked: the files stay valid whatever an archive or a package manager does to their times.
    options = ["-qf", "--invalidation-mode", "unchecked-hash", "-s", str(tree), "-p", PREFIX]
    options += ["-o", "0" if docstrings else "2"]
    run(python, "-IB", "-X", "no_debug_ranges", "-m", "compileall", *options, tree / folder)
    for path in list((tree / folder).rglob("*.opt-2.pyc")):
        path.rename(path.with_name(path.name.replace(".opt-2.", ".")))


def _pins(machine: str) -> list[str]:
    lines = [line.partition("#")[0].partition(";") for line in CONDA_PINS.read_text().splitlines()]
    return [pin.strip() for pin, _, only in lines if pin.strip() and only.strip() in ("", machine)]


def _copy_python(conda: Path, tree: Path, machine: str) -> None:
    # OpenSSL reads its configuration from the prefix that it was installed for, so that must be root's.
    install(conda, [*_pins(machine), *(["pip"] if machine == NATIVE else [])], machine, runs_at=PREFIX)
    shutil.copytree(conda / "lib" / PYTHON, tree / "lib" / PYTHON, ignore=shutil.ignore_patterns(*UNUSED))
    (tree / INTERPRETER).parent.mkdir()
    shutil.copy(conda / "bin" / PYTHON, tree / INTERPRETER)
    # Trust what the host trusts: Debian and SUSE keep a hashed folder, Red Hat one file.
    link(tree / "ssl/certs", "/etc/ssl/certs")
    link(tree / "ssl/cert.pem", "/etc/pki/tls/cert.pem")


def _pip_install(python: Path, *arguments: str | Path, **environment: str) -> None:
    pip = (python, "-I", "-m", "pip", "install", "--no-compile", "--constraint", CONSTRAINTS)
    run(*pip, *arguments, cwd=None, **environment)


def _install_wheels(python: Path, tree: Path, machine: str, wheels: list[str]) -> None:
    oldest = f"--platform=manylinux2014_{machine}"
    _pip_install(python, "--target", tree / SITE_PACKAGES, "--only-binary", ":all:", oldest, *wheels)


def _hosts_libsystemd(folder: Path, machine: str) -> dict[str, str]:
    """Settings that link to libsystemd by name alone, and use only what an old one has."""
    description = f"Name: libsystemd\nDescription: the host's\nVersion: {OLDEST_SYSTEMD}\n"
    write(folder / "libsystemd.pc", f"{description}Libs: -L{folder} -lsystemd\n")
    empty = ("-shared", "-Wl,-soname,libsystemd.so.0", "-xc", "/dev/null")
    run(tool("gcc", machine), *empty, "-o", folder / "libsystemd.so")
    return {"PKG_CONFIG_PATH": str(folder)}


def _compile(python: Path, conda: Path, tree: Path, machine: str, compiled: list[str]) -> None:
    site, gcc = tree / SITE_PACKAGES, tool("gcc", machine)
    has_own = (conda / "lib/libsystemd.so.0").exists()
    old_strtol = conda.with_name("old_strtol.h")
    write(old_strtol, OLD_STRTOL)
    # The headers are the build machine's. A library of ours is found from site-packages/systemd/.
    _pip_install(
        python,
        f"--target={site}",
        "--no-cache-dir",
        *compiled,
        CC=gcc,
        CFLAGS=f"-O2 -fPIC -include {old_strtol} -I{conda}/include/{PYTHON}",
        LDSHARED=f"{gcc} -shared -Wl,--no-as-needed,--disable-new-dtags,-rpath,$ORIGIN/../../..",
        SETUPTOOLS_EXT_SUFFIX=".so",  # the usual one names the build machine's processor
        **({} if has_own else _hosts_libsystemd(conda.with_name("libsystemd"), machine)),
    )
    for unused in [site / "bin", *site.glob("*/test"), *site.glob("*/tests")]:
        shutil.rmtree(unused, ignore_errors=True)


def _elf_files(tree: Path) -> list[Path]:
    return [tree / INTERPRETER, *tree.rglob("*.so"), *tree.rglob("*.so.*")]


def _copy_libraries(conda: Path, tree: Path, machine: str) -> Iterator[str]:
    """Copy each library that something in the tree links to, and give its place in the conda prefix."""
    waiting = _elf_files(tree)
    while waiting:
        for name in re.findall(r"NEEDED\s+(\S+)", run(tool("objdump", machine), "-p", waiting.pop())):
            if (conda / "lib" / name).exists() and not (tree / "lib" / name).exists():
                waiting.append(Path(shutil.copy(conda / "lib" / name, tree / "lib" / name)))
                yield f"lib/{name}"


def _keep_licences(conda: Path, tree: Path, shipped: set[str]) -> None:
    rows, components = [], []
    for record in sorted((conda / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if shipped.intersection(package["files"]):
            rows.append(f"{package['name']} {package['version']}: {package['license']}\n")
            components.append(("conda", package["name"], package["version"], package["license"]))
            texts = Path(package["extracted_package_dir"], "info/licenses")
            if package["license"] != "blessing":  # SQLite is in the public domain
                if not texts.is_dir():
                    raise BuildError(f"{package['name']} would be shipped, and it has no licence text")
                shutil.copytree(texts, tree / "share/licenses" / package["name"])
    for record in sorted((tree / SITE_PACKAGES).glob("*.dist-info")):
        rows.append(f"{record.stem.replace('-', ' ')}: see {record.relative_to(tree)}\n")
        about = HeaderParser().parsestr((record / "METADATA").read_text())
        licence = about["License-Expression"] or about.get("License", "").partition("\n")[0]
        components.append(("pypi", about["Name"], about["Version"], licence))
    write(tree / "share/licenses/THIRD-PARTY", "".join(rows))
    write(tree / COMPONENTS, json.dumps(components))


def _check_glibc_floor(tree: Path, machine: str) -> None:
    for path in _elf_files(tree):
        for major, minor in re.findall(r"GLIBC_(\d+)\.(\d+)", run(tool("objdump", machine), "-p", path)):
            if (int(major), int(minor)) > GLIBC_FLOOR:
                raise BuildError(f"{path} needs glibc {major}.{minor}, more than the bundle promises")


def _finish(python: Path, conda: Path, tree: Path, machine: str) -> None:
    _keep_licences(conda, tree, {f"bin/{PYTHON}", *_copy_libraries(conda, tree, machine)})
    run(tool("strip", machine), "--strip-unneeded", *_elf_files(tree))
    _check_glibc_floor(tree, machine)
    byte_compile(python, tree, "lib", docstrings=False)
    if machine == NATIVE:
        run(tree / INTERPRETER, "-IB", "-c", f"import {MUST_IMPORT}")
    run("chmod", "-R", "u=rwX,go=rX,a-s", tree)
