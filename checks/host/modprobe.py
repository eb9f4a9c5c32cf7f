"""What modprobe would do under a root, from the files that it reads. Its own dry run says almost nothing."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import cached_property

from volready.checks.host.tree import Tree

CONFIG_FOLDERS = (
    "/etc/modprobe.d",
    "/run/modprobe.d",
    "/usr/local/lib/modprobe.d",
    "/usr/lib/modprobe.d",
    "/lib/modprobe.d",
)
MODULE_FOLDERS = (
    "/run/booted-system/kernel-modules/lib/modules",  # NixOS
    "/run/current-system/kernel-modules/lib/modules",
    "/lib/modules",
    "/usr/lib/modules",
)


def canonical(name: str) -> str:
    return name.replace("-", "_")


def module_name(file: str) -> str:
    return canonical(file.rpartition("/")[2].partition(".ko")[0])


def installed_releases(tree: Tree) -> list[str]:
    """The kernels that have a module index, oldest first."""
    releases = {name for folder in MODULE_FOLDERS for name in tree.names(folder)}
    indexed = (name for name in releases if ModuleIndex(tree, name).folder)
    return sorted(indexed, key=lambda name: ([int(number) for number in re.findall(r"[0-9]+", name)], name))


class ModuleIndex:
    """One kernel's folder of modules."""

    def __init__(self, tree: Tree, release: str) -> None:
        self.tree = tree
        folders = (f"{folder}/{release}" for folder in MODULE_FOLDERS if release)
        indexes = ("modules.dep", "modules.builtin")
        self.folder = next(
            (each for each in folders if any(tree.exists(f"{each}/{name}") for name in indexes)), ""
        )

    def _line(self, index: str, name: str) -> str:
        """The line about a module. Searching beats parsing thousands of lines that nothing asks about."""
        text = (self.folder and self.tree.read_bytes(f"{self.folder}/{index}")) or b""
        pattern = re.escape(canonical(name)).replace("_", "[-_]") + r"\.ko(?:\.\w+)?(?::.*|\r?$)"
        for match in re.finditer(pattern.encode(), text, re.MULTILINE):
            line = text[text.rfind(b"\n", 0, match.start()) + 1 : match.end()].decode(errors="replace")
            if module_name(line.partition(":")[0]) == canonical(name):
                return line
        return ""

    def is_built_in(self, name: str) -> bool:
        return bool(self._line("modules.builtin", name))

    def files(self, name: str) -> list[str]:
        """The module's file and then those that it depends on; nothing if there is no such module."""
        listed = self._line("modules.dep", name).replace(":", " ").split()
        return [file if file.startswith("/") else f"{self.folder}/{file}" for file in listed]

    def knows(self, name: str) -> bool:
        """Whether modprobe can resolve a name or an alias."""
        if self.files(name) or self.is_built_in(name):
            return True
        return f"alias {canonical(name)} " in canonical(self.tree.read_text(f"{self.folder}/modules.alias"))


class ModprobeConfig:
    def __init__(self, index: ModuleIndex, command_line: list[str]) -> None:
        self._index, self._command_line = index, command_line

    @cached_property
    def _rules(self) -> list[tuple[str, str, str, str]]:
        """Each as keyword, module, the rest, and where it stands."""
        tree = self._index.tree
        files = {
            **tree.layered(CONFIG_FOLDERS, ".conf"),
            "modules.softdep": f"{self._index.folder}/modules.softdep",
        }
        rules = []
        for _, path in sorted(files.items()):
            for line in tree.read_text(path).replace("\\\n", "").splitlines():
                keyword, module, rest = [*line.split(None, 2), "", "", ""][:3]
                if keyword in ("alias", "blacklist", "install", "options", "softdep"):
                    rules.append((keyword, canonical(module), rest.strip(), path))
        for option in self._command_line:
            if option.startswith("modprobe.blacklist="):
                names = option.partition("=")[2].split(",")
                rules += [("blacklist", canonical(name), "", "the kernel command line") for name in names]
        return rules

    def _first(self, keyword: str, name: str) -> tuple[str, str] | None:
        matching = (rule[2:] for rule in self._rules if rule[0] == keyword and fnmatchcase(name, rule[1]))
        return next(matching, None)

    def blacklisted_in(self, name: str) -> str:
        places = (rule[3] for rule in self._rules if rule[:2] == ("blacklist", name))
        return next(places, "")

    def parameter(self, module: str, name: str) -> str | None:
        """The value that a module would be loaded with. The last wins, and the command line comes last."""
        settings = [
            word for rule in self._rules if rule[:2] == ("options", module) for word in rule[2].split()
        ]
        for option in self._command_line:
            owner, _, setting = option.partition(".")
            if canonical(owner) == module:
                settings.append(setting)
        for setting in reversed(settings):
            key, has_value, value = setting.partition("=")
            if canonical(key) == canonical(name):
                return value.strip('"') if has_value else "Y"
        return None

    def dead_alias(self, request: str) -> tuple[str, str] | None:
        """The line that turns a request into no module, such as `alias fs-nfs off`, and where it stands."""
        found = [
            rule for rule in self._rules if rule[0] == "alias" and fnmatchcase(canonical(request), rule[1])
        ]
        targets = [(rule[2].split()[0], rule[3]) for rule in found if rule[2]]
        if not targets or any(self._index.knows(target) for target, _ in targets):
            return None
        return f"alias {request} {targets[0][0]}", targets[0][1]

    def install_command(self, name: str) -> tuple[str, str] | None:
        """The command that runs in place of loading the module, and where it stands."""
        install = self._first("install", name)
        if install is None or not install[0]:
            return None
        # A soft dependency that resolves makes modprobe ignore the install line.
        softdep, _ = self._first("softdep", name) or ("", "")
        wanted = [word for word in softdep.partition(":")[2].split() if not word.endswith(":")]
        return None if any(map(self._index.knows, wanted)) else install
