# The phases in which each reason is possible. No built-in rule gives a reason in a message of another phase.
# Some provisioners mount the share or run on the node, so most faults of a node are possible there too.
schedule provision attach mount resize unmount: >-
  ObjectMissing InvalidVolumeSpec DriverNotRegistered DriverMisconfigured DriverDown QuotaExceeded DiskFull
  Transient NotAVolumeProblem Undetermined
provision attach mount resize unmount: >-
  BinaryMissing BinaryNotVisible BinaryBroken ClientTooOld ModuleMissing ModuleNotLoadable DeviceMissing
  KernelFeatureMissing FipsMode ServiceNotRunning ServiceMisconfigured SystemdRunFailing InitiatorIdentity
  PluginRemoved PathMissing PathNotVisible PathReadOnly NameNotResolved NoRoute ServerUnreachable WrongService
  RemotePathMissing BrickUnreachable AccessDenied CloudOperationFailed VolumeUnhealthy DriverFault
  DeletionStuck
schedule provision attach mount: ClaimUnbound TopologyMismatch
schedule attach mount: MultiAttach AttachLimit
provision mount resize unmount: StaleMount WrongKubeletDir
provision attach mount resize: BadMountOption
provision mount: VolumeNotStarted OwnershipChange MountNotShared MountTableFull
attach mount unmount: UnmountStuck
mount resize: FilesystemCorrupt MultipathClaimsDevice
mount: TmpfsUnavailable
