"""Who wrote a file of a dump, and which of its lines count. A dump holds all that a cluster has logged."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from volready.agent.cluster.pasted.entries import program_of, starts_own_entry
from volready.agent.common.archives import inner_path
from volready.agent.volumes.model import CLAIM
from volready.checks.text import counted

HEAD_LINES = 200  # in which a file must show that kubectl wrote it
MAX_FURTHER_LINES = 50  # of one message
LOG_START, LOG_END = "==== START logs for container", "==== END logs for container"  # of cluster-info dump


class Source(Enum):
    USER = auto()  # named by the user, or piped: every line counts
    DRIVER = auto()  # every error about a volume counts
    UNKNOWN = auto()  # only what the kubelet, a controller or a mount says of a volume's step
    UNRELATED = auto()  # not read


_DRIVER = re.compile(
    r"(?i)csi|provisioner|attacher|resizer|(?:node|controller|rbd|cephfs|nfs|ebs|efs)-?plugin"
    r"|longhorn-manager|trident|topolvm|openebs|portworx|juicefs|gcsfuse|mount-s3|mountpoint"
)
_KUBERNETES = re.compile(
    r"(?i)kubelet|kubelite|kubenswrapper|hyperkube|k[03]s|rke2-(?:server|agent)|microshift|(?:origin|openshift)-node"
    r"|kube-controller|controller-manager|volready"
)
_HANDLES_PODS = re.compile(r"kubelet|scheduler|attachdetach|autoscaler|karpenter|volready|csi")
_HOST_STORAGE = ("kernel", "mount", "iscsid", "iscsiadm")
_POD_LOG = re.compile(r"(?:^|/)(?:pods?|containers|podlogs|all-logs)/.*\.log\b|_logs_|(?:^|/)audit[_.-]log")
# The largest of a must-gather's objects that say nothing of volumes.
_OTHER_API_GROUP = re.compile(
    r"/(?:apiextensions\.k8s|(?:apiserver|image|machineconfiguration)\.openshift)\.io/"
)
# A page shows the dump's events again, and alerting rules quote errors that have not happened.
_NOT_A_LOG = re.compile(r"\.html$|(?:^|/)(?:alerts|rules)\.json$")
_SYSTEM_FOLDER = re.compile(r"(?:^|/)(?:proc|sys|etc|usr|boot|lib|sos_logs|sos_reports)/")
# RKE2 keeps the kubelet's log in /var/lib, and a namespace may be called sys or lib.
_NOT_OF_THE_SYSTEM = re.compile(r"kubelet[\w.-]*\.log|namespaces/|/(?:(?:pods|events)\.\w+|logs\.txt)$")
_OUTPUT_OF_KUBECTL = re.compile(
    r'(?m)^[ >|│\[{-]{0,12}"?(?:apiVersion|kind|metadata|items)"?: ?'
    r"|^[ >|│]{0,12}(?:Name:\s+\S+\s*\n.*:|(?:Containers|Volumes|Events):\s*$|Error from server"
    r"|(?:NAMESPACE\s+)?NAME\s+(?:READY|STATUS|ENDPOINTS|TYPE|DATA|ATTACHER))"
    r"|(?:^|\s)(?:Normal|Warning)\s+[A-Z][a-z]+[A-Z]\w+\s|^Failed[A-Z]\w+$|volready/\w+\s+False"
    rf"|^{LOG_START}"
)
# Only what mounts, attaches or provisions words its lines so. A pattern is tried only on the lines that have
# its key, since a plain word is many times quicker to look for.
_STEP_WORDINGS = {
    "Volume": r"Volume\.(?:Set[Uu]p|TearDown|Mount|Attach|Detach|WaitFor|New|Node|Map|Mark|Unm)",
    "eVolume": r"(?:[Ss]tage|Create|Delete)Volume\b.{0,300}?(?:[Ff]ail|[Ee]rror)",
    "shVolume": r"ublishVolume\b.{0,300}?(?:[Ff]ail|[Ee]rror)",
    "dVolume": r"ExpandVolume\b.{0,300}?(?:[Ff]ail|[Ee]rror)",
    "ailed to ": r"ailed to (?:provision|attach|detach|mount|resize|expand|add) (?:volume|disk)",
    "Failed": r"Failed(?:Mount|AttachVolume|MapVolume)|ProvisioningFailed|ResizeFailed|VolumeFailedDelete",
    "mount": r"mount(?:Device failed|ed volumes=| failed: | error\b|\.(?:nfs4?|cifs|ceph|glusterfs): )",
    "Mount failed: ": "",
    "Unable to ": r"Unable to (?:attach or )?mount volumes",
    "error": r"error (?:processing PVC|syncing claim)|GRPC error|EXT4-fs error|Multi-Attach error",
    " volume ": r"Successfully provisioned|Setting volume ownership|unsupported volume type",
    " subPath ": r"failed to (?:prepare|create) subPath",
    "ndpoints &{": "",
    "iscsiadm: ": r"[Ff]ail|Could not",
    "nfs: server ": r"not responding",
    "XFS (": r"[Cc]orruption",
}
_STEPS = [(word, re.compile(pattern)) for word, pattern in _STEP_WORDINGS.items()]
_VOLUME = re.compile(
    r"(?<!persistent)volume(?!s|attachment)|pvc-|\b(?:disk|u?n?mount|attach|detach|provision)(?:ing)?\b|iscsiadm"
)
_ERROR_HEADER = re.compile(r"E\d{4} \d\d:")
_FATAL = re.compile(r"F\d{4} \d\d:|level=fatal|panic: ")


def source_of_file(bundle: str, name: str) -> Source:
    """By its place in the folder or archive."""
    path = inner_path(bundle, name)
    if not path:
        return Source.USER
    if _OTHER_API_GROUP.search(path) or _NOT_A_LOG.search(path):
        return Source.UNRELATED
    if _SYSTEM_FOLDER.search(path) and not _NOT_OF_THE_SYSTEM.search(path):
        return Source.UNRELATED
    # The top folder's name is the user's choice, and may be that of the trouble.
    parts = path.split("/")
    writer = "/".join(parts[1:][-5:] if len(parts) > 2 else parts)
    if _POD_LOG.search(path) and not path.endswith((".yaml", ".json")):
        return source_of_log(writer)
    return Source.DRIVER if _DRIVER.search(writer) else Source.UNKNOWN


def source_of_log(names: str) -> Source:
    """By the names of its pod and its container."""
    if _DRIVER.search(names):
        return Source.DRIVER
    return Source.UNKNOWN if _KUBERNETES.search(names) else Source.UNRELATED


def counts(line: str, source: Source) -> bool:
    """For the first line of a log's entry."""
    if source is Source.USER:
        return True
    if not (_names_a_step(line) or (source is Source.DRIVER and _is_volume_error(line))):
        return False
    if line.lstrip().startswith("#"):
        return False
    # A journal has the lines of every program, and one may quote another.
    program = program_of(line)
    if source is Source.DRIVER or not program:
        return True
    return program in _HOST_STORAGE or source_of_log(program) is not Source.UNRELATED


