"""Writes a fix for the node's distribution. No verdict ever depends on the distribution."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import NamedTuple

from volready.checks.catalog import Package
from volready.checks.host.modules import load_now_and_at_boot
from volready.checks.host.tree import Tree


class Packager(NamedTuple):
    title: str
    ids: tuple[str, ...]  # os-release ID or ID_LIKE; the first is its key among a package's names
    program: str
    install: str
    reinstall: str
    kernel_modules: str  # the package of the running kernel's optional modules; {} is its release

    def name_of(self, package: Package) -> str:
        return package.get(self.ids[0], package.get("default", ""))


AZURE_LINUX = ("azurelinux", "mariner")
PACKAGERS = (
    Packager("Debian", ("debian", "ubuntu"), "apt-get", "install", "install --reinstall", "linux-image-{}"),
    Packager(
        "RHEL",
        ("rhel", "fedora", "centos", "amzn", "ol", *AZURE_LINUX),
        "dnf",
        "install",
        "reinstall",
        "kernel-modules-{}",
    ),
    Packager("SUSE", ("suse", "opensuse", "sles"), "zypper", "install", "install --force", "kernel-default"),
    Packager("Alpine", ("alpine",), "apk", "add", "fix", "linux-lts"),
    Packager("Arch", ("arch",), "pacman", "-S", "-S", "linux"),
)
_HEADERS = {"debian": "linux-headers-{}", "rhel": "kernel-devel-{}"}

IMAGE_BASED = ("bottlerocket", "coreos", "cos", "flatcar", "nixos", "rhcos", "talos")
IMAGE_BASED_PREFIXES = ("opensuse-microos", "sle-micro", "sl-micro")


class Distro(NamedTuple):
    name: str
    id: str
    packager: Packager | None
    immutable: bool  # software changes with the image, not on the running node
    packages: Mapping[str, Package]
    version: str = ""

    def package(self, program: str) -> str:
        """The package to install for a program, or nothing if there is no sure answer."""
        names = self.packages.get(program, {})
        own = next((key for key in (self.id + self.version, self.id) if key in names), None)
        return names[own] if own else self.packager.name_of(names) if self.packager else ""

    def _extension(self, name: str) -> str:
        """Talos takes software only as system extensions."""
        extension = self.package(name) if self.id == "talos" else ""
        return extension and (
            f"add the extension siderolabs/{extension} to the node's Image Factory schematic, "
            "and run 'talosctl upgrade' with that image"
        )

    def install(self, program: str, *, again: bool = False) -> str:
        """A command if there is a sure one, else advice."""
        if self.immutable:
            advice = self._extension(program) or f"add {program} to the image or its configuration"
            return f"{self.name} is built as an image: {advice}"
        package = self.package(program)
        if self.packager and package:
            verb = self.packager.reinstall if again else self.packager.install
            return f"{self.packager.program} {verb} {package}"
        on_debian = PACKAGERS[0].name_of(self.packages.get(program, {}))
        usual = f" (on Debian it is {on_debian})" if on_debian else ""
        return f"{'reinstall' if again else 'install'} the package that provides {program}{usual}"

    def install_module(self, module: str, release: str) -> str:
        if self.immutable:
            advice = (
                self._extension(f"{module}.ko") or f"use an image or extension that has the {module} module"
            )
            return f"{self.name} is built as an image: {advice}"
        advice = f"boot a kernel that has {module}"
        if self.id in (*AZURE_LINUX, "amzn") and not self.module_package(module, release):
            return advice  # one package holds the kernel and its modules
        if self.packager is None:
            return f"install the modules of kernel {release}, or {advice}"
        package = self.module_package(module, release) or self.packager.kernel_modules.format(release)
        return f"{self.packager.program} {self.packager.install} {shlex.quote(package)}, or {advice}"

    def module_package(self, module: str, release: str) -> str:
        """The package that adds a module to an installed kernel, without replacing the kernel."""
        own = self.package(f"{module}.ko")
        if not own and ".amzn2023." in release:
            # Each kernel after 6.1 has its series in its packages' names.
            series = ".".join(release.split(".")[:2])
            return f"kernel{'' if series == '6.1' else series}-modules-extra-{release}"
        return own or (f"linux-modules-extra-{release}" if self.id == "ubuntu" else "")

    def install_headers(self, release: str) -> str:
        if self.immutable:
            return f"{self.name} is built as an image: use a module that was built for kernel {release}"
        package = _HEADERS.get(self.packager.ids[0], "") if self.packager else ""
        if not (self.packager and package):
            return f"install the headers of kernel {release}"
        return f"{self.packager.program} {self.packager.install} {shlex.quote(package.format(release))}"

    def load_module(self, module: str) -> str:
        """How to have it loaded now, and at every boot."""
        return {
            "talos": f"add '- name: {module}' to machine.kernel.modules: talosctl edit machineconfig",
            "bottlerocket": f"apiclient set kernel.modules.{module}.autoload=true",
            "nixos": f'add "{module}" to boot.kernelModules, and run: nixos-rebuild switch',
        }.get(self.id) or load_now_and_at_boot(module)


def detect(tree: Tree, packages: Mapping[str, Package]) -> Distro:
    text = tree.read_text("/etc/os-release") or tree.read_text("/usr/lib/os-release")
    pairs = (line.strip().partition("=") for line in text.splitlines())
    fields = {key: value.strip("\"'") for key, _, value in pairs}
    own_id = fields.get("ID", "").lower()
    ids = [own_id, *fields.get("ID_LIKE", "").lower().split()]
    packager = next((each for name in ids for each in PACKAGERS if name in each.ids), None)
    if packager and packager.program == "dnf":
        # On Azure Linux, yum and dnf may be links to tdnf.
        programs = ("tdnf", "dnf") if own_id in AZURE_LINUX else ("dnf", "yum")
        installed = (each for each in programs if tree.exists(f"/usr/bin/{each}"))
        packager = packager._replace(program=next(installed, programs[0]))
    immutable = (
        own_id in IMAGE_BASED
        or own_id.startswith(IMAGE_BASED_PREFIXES)
        or fields.get("VARIANT_ID") in IMAGE_BASED
        or tree.exists("/run/ostree-booted")
    )
    name = fields.get("PRETTY_NAME") or own_id or "unknown Linux"
    return Distro(name, own_id, packager, immutable, packages, fields.get("VERSION_ID", ""))


def install_hint(program: str, packages: Mapping[str, Package]) -> str:
    """Where the distribution is not known: one line that names the package for each."""
    by_package: dict[str, list[str]] = {}
    for packager in PACKAGERS:
        if package := packager.name_of(packages.get(program, {})):
            package = package.replace("cmd:", "the package that provides ")  # apk finds it by that name
            by_package.setdefault(package, []).append(packager.title)
    if not by_package:
        return f"install the package that provides {program}"
    return "install " + "; ".join(
        f"{package} ({', '.join(titles)})" for package, titles in by_package.items()
    )
