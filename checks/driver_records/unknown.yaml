# Any other driver: what its attributes, or a hostPath of its DaemonSet, suggest. All of it only warns.

"*":
  variants:
    iscsi:
      <<: *open-iscsi
      guess: true
      when:
        {targetPortal: "?*", portal: "?*", portals: "?*", iqn: "?*", targetIQN: "?*", protocol: iscsi, hostPath: "*/iscsi"}
      address: {hosts: [targetPortal, portal, portals], path: [iqn, targetIQN]}
    nvme:
      family: nvme
      guess: true
      when: {nqn: "nqn.*", subsysNQN: "nqn.*", protocol: [nvme, "nvme*tcp", "nvme*of", nvmf], hostPath: /etc/nvme}
      modules: [nvme_tcp]
      address: {hosts: [targetTrAddr, traddr]}
    smb:
      family: smb
      guess: true
      when: {source: "//?*", driver: ["*smb*", "*cifs*"], protocol: [smb, cifs], fsType: [smb, cifs]}
      modules: *cifs
      address: {hosts: [source, server]}
    lustre: {family: lustre, guess: true, when: {protocol: lustre, fsType: lustre}, modules: *lustre}
    nfs:
      family: nfs
      guess: true
      when:
        protocol: "nfs*"
        fsType: "nfs*"
        nfsServer: "?*"
        nfs_server: "?*"
        server: ["?*:/[!/]*", "?*:/"]
        share: "/*"
        export: "/*"
        exportPath: "/*"
        path: "/*"
        driver: "*nfs*"
      modules: *nfs
      address:
        hosts: [server, nfsServer, nfs_server]
        path: [share, export, exportPath, nfsPath, path]
