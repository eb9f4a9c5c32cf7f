"""GlusterFS.

- `mount.glusterfs`, `glusterfs`, the module `fuse`, `/dev/fuse`, and `systemd-run` if the kubelet uses it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from volready.checks.host.node import Host
from volready.checks.model import Finding, Need
from volready.checks.requirements.modules import fuse
from volready.checks.requirements.programs import at_path, helper_folders, locate, mount_helper, on_path
from volready.checks.requirements.scope import systemd_scope


def check(host: Host, needs: Sequence[Need]) -> Iterator[Finding]:
    helper = mount_helper(host, "glusterfs")
    yield helper
    if helper.subject == "mount.glusterfs":  # an external mounter brings its own client
        client = _client_path(host)
        yield at_path(host, client, "mount.glusterfs") if client else on_path(host, "glusterfs")
    yield from fuse(host)
    yield from systemd_scope(host)


def _client_path(host: Host) -> str:
    """The helper does not search PATH: the client's place is written into it when it is built."""
    helper = locate(host, "mount.glusterfs", helper_folders(host))
    script = host.view.read_text(helper.path) if helper else ""
    match = re.search(r'cmd_line=\$\(echo "([^"]+/glusterfs)"\)', script)
    path = match[1] if match else ""
    for name in ("exec_prefix", "prefix"):
        if value := re.search(rf'^\s*{name}="?([^";\n]*)', script, re.MULTILINE):
            path = path.replace(f"${{{name}}}", value[1])
    return path if path.startswith("/") and "$" not in path else ""
