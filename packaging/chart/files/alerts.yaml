# Prometheus rules. None fires once for each node. All but VolreadyVolumeFillingUp are on the controller's metrics.
# `server` is HOSTS or HOSTS/PATH; by `hosts`, a dead server with many volumes pages once.
groups:
  - name: volready
    rules:
      - alert: VolreadyServerUnreachable
        expr: |-
          max without (instance, pod, server) (label_replace(
            volready_cluster_server_failing_nodes > 1 and volready_cluster_server_reaching_nodes == 0,
            "hosts", "$1", "server", "([^/]*).*"
          ))
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No node can use {{ $labels.family }} server {{ $labels.hosts }}, or one of its volumes.
          description: >-
            {{ $value }} nodes tried and none succeeded, so look at the server or the way to it.
            `volready status` names the volume and the reason.

      - alert: VolreadyNodesCannotReachServer
        expr: |-
          max without (instance, pod, server) (label_replace(
            volready_cluster_server_failing_nodes > 0, "hosts", "$1", "server", "([^/]*).*"
          ))
          unless
          max without (instance, pod, server) (label_replace(
            volready_cluster_server_failing_nodes > 1 and volready_cluster_server_reaching_nodes == 0,
            "hosts", "$1", "server", "([^/]*).*"
          ))
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} node(s) cannot use {{ $labels.family }} server {{ $labels.hosts }}."
          description: Other nodes can, or no other has tried. `volready status` names the nodes.

      - alert: VolreadyNodesFailing
        expr: |-
          max without (instance, pod, status) (
            volready_cluster_condition_nodes{condition!~".*Reachable", status="False"}
          ) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.condition }} is False on {{ $value }} node(s)."
          description: "`volready status` names the nodes, and the condition's message gives the fix."

      - alert: VolreadyLabelsHeld
        expr: max without (instance, pod) (volready_controller_labels_held) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} failing node(s) still carry the label volready/{{ $labels.family }}=true."
          description: >-
            The limit on withdrawn labels is reached, so pods can still be sent to nodes that cannot mount
            their volumes. Repair the nodes, or raise controller.maxWithdrawn.

      - alert: VolreadyClonedInitiators
        expr: max without (instance, pod) (volready_cluster_cloned_initiator_nodes) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} nodes share their {{ $labels.family }} initiator name with another."
          description: A target takes them for one host. `volready status` names them and gives the fix.

      - alert: VolreadyAgentsMissing
        expr: max without (instance, pod) (volready_cluster_nodes{agent=~"silent|absent"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The volready agent is {{ $labels.agent }} on {{ $value }} node(s).
          description: >-
            `volready status` names them. An agent's pod that is stuck in ContainerCreating is itself a
            sign that the node cannot mount volumes.

      - alert: VolreadyControllerDown
        # A standby does not count.
        expr: absent(volready_controller_synced == 1 and volready_controller_leader == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The volready controller is not running, not scraped, or cut off from the API server.
          description: Labels and published needs are not being updated, and the other alerts cannot fire.

      - alert: VolreadyVolumeFillingUp
        # Not on the gauges: the agents leave out read-only volumes, and use that rises and falls.
        expr: max by (id) (volready_finding{reason="DiskFull", id=~"base[.]mount[.]volume[.].+"}) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A volume is full or filling up: {{ $labels.id }}."
          description: >-
            It has under 10% of its space or inodes left, or will be full within four days.
            Expand it or free some space. `volready status` names the claim.

  # These need controller.auditEvery. The audit has already waited for what may pass by itself.
  - name: volready-audit
    rules:
      - alert: VolreadyPodsStuck
        expr: |-
          max without (instance, pod) (volready_audit_stuck_pods) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} pod(s) are stuck on storage: {{ $labels.id }}."
          description: "`volready audit --details {{ $labels.id }}` names them, and gives the steps."

      - alert: VolreadyClaimsPending
        expr: |-
          max without (instance, pod) (volready_audit_pending_claims) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} claim(s) stay Pending: {{ $labels.id }}."
          description: "`volready audit --details {{ $labels.id }}` names them, and gives the steps."

      - alert: VolreadyDetachStuck
        expr: |-
          max without (instance, pod, status, reason) (
            volready_audit_problems{status=~"fail|warn", id=~"attachment[.](detach-fails|deletion-stuck|held-by-dead-node|stale|node-gone)"}
          ) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} volume(s) do not detach: {{ $labels.id }}."
          description: "`volready audit --details {{ $labels.id }}` names them, and gives the steps."

      - alert: VolreadyResizeStuck
        expr: |-
          max without (instance, pod, status, reason) (
            volready_audit_problems{status=~"fail|warn", reason="ResizeStuck"}
          ) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} volume(s) do not finish growing: {{ $labels.id }}."
          description: "`volready audit --details {{ $labels.id }}` names them, and gives the steps."

      - alert: VolreadyVolumesShortOfRoom
        expr: |-
          max without (instance, pod, status, reason) (
            volready_audit_problems{status=~"fail|warn", id=~"volume[.](full|filling)"}
          ) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} volume(s) are short of room: {{ $labels.id }}."
          description: "`volready audit --details {{ $labels.id }}` names them, and gives the steps."

      - alert: VolreadyDriverDown
        expr: |-
          max without (instance, pod, status, reason) (
            volready_audit_problems{status="fail", reason="DriverDown"}
          ) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "A storage driver is down: {{ $labels.id }}."
          description: "`volready audit --details {{ $labels.id }}` names them, and gives the steps."

      - alert: VolreadyDataAtRisk
        expr: |-
          max without (instance, pod, status, reason) (
            volready_audit_problems{status=~"fail|warn", reason="DataLoss"}
          ) > 0
        for: 0m
        labels:
          severity: critical
        annotations:
          summary: "A deletion that is under way will destroy {{ $value }} volume(s): {{ $labels.id }}."
          description: "`volready audit --details {{ $labels.id }}` names them, and gives the steps."

      - alert: VolreadyAuditStale
        # Over time, so that a controller that keeps restarting does not reset the alert.
        expr: |-
          time() - max without (instance, pod) (max_over_time(volready_audit_last_success_timestamp_seconds[10m]))
          > 3 * max without (instance, pod) (max_over_time(volready_audit_interval_seconds[10m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The storage audit fails, or does not finish."
          description: Its other alerts are out of date, and cannot fire for new problems. The controller's log says why.
