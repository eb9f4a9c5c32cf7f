"""What drivers' volumes, classes and install manifests need."""

import json

import pytest
import yaml

from tests.unit.needs import objects as make
from volready.agent.common.errors import UsageError
from volready.agent.needs.config_file import parse_config
from volready.agent.needs.derive import derive, needs_of
from volready.agent.needs.objects import slim
from volready.agent.needs.syntax import server_url
from volready.agent.volumes.sources import read_source
from volready.checks.catalog import BUILT_IN, FAMILIES
from volready.checks.drivers import known_drivers
from volready.checks.host_needs import TO_BE_INSTALLED
from volready.checks.model import HostPath

LONGHORN, TRIDENT, DELL = "driver.longhorn.io", "csi.trident.netapp.io", "csi-powerstore.dellemc.com"
BLOB, EFS, LVM, NAS = "blob.csi.azure.com", "efs.csi.aws.com", "local.csi.openebs.io", "csi.san.synology.com"
NEW = "new.example.com"
GATEWAYS = [{"address": "10.77.0.1", "port": 4420}, {"address": "0.0.0.0", "port": 4421, "hostname": "b"}]


def volume(driver, attributes=None, handle="h", **spec):
    item = make.csi_volume("data", driver, attributes, **spec)
    item["spec"]["csi"]["volumeHandle"] = handle
    return item


def gist(*items, learnt=False):
    """Each need as FAMILY or its server's URL, with a ? if it only warns."""
    return sorted(
        (server_url(need.family, need.server) if need.server else need.family) + "?" * need.advisory
        for need in derive(items, learnt=learnt)[0]
    )


def test_every_entry_has_a_source_and_known_families():
    assert len(known_drivers()) >= 50
    for driver in known_drivers().values():
        repository, *files = driver.source.split()
        assert files and repository.count("/") == 1
        assert {driver.family, *(each.family for each in driver.variants.values())} <= {"", *FAMILIES}


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (volume(NAS, {"dsm": "nas"}), "iscsi://nas"),
        (volume(NAS, {"dsm": "nas", "protocol": "nfs", "baseDir": "/v/a"}), "nfs://nas/v/a"),
        (volume(NAS, {"dsm": "nas", "protocol": "smb", "source": "//nas/a"}), "smb://nas/a"),
        (volume("csi.hpe.com", {"accessProtocol": "fc"}), "fc"),
        (volume("csi.hpe.com", {"accessProtocol": "iscsi", "nfsResources": "true"}), "nfs"),
        (volume(DELL, handle="id/array/nfs"), "nfs"),
        (volume(DELL, handle="id/array/scsi"), "csi"),
        (volume(DELL, nodeAffinity=make.affinity(f"{DELL}/10.77.0.1-iscsi", "true")), "iscsi"),
        (volume(DELL, nodeAffinity=make.affinity(f"{DELL}/10.77.0.1-nvmetcp", "true")), "nvme"),
        (volume(DELL, nodeAffinity=make.affinity(f"{DELL}/10.77.0.1-nvmefc", "true")), "fc"),
        (volume("csi-unity.dellemc.com", handle="vol-a-iSCSI-apm1-sv_1"), "iscsi"),
        (volume("csi-isilon.dellemc.com", {"AzServiceIP": "localhost", "Path": "/a"}), "nfs"),
        (volume("fsx.csi.aws.com", {"dnsname": "fs", "mountname": "a"}), "lustre://fs/a"),
        (volume("filestore.csi.storage.gke.io", {"ip": "10.77.0.1", "volume": "a"}), "nfs://10.77.0.1/a"),
        (volume("filestore.csi.storage.gke.io", {"ip": "<the address>"}), "nfs"),
        (volume("fss.csi.oraclecloud.com", handle="ocid1.fs.a:10.77.0.1:/a"), "nfs://10.77.0.1/a"),
        (volume("lustre.csi.oraclecloud.com", handle="10.77.0.1@tcp:/a"), "lustre://10.77.0.1/a"),
        (volume(BLOB, {"protocol": "fuse2"}, "group#acct#a"), "csi"),
        (volume(BLOB, {"protocol": "nfs", "server": "own"}, "group#acct#a"), "nfs://own"),
        (
            volume(BLOB, {"protocol": "nfs", "storageEndpointSuffix": "test"}, "g#acct#a"),
            "nfs://acct.blob.test",
        ),
        (volume(EFS, handle="fs-0123abcd"), "nfs"),
        (volume(EFS, {"mounttargetip": "10.77.0.1"}, "fs-0123abcd"), "nfs://10.77.0.1"),
        (volume(EFS, mountOptions=["tls", "mounttargetip=10.77.0.1"]), "nfs://10.77.0.1"),
        (
            volume("a.nvmeof.csi.ceph.com", {"listeners": json.dumps(GATEWAYS), "GatewayAddress": "c"}),
            "nvme://10.77.0.1:4420,b:4421",
        ),
        (volume("csi.vsphere.vmware.com", handle="file:a"), "nfs"),
        (volume(TRIDENT, {"protocol": "file"}), "nfs"),
        (make.storage_class("a", TRIDENT, {"trident.netapp.io/nasType": "smb"}), ""),
        (make.storage_class("a", DELL, {"csi.storage.k8s.io/fstype": "nfs"}), "nfs"),
        (
            make.namespaced(
                "TridentBackendConfig", "a", "b", spec={"storageDriverName": "ontap-nas", "dataLIF": "lif"}
            ),
            "nfs://lif",
        ),
        (volume(NEW, {"server": "files", "path": "/a"}), "csi nfs://files/a?"),
        (volume(NEW, {"server": "files:/a"}), "csi nfs://files/a?"),
        (volume(NEW, {"server": "not a host!", "share": "/a"}), "csi nfs?"),
        (volume(NEW, {"targetPortal": "san:3260", "iqn": "iqn.a"}), "csi iscsi://san:3260/iqn.a?"),
        (volume(NEW, {"source": "//files/a"}), "csi smb://files/a?"),
        (volume(NEW, {"protocol": "NFS"}), "csi nfs?"),
        (volume(NEW, {"path": "/a"}), "csi"),
        (volume(NEW, {"server": "vault"}), "csi"),
    ],
)
def test_family_and_server(item, expected):
    assert gist(item) == expected.split()
    assert gist(slim(item) or item) == expected.split()


