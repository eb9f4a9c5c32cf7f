"""Manifests as text, since quotes matter, for the API server and `predict` to judge side by side.

Each case is applied over EXISTING, in the namespace `plain` unless it names another.
"""

from typing import NamedTuple


class DryRun(NamedTuple):
    name: str
    fault: str  # empty for one that is accepted
    text: str


def pod(volumes="", mounts="", container="", spec="", meta="name: new"):
    return (
        f"{{apiVersion: v1, kind: Pod, metadata: {{{meta}}}, spec: {_pod(volumes, mounts, container, spec)}}}"
    )


def _pod(volumes="", mounts="", container="", spec=""):
    containers = f"[{{name: app, image: app, volumeMounts: [{mounts}], {container}}}]"
    return f"{{containers: {containers}, volumes: [{volumes}], {spec}}}"


def having(source, **details):
    return pod(f"{{name: v, {source}}}", "{name: v, mountPath: /v}", **details)


def mounting(*mounts, **details):
    return pod("{name: v, emptyDir: {}}", ", ".join(f"{{name: v, {each}}}" for each in mounts), **details)


def workload(kind, own, name="new"):
    template = f"{{metadata: {{labels: {{app: a}}}}, spec: {_pod()}}}"
    spec = f"{{selector: {{matchLabels: {{app: a}}}}, template: {template}, {own}}}"
    return f"{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {spec}}}"


def asking(size="1Gi", more=""):
    return f"{{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}, {more}}}"


def claim(name="new", size="1Gi", more=""):
    spec = asking(size, more)
    return f"{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {name}}}, spec: {spec}}}"


def volume(source, name="new"):
    spec = f"{{capacity: {{storage: 1Gi}}, accessModes: [ReadWriteOnce], {source}}}"
    return f"{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {name}}}, spec: {spec}}}"


def of_class(fields, name="new", provisioner="disks.csi.lab.test"):
    head = f"apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: {name}}}"
    return f"{{{head}, provisioner: {provisioner}, {fields}}}"


def database(size="1Gi", meta="name: data", more="", own=""):
    templates = f"volumeClaimTemplates: [{{metadata: {{{meta}}}, spec: {asking(size, more)}}}]"
    return workload("StatefulSet", f"serviceName: db, {templates}, {own}", "db")


def namespace(name, level):
    labels = f"{{pod-security.kubernetes.io/enforce: {level}}}"
    return f"{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}, labels: {labels}}}}}"


def hardened(source, level):
    """It meets every other rule of Pod Security."""
    return having(
        source,
        meta=f"name: new, namespace: {level}",
        container="securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}",
        spec="securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}",
    )


def disk(name, class_name):
    return volume(
        f"csi: {{driver: disks.csi.lab.test, volumeHandle: {name}}}, storageClassName: '{class_name}'", name
    )


def bound(name, size="1Gi", more=""):
    return claim(name, size, f"storageClassName: '{BOUND[name]}', volumeName: {name}, {more}")


BOUND = {"fixed": "fixed", "growing": "growing", "classless": ""}  # each claim's class
NFS = "nfs: {server: files, path: /export}"
_TERM = "{matchExpressions: [{key: a, operator: In, values: [%s]}]}"
ON_NODE = f"nodeAffinity: {{required: {{nodeSelectorTerms: [{_TERM}]}}}}"
LOCAL = "local: {path: /srv}, storageClassName: local, "
NAMESPACES = [
    namespace("plain", "privileged"),
    *(namespace(each, each) for each in ("baseline", "restricted")),
]
EXISTING = [
    of_class("parameters: {tier: slow}", "fixed"),
    of_class("allowVolumeExpansion: true, volumeBindingMode: WaitForFirstConsumer", "growing"),
    *(disk(name, class_name) for name, class_name in BOUND.items()),
    *map(bound, BOUND),
    volume(f"{NFS}, storageClassName: files", "files"),
    volume(LOCAL + ON_NODE % "b", "local"),
    database(own="replicas: 0"),
    having("emptyDir: {}", meta="name: old"),
    "{apiVersion: v1, kind: ResourceQuota, metadata: {name: room}, spec: {hard: {requests.storage: 10Gi}}}",
]

INVALID, UNKNOWN = "manifest.field-invalid", "manifest.field-unknown"
TEMPLATES, FORBIDDEN = "statefulset.claim-templates-changed", "pod.volume-type-forbidden"
PRIVILEGED = "securityContext: {privileged: true}"
_ITEM = "{configMap: {name: %s, items: [{key: k, path: %s}]}}"
D = DryRun

