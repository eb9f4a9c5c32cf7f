"""What a CSI driver or a family needs of the host, as data."""

from __future__ import annotations

import re
import stat
from dataclasses import dataclass
from typing import ClassVar, Literal

from volready.checks.disk_needs import DiskKind, MultipathUse

# Among a need's features: the driver is started only on nodes where its family is ready.
STARTS_WHEN_READY = "starts-when-ready"
# Likewise: nothing depends on the driver yet, so it may be absent from a node where it has never run.
TO_BE_INSTALLED = "to-be-installed"
# Likewise: a pod with hostUsers: false mounts it, so the runtime must map its user ids.
ID_MAPPED = "id-mapped"
# Likewise, before a name: the open-iscsi iface that the volume logs in through.
ISCSI_INTERFACE = "iface."
DEFAULT_FILESYSTEM = "ext4"
NO_FILESYSTEM = "none"  # as a need's fs_type: a raw block volume
# The types of a hostPath volume: what each must be, and its file mode.
PATH_TYPES = {
    "": ("anything", 0),
    **dict.fromkeys(("Directory", "DirectoryOrCreate"), ("a folder", stat.S_IFDIR)),
    **dict.fromkeys(("File", "FileOrCreate"), ("a file", stat.S_IFREG)),
    "Socket": ("a socket", stat.S_IFSOCK),
    "CharDevice": ("a character device", stat.S_IFCHR),
    "BlockDevice": ("a block device", stat.S_IFBLK),
}


def version_of(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"[0-9]{1,9}", text))


def check_kernels(*versions: str) -> None:
    if not all(re.fullmatch(r"[0-9]+\.[0-9]+(\.[0-9]+-[0-9]+)?", each) for each in versions):
        raise ValueError("a kernel's version is written as 5.19, or as 3.10.0-1062 for a vendor's build")


def check_names(what: str, *names: str) -> None:
    # These end up in commands that `fix` prints, so they can be neither a path nor an option.
    for name in names:
        if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.+@-]{0,99}", name):
            raise ValueError(f"{what} is given by its plain name, without a folder, spaces or options")


@dataclass(frozen=True)
class Module:
    """A kernel module, and what loads it. That decides whether a blacklist entry is in the way."""

    shorthand: ClassVar[str] = "name"

    name: str
    # name: `modprobe NAME`, which ignores the blacklist. alias: the kernel asks for it, which does not.
    # unless-blacklisted: by name, honouring the blacklist. preloaded: nothing loads it.
    # driver: the driver builds or installs it, and loads it.
    load: Literal["name", "alias", "unless-blacklisted", "preloaded", "driver"] = "name"
    alternatives: tuple[str, ...] = ()  # any one of these will do instead
    only_from: tuple[str, ...] = ()  # from these kernels on, no alternative will do
    version: int = 0  # the least major version

    def __post_init__(self) -> None:
        check_names("a module", self.name, *self.alternatives)
        check_kernels(*self.only_from)

    def choices(self, release: str) -> tuple[str, ...]:
        """The modules that will do on a kernel. A vendor's build counts only within its own version."""
        have = version_of(release)
        for least in map(version_of, self.only_from):
            if have >= least and (len(least) == 2 or have[:3] == least[:3]):
                return (self.name,)
        return (self.name, *self.alternatives)


@dataclass(frozen=True)
class HostNeeds:
    """What the host itself must have. Whatever is in the driver's image is left out."""

    programs: tuple[str, ...] = ()
    modules: tuple[Module, ...] = ()
    services: tuple[str, ...] = ()  # running, or started on demand by a socket
    multipathd: MultipathUse = ""
    hugepages: int = 0  # MiB, in 2 MiB pages
    mkfs: bool = False  # it formats with the host's blkid and mkfs.<fsType>
    mount_options: tuple[str, ...] = ()  # what it mounts with, unless a volume says otherwise
    fuse_device: bool = False  # it opens the host's /dev/fuse
    disk_links: Literal["", "any", "wwn"] = ""  # it finds disks in /dev/disk/by-id, by such links
    lists_iscsi_nodes: bool = False  # it lists open-iscsi's node records, which one bad record stops
    disks: tuple[DiskKind, ...] = ()  # its volumes are of one of these kinds
    own_statd: bool = False  # its pod runs rpc.statd for NFS 3's locks

    def __post_init__(self) -> None:
        check_names("a program", *self.programs)
        check_names("a service", *self.services)