@pytest.mark.parametrize(("regions", "named"), [("a", True), ("a b", False), ("cn-a", False)])
def test_efs_takes_its_region_from_the_nodes(regions, named):
    nodes = [make.node(region, driver=EFS) for region in regions.split()]
    for node in nodes:
        node["metadata"]["labels"] = {"topology.kubernetes.io/region": node["metadata"]["name"]}
    found = gist(volume(EFS, handle="fs-0123abcd::fsap-1"), *map(slim, nodes), learnt=True)
    assert found == ["nfs://fs-0123abcd.efs.a.amazonaws.com" if named else "nfs"]


@pytest.mark.parametrize("driver", [BLOB, DELL, EFS, NEW, "nfs.csi.k8s.io"])
def test_the_rest_of_a_handle_is_not_kept(driver):
    for handle in ("hunter2#acct#hunter2", "hunter2/hunter2/nfs:hunter2", "fs-0123abcd:hunter2"):
        assert "hunter2" not in json.dumps(slim(volume(driver, handle=handle)))


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (
            volume("nfs.csi.k8s.io", {"mountOptions": "nfsvers=3,pass=a"}, mountOptions=["port=1"]),
            "port=1,nfsvers=3",
        ),
        (volume(LONGHORN, {"share": "true", "nfsOptions": "vers=4.2,softerr"}), "vers=4.2"),
        (volume(LONGHORN, {"nfsOptions": "vers=4.2"}), ""),
        (volume("csi.hpe.com", {"nfsResources": "true", "nfsMountOptions": "vers=4.2"}), "vers=4.2"),
        (volume(BLOB, {"protocol": "nfs"}), "sec=sys,vers=3,nolock"),
    ],
)
def test_options_in_attributes(item, expected):
    (need,), _ = derive([item])
    assert ",".join(need.options) == expected


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"storageClassName": "a"}, "iscsi nfs"),
        ({}, "iscsi nfs"),
        ({"storageClassName": ""}, "iscsi"),
        ({"storageClassName": "other"}, "iscsi"),
        ({"volumeMode": "Block"}, "iscsi"),
        ({"accessModes": ["ReadWriteOnce"]}, "iscsi"),
    ],
)
def test_a_shared_claim_of_longhorn_needs_nfs(spec, expected):
    default = make.storage_class("a", LONGHORN)
    default["metadata"]["annotations"] = {"storageclass.kubernetes.io/is-default-class": "true"}
    claim = make.namespaced(
        "PersistentVolumeClaim", "shop", "a", spec={"accessModes": ["ReadWriteMany"]} | spec
    )
    workload = make.namespaced("StatefulSet", "shop", "a", spec={"volumeClaimTemplates": [claim]})
    assert gist(default, claim) == gist(default, workload) == expected.split()
    assert gist(default, claim, learnt=True) == ["iscsi?"]


def mounting(folder, namespace="storage", **types):
    item = make.daemon_set(namespace, folder)
    pod = item["spec"]["template"]["spec"]
    pod["volumes"] += [
        {"name": name, "hostPath": {"path": f"/{name}/", "type": types[name]}} for name in types
    ]
    pod["containers"][0]["volumeMounts"] = [{"name": name} for name in types]
    return item


MANAGER = make.namespaced("DaemonSet", "storage", "longhorn-manager", spec={})
IN_TEXT = {"storageclass.yaml": yaml.dump(make.storage_class("a", LONGHORN, {"dataEngine": "v2"}))}