CASES = [
    D("two-paths", "", mounting("mountPath: /a", "mountPath: /b")),
    D("one-path-twice", INVALID, mounting("mountPath: /a", "mountPath: /a")),
    D("one-path-with-a-slash", "", mounting("mountPath: /a", "mountPath: /a/")),
    D("no-path", INVALID, mounting("readOnly: true")),
    D("read-only-misspelt", UNKNOWN, mounting("mountPath: /a, readonly: true")),
    D("read-only-quoted", INVALID, mounting("mountPath: /a, readOnly: 'true'")),
    D("read-only-as-yes", "", mounting("mountPath: /a, readOnly: yes")),
    D("both-sub-paths", INVALID, mounting("mountPath: /a, subPath: a, subPathExpr: b")),
    D("bidirectional", INVALID, mounting("mountPath: /a, mountPropagation: Bidirectional")),
    D(
        "bidirectional-privileged",
        "",
        mounting("mountPath: /a, mountPropagation: Bidirectional", container=PRIVILEGED),
    ),
    D("recursive-but-writable", INVALID, mounting("mountPath: /a, recursiveReadOnly: Enabled")),
    D(
        "device-of-empty-dir",
        INVALID,
        pod("{name: v, emptyDir: {}}", container="volumeDevices: [{name: v, devicePath: /d}]"),
    ),
    D("volume-name-twice", INVALID, pod("{name: v, emptyDir: {}}, {name: v, emptyDir: {}}")),
    D("volume-name-with-dot", INVALID, pod("{name: app.conf, emptyDir: {}}")),
    D("volume-without-type", "", pod("{name: v}")),
    D("two-types", INVALID, having(f"emptyDir: {{}}, {NFS}")),
    D("second-type-null", "", having(f"emptyDir: null, {NFS}")),
    D("type-misspelt", UNKNOWN, having("configmap: {name: a}")),
    D("local-in-a-pod", UNKNOWN, having("local: {path: /srv}")),
    D("secret-by-name", UNKNOWN, having("secret: {name: a}")),
    D("claim-name-misspelt", UNKNOWN, having("persistentVolumeClaim: {claimname: a}")),
    D("mode-decimal", INVALID, having("secret: {secretName: a, defaultMode: 644}")),
    D("mode-octal", "", having("secret: {secretName: a, defaultMode: 0644}")),
    D("mode-quoted", INVALID, having("secret: {secretName: a, defaultMode: '420'}")),
    D("item-path-absolute", INVALID, having("configMap: {name: a, items: [{key: k, path: /k}]}")),
    D("projected-apart", "", having(f"projected: {{sources: [{_ITEM % ('a', 'a')}, {_ITEM % ('b', 'b')}]}}")),
    D(
        "projected-clash",
        INVALID,
        having(f"projected: {{sources: [{_ITEM % ('a', 'a')}, {_ITEM % ('b', 'a')}]}}"),
    ),
    D(
        "short-token",
        INVALID,
        having("projected: {sources: [{serviceAccountToken: {path: t, expirationSeconds: 60}}]}"),
    ),
    D("nfs-relative", INVALID, having("nfs: {server: files, path: export}")),
    D("nfs-with-options", UNKNOWN, having("nfs: {server: files, path: /export, mountOptions: [hard]}")),
    D("host-path-type", INVALID, having("hostPath: {path: /a, type: directory}")),
    D("host-path-upwards", INVALID, having("hostPath: {path: /a/../b}")),
    D("size-limit-in-gb", INVALID, having("emptyDir: {sizeLimit: 1GB}")),
    D("size-limit-fraction", "", having("emptyDir: {sizeLimit: 1.5Gi, medium: Memory}")),
    D("attribute-unquoted", INVALID, having("csi: {driver: a.test, volumeAttributes: {cache: true}}")),
    D("fs-group-in-container", UNKNOWN, pod(container="securityContext: {fsGroup: 1}")),
    D("fs-group-in-pod", "", pod(spec="securityContext: {fsGroup: 1, fsGroupChangePolicy: OnRootMismatch}")),
    D("volumes-too-high", UNKNOWN, workload("Deployment", "volumes: [{name: v, emptyDir: {}}]")),
    D(
        "templates-in-deployment",
        UNKNOWN,
        workload("Deployment", f"volumeClaimTemplates: [{{spec: {asking()}}}]"),
    ),
    D(
        "retention-unknown",
        INVALID,
        database(own="persistentVolumeClaimRetentionPolicy: {whenDeleted: Keep}"),
    ),
    D("claim", "", claim(more="storageClassName: fixed, volumeMode: Block")),
    D("claim-class-misspelt", UNKNOWN, claim(more="storageClass: fixed")),
    D("claim-class-in-capitals", INVALID, claim(more="storageClassName: Fast_SSD")),
    D("claim-mode-unknown", INVALID, claim(more="volumeMode: block")),
    D("claim-name-invalid", INVALID, claim("My_Data")),
    D("claim-size-in-gb", "claim.size-invalid", claim(size="1GB")),
    D("volume", "", volume(f"{NFS}, mountOptions: [hard], persistentVolumeReclaimPolicy: Retain")),
    D("volume-without-source", INVALID, volume("storageClassName: a")),
    D("volume-policy-misspelt", UNKNOWN, volume(f"{NFS}, reclaimPolicy: Retain")),
    D("local-without-node", INVALID, volume("local: {path: /srv}")),
    D("csi-without-handle", INVALID, volume("csi: {driver: a.test}")),
    D(
        "csi-secret-without-namespace",
        INVALID,
        volume("csi: {driver: a.test, volumeHandle: h, nodePublishSecretRef: {name: s}}"),
    ),
    D("class", "", of_class("parameters: {copies: '3'}, reclaimPolicy: Retain")),
    D("class-number", INVALID, of_class("parameters: {copies: 3}")),
    D("class-recycles", INVALID, of_class("reclaimPolicy: Recycle")),
    D("class-with-spec", UNKNOWN, of_class("spec: {reclaimPolicy: Retain}")),
    D("class-again", "", of_class("parameters: {tier: slow}, reclaimPolicy: Delete", "fixed")),
    D(
        "class-may-grow",
        "",
        of_class("parameters: {tier: slow}, allowVolumeExpansion: true, mountOptions: [a]", "fixed"),
    ),
    D("class-parameter-changed", "class.change-refused", of_class("parameters: {tier: fast}", "fixed")),
    D("class-parameter-removed", "class.change-refused", of_class("", "fixed")),
    D(
        "class-policy-changed",
        "class.change-refused",
        of_class("parameters: {tier: slow}, reclaimPolicy: Retain", "fixed"),
    ),
    D("class-binding-removed", "class.change-refused", of_class("allowVolumeExpansion: true", "growing")),
    D("volume-options-changed", "", volume(f"{NFS}, storageClassName: files, mountOptions: [soft]", "files")),
    D("volume-read-only-false", "", volume("nfs: {server: files, path: /export, readOnly: false}", "files")),
    D(
        "volume-server-changed",
        "volume.change-refused",
        volume("nfs: {server: other, path: /export}", "files"),
    ),
    D("volume-node-same", "", volume(LOCAL + ON_NODE % "b", "local")),
    D("volume-node-changed", "volume.change-refused", volume(LOCAL + ON_NODE % "c", "local")),
    D("claim-again", "", bound("fixed", "1024Mi")),
    D("claim-grown", "", bound("growing", "8Gi")),
    D("claim-grown-past-quota", "claim.over-quota", bound("growing", "9Gi")),
    D("claim-grown-in-fixed-class", "claim.growth-refused", bound("fixed", "2Gi")),
    D("claim-grown-without-class", "claim.growth-refused", bound("classless", "2Gi")),
    D("claim-shrunk", "claim.change-refused", bound("growing", "500Mi")),
    D("claim-given-selector", "claim.change-refused", bound("fixed", more="selector: {matchLabels: {a: b}}")),
    D("templates-same", "", database("1024Mi", more="volumeMode: Filesystem", own="replicas: 2")),
    D("templates-grown", TEMPLATES, database("2Gi")),
    D("templates-renamed", TEMPLATES, database(meta="name: files")),
    D("templates-labelled", TEMPLATES, database(meta="name: data, labels: {version: v2}")),
    D("templates-annotated", TEMPLATES, database(meta="name: data, annotations: {backup: daily}")),
    D("templates-given-class", TEMPLATES, database(more="storageClassName: fixed")),
    D("templates-removed", TEMPLATES, workload("StatefulSet", "serviceName: db", "db")),
    D("pod-again", "", having("emptyDir: {}", meta="name: old")),
    D("pod-other-volume", "pod.volumes-changed", having(NFS, meta="name: old")),
    D("baseline-host-path", FORBIDDEN, hardened("hostPath: {path: /a}", "baseline")),
    D("baseline-nfs", "", hardened(NFS, "baseline")),
    D("restricted-nfs", FORBIDDEN, hardened(NFS, "restricted")),
    D("restricted-csi", "", hardened("csi: {driver: a.test}", "restricted")),
    D("restricted-claim", "", hardened("persistentVolumeClaim: {claimName: a}", "restricted")),
]
