# What the lab's CSI plugin needs of the host, as a user would tell volready. See volume.sh in the harness.
csi.lab.test:
  variants:
    nfs:
      family: nfs
      when: {protocol: nfs}
      programs: [mount.nfs]
      modules: [{name: nfs, load: alias}]
      address: {hosts: server, path: share}
    iscsi:
      family: iscsi
      when: {protocol: iscsi}
      programs: [iscsiadm]
      modules: [{name: iscsi_tcp, load: unless-blacklisted}]
      services: [iscsid]
      mkfs: true
      address: {hosts: portal, path: iqn}
    rbd:
      family: rbd
      when: {protocol: rbd}
      programs: [rbd]
      modules: [rbd]
      mkfs: true
      address: {hosts: monitors}
    cephfs:
      family: cephfs
      when: {protocol: cephfs}
      modules: [ceph]
      address: {hosts: monitors}
    glusterfs:
      family: glusterfs
      when: {protocol: glusterfs}
      programs: [mount.glusterfs, glusterfs]
      modules: [{name: fuse, load: alias}]
      fuseDevice: true
      address: {hosts: server, path: share}
    loop:
      when: {protocol: loop}
      programs: [losetup]
      modules: [loop]
      mkfs: true
    engine:
      when: {protocol: engine}
      hostFolders: [{path: /srv/data, allows: [exec]}]
