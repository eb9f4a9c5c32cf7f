# For `promtool test rules`. Samples are a minute apart.
rule_files: [../../packaging/chart/files/alerts.yaml]
tests:
  - name: a dead server with several volumes pages once, whichever controller pod says so
    interval: 1m
    input_series:
      - series: volready_cluster_server_failing_nodes{pod="old",family="glusterfs",server="a,b"}
        values: 500x3 stale
      - series: volready_cluster_server_reaching_nodes{pod="old",family="glusterfs",server="a,b"}
        values: 0x3 stale
      - series: volready_cluster_server_failing_nodes{pod="new",family="glusterfs",server="a,b"}
        values: _ _ _ 500x20
      - series: volready_cluster_server_reaching_nodes{pod="new",family="glusterfs",server="a,b"}
        values: _ _ _ 0x20
      - series: volready_cluster_server_failing_nodes{pod="new",family="glusterfs",server="a,b/vol1"}
        values: _ _ _ _ _ 7x20
      - series: volready_cluster_server_reaching_nodes{pod="new",family="glusterfs",server="a,b/vol1"}
        values: _ _ _ _ _ 0x20
      - series: volready_cluster_server_failing_nodes{pod="new",family="glusterfs",server="a,b/vol2"}
        values: _ _ _ _ _ 1x20
      - series: volready_cluster_server_reaching_nodes{pod="new",family="glusterfs",server="a,b/vol2"}
        values: _ _ _ _ _ 0x20
      - series: volready_cluster_condition_nodes{condition="volready/GlusterFSReachable",status="False"}
        values: 500x20
    alert_rule_test:
      - {eval_time: 4m, alertname: VolreadyServerUnreachable}
      - eval_time: 6m
        alertname: VolreadyServerUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, family: glusterfs, hosts: "a,b"}
            exp_annotations:
              summary: No node can use glusterfs server a,b, or one of its volumes.
              description: >-
                500 nodes tried and none succeeded, so look at the server or the way to it.
                `volready status` names the volume and the reason.
      - {eval_time: 20m, alertname: VolreadyNodesCannotReachServer}
      - {eval_time: 20m, alertname: VolreadyNodesFailing}

  - name: a server that other nodes reach, or that only one has tried, is a warning
    interval: 1m
    input_series:
      - {series: 'volready_cluster_server_failing_nodes{family="nfs",server="files"}', values: 3x20}
      - {series: 'volready_cluster_server_reaching_nodes{family="nfs",server="files"}', values: 40x20}
      - {series: 'volready_cluster_server_failing_nodes{family="smb",server="win/share"}', values: 1x20}
      - {series: 'volready_cluster_server_reaching_nodes{family="smb",server="win/share"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 15m, alertname: VolreadyServerUnreachable}
      - eval_time: 15m
        alertname: VolreadyNodesCannotReachServer
        exp_alerts:
          - exp_labels: {severity: warning, family: nfs, hosts: files}
            exp_annotations:
              summary: 3 node(s) cannot use nfs server files.
              description: &some Other nodes can, or no other has tried. `volready status` names the nodes.
          - exp_labels: {severity: warning, family: smb, hosts: win}
            exp_annotations: {summary: 1 node(s) cannot use smb server win., description: *some}

  - name: faults of nodes fire once for each kind, and not while they are brief
    interval: 1m
    input_series:
      - {series: 'volready_cluster_condition_nodes{condition="volready/RBDReady",status="False"}', values: 90x20}
      - {series: 'volready_cluster_condition_nodes{condition="volready/RBDReady",status="True"}', values: 10x20}
      - {series: 'volready_cluster_condition_nodes{condition="volready/NFSReady",status="False"}', values: 5x5 0x15}
      - {series: 'volready_controller_labels_held{family="rbd"}', values: 65x20}
      - {series: 'volready_controller_labels_held{family="nfs"}', values: 0x20}
      - {series: 'volready_cluster_cloned_initiator_nodes{family="iscsi"}', values: 2x20}
      - {series: 'volready_cluster_cloned_initiator_nodes{family="nvme"}', values: 0x20}
      - {series: 'volready_cluster_nodes{agent="silent"}', values: 4x20}
      - {series: 'volready_cluster_nodes{agent="absent"}', values: 9x5 0x15}
      - {series: 'volready_cluster_nodes{agent="unsupported"}', values: 6x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: VolreadyNodesFailing}
      - eval_time: 18m
        alertname: VolreadyNodesFailing
        exp_alerts:
          - exp_labels: {severity: warning, condition: volready/RBDReady}
            exp_annotations:
              summary: volready/RBDReady is False on 90 node(s).
              description: "`volready status` names the nodes, and the condition's message gives the fix."
      - eval_time: 18m
        alertname: VolreadyLabelsHeld
        exp_alerts:
          - exp_labels: {severity: warning, family: rbd}
            exp_annotations:
              summary: 65 failing node(s) still carry the label volready/rbd=true.
              description: >-
                The limit on withdrawn labels is reached, so pods can still be sent to nodes that cannot mount
                their volumes. Repair the nodes, or raise controller.maxWithdrawn.
      - eval_time: 18m
        alertname: VolreadyClonedInitiators
        exp_alerts:
          - exp_labels: {severity: warning, family: iscsi}
            exp_annotations:
              summary: 2 nodes share their iscsi initiator name with another.
              description: A target takes them for one host. `volready status` names them and gives the fix.
      - eval_time: 18m
        alertname: VolreadyAgentsMissing
        exp_alerts:
          - exp_labels: {severity: warning, agent: silent}
            exp_annotations:
              summary: The volready agent is silent on 4 node(s).
              description: >-
                `volready status` names them. An agent's pod that is stuck in ContainerCreating is itself a
                sign that the node cannot mount volumes.

  - name: a standby raises nothing beside a leader, and does not stand in for one
    interval: 1m
    input_series:
      - {series: 'volready_controller_synced{pod="a"}', values: 1x20 stale}
      - {series: 'volready_controller_leader{pod="a"}', values: 1x20 stale}
      - {series: 'volready_controller_synced{pod="b"}', values: 1x40}
      - {series: 'volready_controller_leader{pod="b"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 20m, alertname: VolreadyControllerDown}
      - eval_time: 37m
        alertname: VolreadyControllerDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The volready controller is not running, not scraped, or cut off from the API server.
              description: Labels and published needs are not being updated, and the other alerts cannot fire.

  - name: a controller that is cut off, and then gone, is missed
    interval: 1m
    input_series:
      - {series: 'volready_controller_synced{pod="a"}', values: 1x20 0x8 stale}
      - {series: 'volready_controller_leader{pod="a"}', values: 1x29 stale}
    alert_rule_test:
      - {eval_time: 30m, alertname: VolreadyControllerDown}
      - eval_time: 37m
        alertname: VolreadyControllerDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The volready controller is not running, not scraped, or cut off from the API server.
              description: Labels and published needs are not being updated, and the other alerts cannot fire.

  - name: a shared volume that fills up pages once, and the node's own disk is no volume
    interval: 1m
    input_series:
      - {series: 'volready_finding{node="a", id="base.mount.volume.data", reason="DiskFull"}', values: 1x20}
      - {series: 'volready_finding{node="b", id="base.mount.volume.data", reason="DiskFull"}', values: 1x20}
      - {series: 'volready_finding{node="b", id="base.rootdir", reason="DiskFull"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: VolreadyVolumeFillingUp}
      - eval_time: 16m
        alertname: VolreadyVolumeFillingUp
        exp_alerts:
          - exp_labels: {severity: warning, id: base.mount.volume.data}
            exp_annotations:
              summary: "A volume is full or filling up: base.mount.volume.data."
              description: >-
                It has under 10% of its space or inodes left, or will be full within four days.
                Expand it or free some space. `volready status` names the claim.

  - name: stuck pods and Pending claims page once for each cause, across a change of leader
    interval: 1m
    input_series:
      - series: volready_audit_stuck_pods{pod="old",id="object.missing"}
        values: 3x5 stale
      - series: volready_audit_stuck_pods{pod="new",id="object.missing"}
        values: _x5 3x15
      - series: volready_audit_stuck_pods{pod="new",id="attachment.limit"}
        values: _x5 1x4 stale
      - series: volready_audit_pending_claims{id="class.no-default"}
        values: 2x20
    alert_rule_test:
      - {eval_time: 9m, alertname: VolreadyPodsStuck}
      - eval_time: 16m
        alertname: VolreadyPodsStuck
        exp_alerts:
          - exp_labels: {severity: warning, id: object.missing}
            exp_annotations:
              summary: "3 pod(s) are stuck on storage: object.missing."
              description: "`volready audit --details object.missing` names them, and gives the steps."
      - eval_time: 11m
        alertname: VolreadyClaimsPending
        exp_alerts:
          - exp_labels: {severity: warning, id: class.no-default}
            exp_annotations:
              summary: "2 claim(s) stay Pending: class.no-default."
              description: "`volready audit --details class.no-default` names them, and gives the steps."

  - name: each problem of the audit raises its own alert
    interval: 1m
    input_series:
      - series: volready_audit_problems{id="attachment.detach-fails",status="fail",reason="UnmountStuck"}
        values: 1x20
      - series: volready_audit_problems{id="resize.failed",status="fail",reason="ResizeStuck"}
        values: 2x20
      - series: volready_audit_problems{id="volume.filling",status="warn",reason="DiskFull"}
        values: 4x20
      - series: volready_audit_problems{id="driver.controller-down",status="fail",reason="DriverDown"}
        values: 1x20
      - series: volready_audit_problems{id="claim.deletion-erases-data",status="warn",reason="DataLoss"}
        values: 1x20
    alert_rule_test:
      - eval_time: 11m
        alertname: VolreadyDetachStuck
        exp_alerts:
          - exp_labels: {severity: warning, id: attachment.detach-fails}
            exp_annotations:
              summary: "1 volume(s) do not detach: attachment.detach-fails."
              description: "`volready audit --details attachment.detach-fails` names them, and gives the steps."
      - eval_time: 11m
        alertname: VolreadyResizeStuck
        exp_alerts:
          - exp_labels: {severity: warning, id: resize.failed}
            exp_annotations:
              summary: "2 volume(s) do not finish growing: resize.failed."
              description: "`volready audit --details resize.failed` names them, and gives the steps."
      - eval_time: 11m
        alertname: VolreadyVolumesShortOfRoom
        exp_alerts:
          - exp_labels: {severity: warning, id: volume.filling}
            exp_annotations:
              summary: "4 volume(s) are short of room: volume.filling."
              description: "`volready audit --details volume.filling` names them, and gives the steps."
      - eval_time: 11m
        alertname: VolreadyDriverDown
        exp_alerts:
          - exp_labels: {severity: critical, id: driver.controller-down}
            exp_annotations:
              summary: "A storage driver is down: driver.controller-down."
              description: "`volready audit --details driver.controller-down` names them, and gives the steps."
      - eval_time: 1m
        alertname: VolreadyDataAtRisk
        exp_alerts:
          - exp_labels: {severity: critical, id: claim.deletion-erases-data}
            exp_annotations:
              summary: "A deletion that is under way will destroy 1 volume(s): claim.deletion-erases-data."
              description: "`volready audit --details claim.deletion-erases-data` names them, and gives the steps."

  - name: what is ignored, or only alike, raises none
    interval: 1m
    input_series:
      - series: volready_audit_problems{id="attachment.few-slots",status="warn",reason="AttachLimit"}
        values: 1x20
      - series: volready_audit_problems{id="resize.failed",status="ignored",reason="ResizeStuck"}
        values: 1x20
      - series: volready_audit_problems{id="mount.disk-full",status="fail",reason="DiskFull"}
        values: 1x20
      - series: volready_audit_problems{id="class.provisioner-gone",status="warn",reason="DriverDown"}
        values: 1x20
    alert_rule_test:
      - {eval_time: 20m, alertname: VolreadyDetachStuck}
      - {eval_time: 20m, alertname: VolreadyResizeStuck}
      - {eval_time: 20m, alertname: VolreadyVolumesShortOfRoom}
      - {eval_time: 20m, alertname: VolreadyDriverDown}
      - {eval_time: 20m, alertname: VolreadyDataAtRisk}
      - {eval_time: 20m, alertname: VolreadyAuditStale}

  - name: an audit that stops succeeding after 40 minutes is stale
    interval: 1m
    input_series:
      - series: volready_audit_last_success_timestamp_seconds
        values: 0+60x40 2400x40
      - series: volready_audit_interval_seconds
        values: 300x81
    alert_rule_test:
      - {eval_time: 60m, alertname: VolreadyAuditStale}
      - eval_time: 72m
        alertname: VolreadyAuditStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The storage audit fails, or does not finish.
              description: >-
                Its other alerts are out of date, and cannot fire for new problems. The controller's log says why.

  - name: so is one that never succeeds, in a controller that keeps restarting
    interval: 1m
    input_series:
      - series: volready_audit_last_success_timestamp_seconds
        values: 0x3 stale _x4 0x3 stale _x4 0x3 stale _x4 0x3 stale _x4 0x3 stale _x4
      - series: volready_audit_interval_seconds
        values: 300x3 stale _x4 300x3 stale _x4 300x3 stale _x4 300x3 stale _x4 300x3 stale _x4
    alert_rule_test:
      - eval_time: 35m
        alertname: VolreadyAuditStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The storage audit fails, or does not finish.
              description: >-
                Its other alerts are out of date, and cannot fire for new problems. The controller's log says why.

  - name: one that is turned off is not
    interval: 1m
    input_series:
      - series: volready_audit_last_success_timestamp_seconds
        values: 0+60x20 stale
      - series: volready_audit_interval_seconds
        values: 60x20 stale
    alert_rule_test:
      - {eval_time: 29m, alertname: VolreadyAuditStale}
      - {eval_time: 39m, alertname: VolreadyAuditStale}
      - {eval_time: 45m, alertname: VolreadyAuditStale}