@pytest.mark.parametrize(
    ("items", "expected", "is_coming"),
    [
        ([MANAGER], f"iscsi {LONGHORN}", True),
        ([MANAGER, make.namespaced("ConfigMap", "storage", "a", data=IN_TEXT)], f"nvme {LONGHORN}", True),
        ([make.daemon_set("a", "csi-nfsplugin")], "nfs nfs.csi.k8s.io", True),
        ([make.daemon_set("a", NEW)], f"csi {NEW}", True),
        ([make.csi_driver(LONGHORN)], f"iscsi {LONGHORN}", True),
        ([make.storage_class("a", LONGHORN)], f"iscsi {LONGHORN}", False),
        ([MANAGER, volume(LONGHORN)], f"iscsi {LONGHORN}", False),
        ([MANAGER, make.node("a", driver=LONGHORN)], f"iscsi {LONGHORN}", False),
    ],
)
def test_an_install_manifest_gives_its_driver(items, expected, is_coming):
    (need,), _ = derive(items, learnt=False)
    assert (f"{need.family} {need.driver}", need.advisory) == (expected, False)
    assert (TO_BE_INSTALLED in need.features) == is_coming


def test_in_a_cluster_no_workload_or_config_map_adds_a_driver():
    config_map = make.namespaced("ConfigMap", "storage", "a", data=IN_TEXT)
    assert derive([MANAGER, config_map, make.with_pods(mounting(NEW, a="File"))]) == ([], [])


def test_an_unknown_drivers_host_paths_suggest_its_protocol():
    daemon_set = make.with_pods(mounting(NEW, **{"etc/iscsi": ""}))
    assert set(gist(daemon_set)) == {"csi", "iscsi?"}
    assert set(gist(daemon_set, volume(NEW), learnt=True)) == {"csi"}


def test_an_inline_volume_cannot_ask_for_a_pool():
    source = {"csi": {"driver": LVM, "volumeAttributes": {"volgroup": "vg"}}}
    assert [need.pool for need in needs_of(read_source(source, BUILT_IN), BUILT_IN)] == [""]


def test_only_the_real_daemon_sets_host_paths_count():
    def paths(*daemon_sets):
        return [each for need in derive([volume(NEW), *daemon_sets])[0] for each in need.host_paths]

    real, other = make.with_pods(mounting(NEW, a="Directory")), mounting(NEW, "tenant", b="File")
    assert paths(real) == paths(real, other) == [HostPath("/a", "Directory")]
    assert paths(other) == paths(real, make.with_pods(other)) == []


LVMD = {"device-classes": [{"name": "a", "volume-group": "vg", "default": True, "thin-pool": {"name": "t"}}]}


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (make.storage_class("a", LVM, {"volgroup": "vg"}), "lvm:vg"),
        (make.storage_class("a", LVM, {"vgpattern": "^vg.*$"}), "lvm:vg*"),
        (make.storage_class("a", LVM, {"vgpattern": "(a+)+$"}), ""),
        (volume(LVM, {"openebs.io/volgroup": "vg"}), "lvm:vg"),
        (make.storage_class("a", "zfs.csi.openebs.io", {"poolname": "tank/k8s"}), "zfs:tank/k8s"),
        (make.storage_class("a", "zfs.csi.openebs.io", {"poolname": "../../etc"}), ""),
        (make.storage_class("a", "topolvm.io"), "lvm:vg/t"),
        (make.storage_class("a", "topolvm.io", {"topolvm.io/device-class": "other"}), ""),
        (volume("topolvm.io"), ""),
    ],
)
def test_pools(item, expected):
    lvmd = make.namespaced("ConfigMap", "storage", "lvmd", data={"lvmd.yaml": yaml.dump(LVMD)})
    assert "".join(need.pool for need in derive([item, lvmd], learnt=False)[0]) == expected


def test_a_clusters_class_does_not_need_its_pool_on_every_node():
    items = [
        make.storage_class("a", LVM, {"volgroup": "vg"}),
        make.csi_driver(LVM),
        volume(LVM, storageClassName="a"),
    ]
    assert {(need.pool, need.advisory) for need in derive(items)[0]} == {("", False), ("lvm:vg", True)}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("require: [{driver: a, pool: vg}]", "not a pool"),
        ("require: [{driver: a, hostPaths: {/a: Folder}}]", "not a hostPath's type"),
        ("require: [{driver: a, hostPaths: {a: File}}]", "not an absolute path"),
        ("require: [{family: nfs, pool: 'lvm:vg'}]", "name one under 'driver'"),
        ("drivers: {a: {handle: '(a+)+'}}", "built-in pattern"),
        ("drivers: {a: {xfsKernel: new}}", "kernel's version"),
    ],
)
def test_mistakes_in_the_config_file(text, complaint):
    with pytest.raises(UsageError, match=complaint):
        parse_config(text, "config")