def event_counts(kind: str, component: str, text: str) -> bool:
    """In a dump. Operators write events too, and tell in them of the Secrets that they wait for."""
    if kind in (CLAIM, "PersistentVolume", "VolumeAttachment") or _names_a_step(text):
        return True
    return kind in ("Pod", "") and (not component or bool(_HANDLES_PODS.search(component)))


def is_comment(line: str) -> bool:
    """As in a config file. A heading in Markdown may be the error itself."""
    return line.startswith("# ") and not _names_a_step(line)


def _names_a_step(line: str) -> bool:
    for word, pattern in _STEPS:  # noqa: SIM110 - any() takes twice as long, for every line of a dump
        if word in line and pattern.search(line):
            return True
    return False


def _is_volume_error(line: str) -> bool:
    """Or one that ends the driver."""
    text = line.lower()
    is_error = "error" in text or "fail" in text or _ERROR_HEADER.search(line, 0, 200)
    return bool((is_error and _VOLUME.search(text)) or _FATAL.search(line, 0, 200))


def is_from_kubectl(head: list[str]) -> bool:
    return bool(_OUTPUT_OF_KUBECTL.search("\n".join(line[:300].rstrip() for line in head)))


@dataclass
class LeftOut:
    """What was not read, since it cannot tell of a volume."""

    files: int = 0
    logs: int = 0  # within the output of cluster-info dump
    lines: int = 0
    events: int = 0

    def note(self) -> str:
        sizes = {"file": self.files, "container log": self.logs, "line": self.lines, "event": self.events}
        parts = [counted(number, noun) for noun, number in sizes.items() if number]
        if not parts:
            return ""
        return (
            f"Skipped, as not about mounting, attaching or provisioning: {', '.join(parts)}. "
            "To have a log read whole, give it to -f by itself."
        )


def telling_lines(lines: Iterable[str], source: Source, left_out: LeftOut) -> Iterator[str]:
    """Of a log, the entries that count. It only saves time: the reader asks `counts` again."""
    further = 0
    for line in lines:
        if counts(line, source):
            further = MAX_FURTHER_LINES
        elif further and not starts_own_entry(line):
            further -= 1
        else:
            if further:
                yield ""
            further = 0
            left_out.lines += 1
            continue
        yield line
