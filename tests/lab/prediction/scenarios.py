"""The scenarios. Each has a namespace of its own, and those of one stage run side by side.

node1, in zone a, has everything. node2, in zone b, lacks mount.glusterfs and the driver ON_ONE.
node3, in zone b, is tainted, lacks rbd, and is checked for nothing else. All start with kubelet 1.25.
"""

from typing import NamedTuple

from tests.lab.harness.manifests import endpoints, manifest
from tests.lab.prediction.objects import (
    DEFAULT_CLASS,
    RWOP,
    RWX,
    ZONE,
    beside,
    bound,
    claim,
    config_map,
    csi,
    deployment,
    ephemeral,
    from_config_map,
    from_secret,
    local,
    only,
    pod,
    quota,
    secret,
    stateful_set,
    storage_class,
    uses,
    variable,
    volume,
    workload,
)

PLAIN = "plain.csi.lab.test"  # needs no attaching, takes inline volumes, and has a provisioner
ATTACHED = "attached.csi.lab.test"
ON_ONE = "one.csi.lab.test"  # on node1 only, for 3 volumes
FEW = "few.csi.lab.test"  # node2 takes 2 volumes
STOPPABLE = "stoppable.csi.lab.test"  # needs attaching, by a controller that is a Deployment
ABSENT = "absent.csi.lab.test"
GLUSTER = "GLUSTER"  # becomes the server's address
TAINT = {"key": "dedicated", "value": "db", "effect": "NoSchedule"}
REPOSITORY = "/srv/repository"


class Scenario(NamedTuple):
    """`expected` is the verdict and the first reason. `stuck` is what Kubernetes says of a stuck pod."""

    name: str
    expected: str
    objects: list  # predicted, and then applied; for a drain or an upgrade, they run first
    stuck: str = ""
    given: list = []  # noqa: RUF012
    pods: int = 1
    then_gone: str = ""  # KIND/NAME, deleted once its pods run
    in_ci: bool = False
    fault: str = ""  # the id of the first cause that `explain` gives for one of its pods


def gluster(path="files"):
    return {"glusterfs": {"endpoints": "gluster", "path": path}}


def servers(namespace=None):
    return endpoints("gluster", [GLUSTER], namespace)


def several(driver, count):
    """Bound claims, and a pod's volumes for them."""
    names = [f"data{index}" for index in range(count)]
    return [each for name in names for each in bound(csi(driver, f"NAME-{name}"), name)], list(
        map(uses, names)
    )


S = Scenario
SCRATCH = {"emptyDir": {}}
RBD = {"rbd": {"monitors": ["127.0.0.1:6789"], "image": "directory", "keyring": "/dev/null"}}
NO_SECRET, NO_CONFIG_MAP = 'secret "keys" not found', 'configmap "settings" not found'
NO_VOLUME = "didn't find available persistent volumes to bind"
ELSEWHERE = "didn't match PersistentVolume's node affinity"
NO_HELPER = "unknown filesystem type 'glusterfs'"
NO_PLUGIN = "no volume plugin matched"
UNREGISTERED = "not found in the list of registered CSI drivers"
NEVER_MOUNTS = "Unable to attach or mount volumes"
NO_CLASS = r'storageclass.storage.k8s.io "\S+" not found'
ONE_POD = "ReadWriteOncePod access mode"
MISSING, UNBOUND, INVALID = "fail ObjectMissing", "fail ClaimUnbound", "fail InvalidVolumeSpec"
PROJECTED = {"projected": {"sources": [{"secret": {"name": "keys"}}, {"configMap": {"name": "settings"}}]}}
DYNAMIC = storage_class(PLAIN)
IN_ZONE_A = {"allowedTopologies": [{"matchLabelExpressions": [{"key": ZONE, "values": ["a"]}]}]}
APART, TOGETHER = beside("podAntiAffinity"), beside("podAffinity")
SIZES = manifest(
    "LimitRange", "sizes", spec={"limits": [{"type": "PersistentVolumeClaim", "max": {"storage": "2Gi"}}]}
)
STAGE_SECRET = {
    f"csi.storage.k8s.io/node-publish-secret-{key}": value
    for key, value in (("name", "keys"), ("namespace", "NAME"))
}

