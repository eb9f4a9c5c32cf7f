"""The Controller service of the driver, on a folder that every node sees.

volumes/ID and snapshots/ID hold the data, sizes/ID the size, and attachments/ID@NODE where one may mount.
faults/CALL or faults/CALL@NODE switches a fault on: see Storage.failing().
"""

import json
import os
import shutil
import subprocess
import time

import grpc
from wire import encode, inner, text, text_map

NODE = os.uname().nodename
MANY_WRITERS = 5
Code = grpc.StatusCode


class Backend:
    def __init__(self, folder):
        self.folder = folder

    def controller(self):
        return {
            "CreateVolume": self.create,
            "DeleteVolume": self.delete,
            "ControllerPublishVolume": self.attach,
            "ControllerUnpublishVolume": self.detach,
            "ControllerExpandVolume": self.expand,
            "CreateSnapshot": self.snapshot,
            "DeleteSnapshot": self.delete_snapshot,
        }

    def _fault(self, name, node=NODE):
        for file in (name, f"{name}@{node}"):
            try:
                return json.loads((self.folder / "faults" / file).read_text())
            except FileNotFoundError:
                continue
        return None

    def fail_if_told(self, call, subject, context, node=NODE):
        while (fault := self._fault(call, node)) and fault["code"] == "HANG":
            time.sleep(0.1)
        if fault:
            with open(self.folder / "driver.log", "a") as log:
                print(f"{call} of {subject} failed: {fault['logged'] or fault['message']}", file=log)
            context.abort(Code[fault["code"]], fault["message"])

    def _copy(self, source, target):
        subprocess.run(["cp", "-aT", self.folder / source, self.folder / target], check=True)

    def create(self, request, context):
        name, size, parameters = text(request, 1), inner(request, 2)[1][0], text_map(request, 4)
        snapshot = text(inner(inner(request, 6), 1), 1)
        is_shared = inner(inner(request, 3), 3)[1] == [MANY_WRITERS]
        self.fail_if_told("Restore" if snapshot else "CreateVolume", name, context)
        if is_shared and parameters.get("shared") == "false":
            context.abort(Code.INVALID_ARGUMENT, "access mode MULTI_NODE_MULTI_WRITER is not supported")
        if size < int(parameters.get("minimumGi", 0)) << 30:
            context.abort(Code.OUT_OF_RANGE, f"the minimum size is {parameters['minimumGi']}Gi")
        (self.folder / "volumes" / name).mkdir(exist_ok=True)
        (self.folder / "sizes" / name).write_text(str(size))
        if snapshot and not self._fault("empty-restore"):
            self._copy(f"snapshots/{snapshot}", f"volumes/{name}")
        return encode(encode(size, name))

    def delete(self, request, context):
        name = text(request, 1)
        self.fail_if_told("DeleteVolume", name, context)
        if any(self.folder.glob(f"attachments/{name}@*")):
            context.abort(Code.FAILED_PRECONDITION, f"volume {name} is still attached")
        shutil.rmtree(self.folder / "volumes" / name, ignore_errors=True)
        (self.folder / "sizes" / name).unlink(missing_ok=True)

    def attach(self, request, context):
        name, node = text(request, 1), text(request, 2)
        self.fail_if_told("ControllerPublishVolume", name, context, node)
        if not (self.folder / "volumes" / name).exists():
            context.abort(Code.NOT_FOUND, f"volume {name} does not exist")
        holders = {each.name.partition("@")[2] for each in self.folder.glob(f"attachments/{name}@*")} - {node}
        if holders and inner(inner(request, 3), 3)[1] != [MANY_WRITERS]:
            context.abort(Code.FAILED_PRECONDITION, f"volume {name} is already attached to {min(holders)}")
        (self.folder / f"attachments/{name}@{node}").touch()

    def detach(self, request, context):
        name, node = text(request, 1), text(request, 2)
        self.fail_if_told("ControllerUnpublishVolume", name, context, node)
        (self.folder / f"attachments/{name}@{node}").unlink(missing_ok=True)

    def expand(self, request, context):
        name, size = text(request, 1), inner(request, 2)[1][0]
        self.fail_if_told("ControllerExpandVolume", name, context)
        (self.folder / "sizes" / name).write_text(str(size))
        return encode(size, True)

    def expand_on_node(self, request, context):
        self.fail_if_told("NodeExpandVolume", text(request, 1), context)

    def snapshot(self, request, context):
        volume, name = text(request, 1), text(request, 2)
        self.fail_if_told("CreateSnapshot", name, context)
        self._copy(f"volumes/{volume}", f"snapshots/{name}")
        return encode(encode(int((self.folder / "sizes" / volume).read_text()), name, volume, None, True))

    def delete_snapshot(self, request, context):
        self.fail_if_told("DeleteSnapshot", text(request, 1), context)
        shutil.rmtree(self.folder / "snapshots" / text(request, 1), ignore_errors=True)

    def mount_settings(self, name, context):
        self.fail_if_told("NodePublishVolume", name, context)
        if not (self.folder / f"attachments/{name}@{NODE}").exists():
            context.abort(Code.FAILED_PRECONDITION, f"volume {name} is not attached to {NODE}")
        if self._fault("empty-mount"):
            return {"protocol": "tmpfs"}
        if self._fault("full-mount"):
            return {"protocol": "tmpfs", "options": "nr_inodes=1"}
        return {"protocol": "bind", "path": str(self.folder / "volumes" / name)}
