# NVMe over Fabrics.

- id: nvme.fabrics-not-loaded
  says: "/dev/nvme-fabrics: No such file"
  reason: ModuleNotLoadable
  or: [ModuleMissing]
  set: {module: nvme_tcp}
  means: The NVMe over Fabrics modules are not loaded.
  sample: "/dev/nvme-fabrics: No such file"

- id: nvme.arguments-refused
  says: |
    /dev/nvme-fabrics: invalid argument
    no handler found for transport
  reason: Undetermined
  confidence: possible
  or: [ModuleMissing, InitiatorIdentity]
  set: {module: nvme_tcp}
  means: The kernel refuses the connection's arguments. It lacks the transport, or the host NQN and ID clash.
  check: dmesg | grep -i nvme
  sample: "/dev/nvme-fabrics: invalid argument"

- id: nvme.unreachable
  says: |
    /dev/nvme-fabrics: Connection refused
    /dev/nvme-fabrics: Connection timed out
    nvme ... failed to connect socket
  reason: ServerUnreachable
  means: The NVMe target does not answer this node.
  sample: "rpc error: code = Internal desc = Failed to write to /dev/nvme-fabrics: Connection refused"

- id: nvme.host-not-allowed
  says: Connect for subsystem {source} is not allowed
  reason: AccessDenied
  confidence: certain
  means: The NVMe subsystem does not admit this host's NQN.
  sample: Connect for subsystem nas.test:/srv is not allowed

- id: nvme.connect-rejected
  says: |
    Connect Invalid Data Parameter, subsysnqn
    /dev/nvme-fabrics: Input/output error
  reason: Undetermined
  confidence: possible
  or: [RemotePathMissing, AccessDenied]
  means: The NVMe target rejected the connect command. It has no such subsystem, or does not admit this host.
  sample: Connect Invalid Data Parameter, subsysnqn