INCIDENTS = [
    S("router-without-secret", MISSING, [deployment(from_secret())], NO_SECRET, in_ci=True),
    S("router-repaired", "pass", [secret(), deployment(from_secret())], in_ci=True),
    S(
        "queue-endpoints-elsewhere",
        MISSING,
        [claim(volumeName="NAME"), deployment(uses(), on="node1")],
        'endpoints "gluster" not found',
        [servers("default"), volume(gluster())],
        in_ci=True,
    ),
    S(
        "queue-repaired",
        "pass",
        [servers(), claim(volumeName="NAME"), deployment(uses(), on="node1")],
        "",
        [volume(gluster())],
        in_ci=True,
    ),
    S(
        "directory-without-rbd",
        "fail BinaryMissing",
        [stateful_set(claim(), on="node3", tolerations=[TAINT])],
        "executable file not found",
        [volume(RBD)],
    ),
]
OBJECTS = [
    S("secret-in-cluster", "pass", [pod(from_secret(key="key"))], "", [secret()], in_ci=True),
    S(
        "secret-key-missing",
        MISSING,
        [pod(from_secret(key="other"))],
        "non-existent secret key",
        [secret()],
        in_ci=True,
    ),
    S(
        "secret-key-missing-in-input",
        MISSING,
        [secret(), pod(from_secret(key="other"))],
        "non-existent secret key",
    ),
    S("secret-optional", "pass", [pod(from_secret(key="key", optional=True))]),
    S("secret-not-mounted", "pass", [pod(from_secret(), mounts=[])]),
    S("config-map-missing", MISSING, [workload("Job", from_config_map())], NO_CONFIG_MAP),
    S("config-map-key", "pass", [pod(from_config_map(key="key"))], "", [config_map()]),
    S(
        "config-map-key-missing",
        MISSING,
        [pod(from_config_map(key="other"))],
        "non-existent config key",
        [config_map()],
    ),
    S("root-certificate", "pass", [pod(from_config_map("kube-root-ca.crt", "ca.crt"))]),
    S("projected", "pass", [secret(), config_map(), pod(PROJECTED)]),
    S("projected-half-missing", MISSING, [secret(), pod(PROJECTED)], NO_CONFIG_MAP),
    S("variable", "pass", [pod(env=[variable("secret", "keys", "key")])], "", [secret()]),
    S(
        "variable-key-missing",
        MISSING,
        [pod(env=[variable("secret", "keys", "other")])],
        "couldn't find key other",
        [secret()],
    ),
    S("variable-optional", "pass", [pod(env=[variable("configMap", "settings", "key", optional=True)])]),
    S(
        "environment-missing",
        MISSING,
        [pod(env_from=[{"configMapRef": {"name": "settings"}}])],
        NO_CONFIG_MAP,
    ),
    S("cron-job-missing", MISSING, [workload("CronJob", from_secret())], NO_SECRET),
    S("mount-without-volume", INVALID, [pod(mounts=[{"name": "v9", "mountPath": "/v"}])], 'Not found: "v9"'),
    S(
        "sub-path-outside",
        INVALID,
        [pod(SCRATCH, mounts=[{"name": "v0", "mountPath": "/v", "subPath": "../x"}])],
        "must not contain '..'",
    ),
    S(
        "endpoints-empty",
        MISSING,
        [manifest("Endpoints", "gluster"), pod(gluster(), on="node1")],
        "MountVolume.SetUp failed",
    ),
    S("host-path-made", "pass", [pod({"hostPath": {"path": "/srv/made", "type": "DirectoryOrCreate"}})]),
    S(
        "host-path-unchecked",
        "unknown Undetermined",
        [pod({"hostPath": {"path": "/srv/none", "type": "Directory"}})],
        "hostPath type check failed",
    ),
]
CLAIMS = [
    S("claim-missing", MISSING, [pod(uses())], 'persistentvolumeclaim "data" not found'),
    S("class-missing", UNBOUND, [claim(), pod(uses())], NO_CLASS, in_ci=True),
    S("no-default-class", UNBOUND, [claim(of_class=None), pod(uses())], "no storage class is set"),
    S("static-match", "pass", [volume(csi(PLAIN), size="2Gi"), claim(), pod(uses())], in_ci=True),
    S(
        "static-too-small",
        UNBOUND,
        [storage_class(), volume(csi(PLAIN)), claim(size="2Gi"), pod(uses())],
        NO_VOLUME,
    ),
    S(
        "static-other-modes",
        UNBOUND,
        [storage_class(), volume(csi(PLAIN)), claim(modes=RWX), pod(uses())],
        NO_VOLUME,
    ),
    S(
        "static-other-labels",
        UNBOUND,
        [storage_class(), volume(csi(PLAIN)), claim(selector={"matchLabels": {"a": "b"}}), pod(uses())],
        NO_VOLUME,
    ),
    S(
        "static-kept-for-another",
        UNBOUND,
        [
            storage_class(),
            volume(csi(PLAIN), claimRef={"namespace": "NAME", "name": "other"}),
            claim(),
            pod(uses()),
        ],
        NO_VOLUME,
    ),
    S(
        "named-volume-unfit",
        UNBOUND,
        [volume(csi(PLAIN)), claim(size="2Gi", volumeName="NAME"), pod(uses())],
        "requested PV is too small",
    ),
    S(
        "block-claim-mounted",
        INVALID,
        [volume(csi(PLAIN), volumeMode="Block"), claim(volumeMode="Block"), pod(uses())],
        "has volumeMode Block, but is specified in volumeMounts",
    ),
    S(
        "same-claim-twice",
        INVALID,
        [*bound(csi(PLAIN)), pod(uses(), uses())],
        NEVER_MOUNTS,
        fault="pod.same-claim-twice",
    ),
    S(
        "same-handle-twice",
        INVALID,
        [*bound(csi(PLAIN), "a"), *bound(csi(PLAIN), "b"), pod(uses("a"), uses("b"))],
        NEVER_MOUNTS,
        fault="pod.same-handle-twice",
    ),
    S(
        "one-claim-at-two-paths",
        "pass",
        [*bound(csi(PLAIN)), pod(uses(), mounts=[{"name": "v0", "mountPath": f"/{path}"} for path in "ab"])],
    ),
    S("provisioned", "pass", [DYNAMIC, claim(), deployment(uses())]),
    S("provisioned-at-once", "pass", [storage_class(PLAIN, waits=False), claim(), pod(uses())]),
    S(
        "provisioner-absent",
        UNBOUND,
        [storage_class(ABSENT, waits=False), claim(), pod(uses())],
        f"external provisioner '{ABSENT}'",
    ),
    S(
        "class-secret-missing",
        MISSING,
        [storage_class(PLAIN, parameters=STAGE_SECRET), claim(), pod(uses())],
        'secrets "keys" not found',
    ),
    S(
        "volume-secret-missing",
        MISSING,
        [*bound(csi(PLAIN, nodePublishSecretRef={"name": "keys", "namespace": "NAME"})), pod(uses())],
        'secrets "keys" not found',
    ),
    S("templates-provisioned", "pass", [DYNAMIC, stateful_set(claim(), replicas=2)], pods=2),
    S("templates-class-missing", UNBOUND, [stateful_set(claim())], NO_CLASS),
    S(
        "templates-enough-disks",
        "pass",
        [storage_class(), stateful_set(claim(), replicas=2)],
        "",
        [local("node1", "NAME-1"), local("node2", "NAME-2")],
        2,
    ),
    S(
        "templates-too-few-disks",
        UNBOUND,
        [storage_class(), stateful_set(claim(), replicas=2)],
        NO_VOLUME,
        [local("node1")],
        2,
        in_ci=True,
    ),
    S(
        "two-disks-apart",
        UNBOUND,
        [storage_class(), stateful_set(claim("a"), claim("b"))],
        NO_VOLUME,
        [local("node1", "NAME-1"), local("node2", "NAME-2")],
    ),
    S("ephemeral-provisioned", "pass", [DYNAMIC, deployment(ephemeral())]),
    S("ephemeral-class-missing", UNBOUND, [pod(ephemeral())], NO_CLASS),
    S("quota-room", "pass", [DYNAMIC, claim(), pod(uses())], "", [quota(**{"requests.storage": "1Gi"})]),
    S(
        "quota-size",
        "fail QuotaExceeded",
        [DYNAMIC, claim(size="2Gi"), pod(uses())],
        "exceeded quota",
        [quota(**{"requests.storage": "1Gi"})],
    ),
    S(
        "quota-count",
        "fail QuotaExceeded",
        [DYNAMIC, stateful_set(claim(), replicas=2)],
        "exceeded quota",
        [quota(persistentvolumeclaims="1")],
        2,
    ),
    S(
        "quota-of-class",
        "fail QuotaExceeded",
        [DYNAMIC, claim(), pod(uses())],
        "exceeded quota",
        [quota(**{"NAME.storageclass.storage.k8s.io/persistentvolumeclaims": "0"})],
    ),
    S("limit-range", INVALID, [DYNAMIC, claim(size="3Gi"), pod(uses())], "maximum storage usage", [SIZES]),
]
PLACEMENT = [
    S("disk-on-its-node", "pass", [claim(), pod(uses())], "", [local("node1")]),
    S(
        "disk-on-another-node",
        "fail TopologyMismatch",
        [claim(), pod(uses(), on="node2")],
        ELSEWHERE,
        [local("node1")],
        in_ci=True,
    ),
    S("disk-on-tainted-node", "fail TopologyMismatch", [claim(), pod(uses())], ELSEWHERE, [local("node3")]),
    S(
        "disk-tolerated-unchecked",
        "unknown Undetermined",
        [claim(), pod(uses(), tolerations=[TAINT])],
        "",
        [local("node3")],
    ),
    S(
        "disk-path-missing",
        "fail PathMissing",
        [claim(), pod(uses())],
        "does not exist",
        [local("node2", path="/mnt/none")],
    ),
    S("zone-by-affinity", "pass", [*bound(csi(PLAIN), where=only(ZONE, "b")), pod(uses())]),
    S(
        "zone-without-nodes",
        "fail TopologyMismatch",
        [*bound(csi(PLAIN), where=only(ZONE, "c")), pod(uses())],
        ELSEWHERE,
    ),
    S(
        "zone-by-label",
        "fail TopologyMismatch",
        [*bound(csi(PLAIN), labels={ZONE: "a"}), pod(uses(), on="node2")],
        "no available volume zone",
    ),
    S("allowed-topology", "pass", [storage_class(PLAIN, **IN_ZONE_A), claim(), pod(uses())]),
    S(
        "forbidden-topology",
        "fail TopologyMismatch",
        [storage_class(PLAIN, **IN_ZONE_A), claim(), pod(uses(), on="node2")],
        NO_VOLUME,
    ),
    S(
        "affinity-for-no-node",
        "fail NotAVolumeProblem",
        [
            pod(
                SCRATCH,
                affinity={
                    "nodeAffinity": {
                        "requiredDuringSchedulingIgnoredDuringExecution": only(
                            ZONE, "a", "b", operator="NotIn"
                        )
                    }
                },
            )
        ],
        "didn't match Pod's node affinity",
    ),
    S("node-name-never-binds", UNBOUND, [DYNAMIC, claim(), pod(uses(), node="node1")], "PVC is not bound"),
    S(
        "driver-absent",
        "fail DriverNotRegistered",
        [*bound(csi(ABSENT)), pod(uses())],
        UNREGISTERED,
        [manifest("CSIDriver", ABSENT, api="storage.k8s.io/v1", spec={"attachRequired": False})],
    ),
    S(
        "driver-on-other-node",
        "fail DriverNotRegistered",
        [*bound(csi(ON_ONE)), pod(uses(), on="node2")],
        UNREGISTERED,
    ),
    S(
        "driver-on-some-nodes",
        "warn DriverNotRegistered",
        [*bound(csi(ON_ONE), modes=RWX), workload("DaemonSet", uses())],
        UNREGISTERED,
        pods=2,
    ),
    S("inline-driver", "pass", [pod({"csi": {"driver": PLAIN}})]),
    S(
        "inline-refused",
        INVALID,
        [pod({"csi": {"driver": ON_ONE}}, on="node1")],
        'volume mode "Ephemeral" not supported',
    ),
    S("within-attach-limit", "pass", [*several(ON_ONE, 2)[0], pod(*several(ON_ONE, 2)[1], on="node1")]),
    S(
        "over-attach-limit",
        "fail AttachLimit",
        [*several(ON_ONE, 4)[0], pod(*several(ON_ONE, 4)[1], on="node1")],
        "exceed max volume count",
    ),
    S("client-missing", "fail BinaryMissing", [servers(), pod(gluster(), on="node2")], NO_HELPER),
    S(
        "client-on-some-nodes",
        "warn BinaryMissing",
        [servers(), workload("DaemonSet", gluster())],
        NO_HELPER,
        pods=2,
        in_ci=True,
    ),
    S(
        "server-lacks-volume",
        "fail RemotePathMissing",
        [servers(), pod(gluster("absent"), on="node1")],
        "MountVolume.SetUp failed",
    ),
    S(
        "server-not-probed",
        "unknown Undetermined",
        [servers(), pod(gluster("unheard-of"), on="node1")],
        "MountVolume.SetUp failed",
    ),
]
SHARING = [
    S("one-node-recreate", "pass", [*bound(csi(ATTACHED)), deployment(uses())]),
    S(
        "one-node-rolling",
        "warn MultiAttach",
        [*bound(csi(ATTACHED)), deployment(uses(), strategy="RollingUpdate")],
    ),
    S(
        "one-node-replicas",
        "warn MultiAttach",
        [*bound(csi(ATTACHED)), deployment(uses(), replicas=2)],
        "Multi-Attach error",
        pods=2,
    ),
    S(
        "one-node-apart",
        "fail MultiAttach",
        [*bound(csi(ATTACHED)), deployment(uses(), replicas=2, affinity=APART)],
        "Multi-Attach error",
        pods=2,
    ),
    S(
        "one-node-together",
        "pass",
        [*bound(csi(ATTACHED)), deployment(uses(), replicas=2, affinity=TOGETHER)],
        pods=2,
    ),
    S(
        "one-node-unattached",
        "pass",
        [*bound(csi(PLAIN)), deployment(uses(), replicas=2, affinity=APART)],
        pods=2,
    ),
    S(
        "many-nodes",
        "pass",
        [*bound(csi(ATTACHED), modes=RWX), deployment(uses(), replicas=2, affinity=APART)],
        pods=2,
    ),
    S(
        "held-by-another-node",
        "fail MultiAttach",
        [pod(uses(), on="node2")],
        "Multi-Attach error",
        [*bound(csi(ATTACHED)), pod(uses(), name="holder", on="node1")],
        2,
    ),
    S("one-pod", "pass", [*bound(csi(PLAIN), modes=RWOP), deployment(uses())]),
    S(
        "one-pod-replicas",
        "fail MultiAttach",
        [*bound(csi(PLAIN), modes=RWOP), deployment(uses(), replicas=2)],
        ONE_POD,
        pods=2,
        in_ci=True,
    ),
    S(
        "one-pod-held",
        "fail MultiAttach",
        [pod(uses())],
        ONE_POD,
        [*bound(csi(PLAIN), modes=RWOP), pod(uses(), name="holder")],
        2,
    ),
]
DEPLOYS = [*INCIDENTS, *OBJECTS, *CLAIMS, *PLACEMENT, *SHARING]
# A default class would also bind the claims of earlier scenarios.
WITH_DEFAULT_CLASS = [
    S(
        "default-class",
        "pass",
        [storage_class(PLAIN, annotations=DEFAULT_CLASS), claim(of_class=None), pod(uses())],
    ),
]

