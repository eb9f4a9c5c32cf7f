# The kubelet's in-tree plugins.

- id: plugin.provisioner-removed
  says: no volume plugin matched
  unless: no volume plugin matched name
  phase: [provision]
  reason: PluginRemoved
  or: [DriverMisconfigured]
  subject: the class's provisioner
  means: >-
    The StorageClass names an in-tree provisioner that this Kubernetes lacks, or runs without its cloud
    provider.
  fix: Install the storage system's CSI driver, and use a StorageClass that names it as its provisioner.
  sample: no volume plugin matched

- id: plugin.none-matched
  says: no volume plugin matched
  unless: |
    no volume plugin matched name
    <provision step>
  reason: PluginRemoved
  or: [DriverNotRegistered, WrongKubeletDir]
  means: No plugin here handles the volume's type. For a flexVolume, its driver was not found.
  fix: >-
    For a flexVolume, install its driver in this kubelet's --volume-plugin-dir. Otherwise move the volume to a
    CSI driver, and set its reclaim policy to Retain before you replace it: the kubelet dropped glusterfs in
    1.26, rbd and cephfs in 1.31, and k3s leaves more out.
  sample: failed to get Plugin from volumeSpec for volume "pv" err=no volume plugin matched

- id: plugin.git-repo-disabled
  says: git-repo volume plugin has been disabled
  reason: PluginRemoved
  confidence: certain
  subject: gitRepo
  means: gitRepo volumes are switched off from Kubernetes 1.33.
  fix: Clone the repository into an emptyDir from an init container.
  sample: git-repo volume plugin has been disabled

- id: plugin.no-cloud-provider
  says: |
    failed to get ~ cloud provider
    failed to get ~ CloudProvider
    GCECloudProvider with error
    cloud provider not initialized
    cloud provider is not initialized
    no cloud provider
  unless: failed to start ~ controller  # every cluster without a cloud logs this as it starts
  reason: DriverMisconfigured
  or: [PluginRemoved]
  subject: the cloud provider
  means: The class or volume uses an in-tree cloud plugin, and the cluster has no cloud provider configured.
  fix: Install the cloud's CSI driver, and use a StorageClass that names it as its provisioner.
  sample: Failed to get AWS Cloud Provider

- id: plugin.said-removed
  says: |
    plugin ~ removed
    plugin ~ disabled
    plugin is not supported
    plugin is no longer
    in-tree ~ not supported
    in-tree ~ no longer
  tier: loose
  reason: PluginRemoved
  means: This kubelet no longer has the volume's plugin.
  sample: the acme plugin has been removed

- id: plugin.unsupported-volume-type
  says: unsupported volume type
  unless: skipping fsGroup
  tier: symptom
  reason: ObjectMissing
  confidence: possible
  or: [BinaryMissing]
  subject: the claim, its volume or its Endpoints
  means: Kubelets before 1.3 say this for any failure to prepare a claim's volume.
  fix: Check that the claim is bound, and that Gluster Endpoints exist in the pod's own namespace.
  check: kubectl get pvc,endpoints -n {namespace}
  sample: unsupported volume type
