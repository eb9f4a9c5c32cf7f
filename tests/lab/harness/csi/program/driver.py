"""A CSI driver. Usage: driver.py NAME SOCKET STATE_DIR [BACKEND_DIR]

A file in STATE_DIR called "hang" or "not-ready" switches that fault on.
With a backend it is a controller too.
"""

import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

import grpc
from controller import Backend
from wire import decode, encode, serve, text, text_map

VOLUME_SCRIPT = Path(__file__).with_name("volume.sh")
EXPAND_VOLUME = 3


class Driver:
    def __init__(self, name, state, backend):
        self.name, self.state, self.backend = name, state, backend

    def services(self):
        identity = {
            "GetPluginInfo": lambda *_: encode(self.name, "1.0.0"),
            "GetPluginCapabilities": lambda *_: None,
            "Probe": lambda *_: encode(encode(self.is_ready())),
        }
        node = {
            "NodeGetInfo": lambda *_: encode(os.uname().nodename),
            "NodeGetCapabilities": lambda *_: None,
            "NodePublishVolume": self.publish,
            "NodeUnpublishVolume": self.unpublish,
        }
        services = {"csi.v1.Identity": identity, "csi.v1.Node": node}
        if self.backend:
            node["NodeGetCapabilities"] = lambda *_: encode(encode(encode(EXPAND_VOLUME)))
            node["NodeExpandVolume"] = self.backend.expand_on_node
            services["csi.v1.Controller"] = self.backend.controller()
        return services

    def is_ready(self):
        return not (self.state / "not-ready").exists()

    def hang_if_told(self, context):
        while (self.state / "hang").exists():
            if not context.is_active():
                context.abort(grpc.StatusCode.CANCELLED, "the caller gave up")
            time.sleep(0.1)

    def publish(self, request, context):
        if not self.is_ready():
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, "the driver is not ready")
        mount = decode(b"".join(decode(request[5][0])[2]))
        options = ["ro" if request[6] else "rw", *(flag.decode() for flag in mount[2])]
        settings = text_map(request, 8) | text_map(request, 7)
        settings |= {"fs_type": text(mount, 1) or "ext4", "options": ",".join(options)}
        if self.backend and "protocol" not in settings:
            settings |= self.backend.mount_settings(text(request, 1), context)
        self._run("publish", text(request, 4), settings, context)

    def unpublish(self, request, context):
        if self.backend:
            self.backend.fail_if_told("NodeUnpublishVolume", text(request, 1), context)
        self._run("unpublish", text(request, 2), {}, context)

    def _run(self, verb, target, settings, context):
        undo = self.state / f"undo-{hashlib.sha256(target.encode()).hexdigest()[:12]}"
        # A file, not a pipe, which a FUSE client would hold open.
        with open(f"{undo}.log", "w+") as output:
            done = subprocess.run(
                ["sh", VOLUME_SCRIPT, verb, target, undo],
                env=settings | os.environ,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            if done.returncode:
                output.seek(0)
                context.abort(grpc.StatusCode.INTERNAL, f"{verb} failed: {output.read()[-600:]}")


if __name__ == "__main__":
    name, socket, state, *backend = sys.argv[1:]
    driver = Driver(name, Path(state), Backend(Path(*backend)) if backend else None)
    serve(socket, driver.services(), driver.hang_if_told)