# Of node1. Each is a Deployment, so that its pod is made again.
DRAINS = [
    S("drain-secret", "pass", [secret(), deployment(from_secret())], in_ci=True),
    S(
        "drain-secret-gone",
        MISSING,
        [secret(), deployment(from_secret())],
        NO_SECRET,
        then_gone="Secret/keys",
        in_ci=True,
    ),
    S(
        "drain-endpoints-gone",
        MISSING,
        [servers(), deployment(gluster())],
        'endpoints "gluster" not found',
        then_gone="Endpoints/gluster",
    ),
    S("drain-scratch", "warn NotAVolumeProblem", [deployment(SCRATCH)]),
    S(
        "drain-local-disk",
        "fail TopologyMismatch",
        [local("node1"), claim(), deployment(uses())],
        ELSEWHERE,
        in_ci=True,
    ),
    S(
        "drain-last-of-zone",
        "fail TopologyMismatch",
        [*bound(csi(PLAIN), where=only(ZONE, "a")), deployment(uses())],
        ELSEWHERE,
    ),
    S("drain-either-zone", "pass", [*bound(csi(PLAIN), where=only(ZONE, "a", "b")), deployment(uses())]),
    S("drain-attached", "pass", [*bound(csi(ATTACHED)), deployment(uses())]),
    S("drain-one-pod", "pass", [*bound(csi(PLAIN), modes=RWOP), deployment(uses())]),
    S("drain-only-client", "fail BinaryMissing", [servers(), deployment(gluster())], NO_HELPER),
    S(
        "drain-only-driver",
        "fail DriverNotRegistered",
        [*bound(csi(ON_ONE)), deployment(uses())],
        UNREGISTERED,
    ),
    S(
        "drain-tied-to-node",
        "fail NotAVolumeProblem",
        [deployment(on="node1")],
        "didn't match Pod's node affinity",
    ),
    S(
        "drain-attach-limit",
        "fail AttachLimit",
        [
            *several(FEW, 3)[0],
            *(deployment(each, name=f"app{index}") for index, each in enumerate(several(FEW, 3)[1])),
        ],
        "exceed max volume count",
        pods=3,
    ),
]

# To kubelet 1.34, on node1.
UPGRADES = [
    S(
        "upgrade-inline",
        "fail PluginRemoved",
        [servers(), deployment(gluster(), on="node1")],
        NO_PLUGIN,
        in_ci=True,
    ),
    S(
        "upgrade-claim",
        "fail PluginRemoved",
        [servers(), *bound(gluster()), deployment(uses(), on="node1")],
        NO_PLUGIN,
    ),
    S(
        "upgrade-template",
        "fail PluginRemoved",
        [servers(), volume(gluster()), stateful_set(claim(), on="node1")],
        NO_PLUGIN,
    ),
    S(
        "upgrade-git-repo",
        "fail PluginRemoved",
        [deployment({"gitRepo": {"repository": REPOSITORY}}, on="node1")],
        "git-repo volume plugin has been disabled",
    ),
    S("upgrade-secret", "pass", [secret(), deployment(from_secret(), on="node1")], in_ci=True),
    S("upgrade-driver", "pass", [*bound(csi(PLAIN)), deployment(uses(), on="node1")]),
    S("upgrade-local-disk", "pass", [local("node1"), claim(), deployment(uses())]),
]
