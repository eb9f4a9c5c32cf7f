# Secrets and identities, as inline volumes.

secrets-store.csi.k8s.io:
  folder: csi-secrets-store
  note: Its providers are not checked.
  demands:
    - {of: inline, needs: secretProviderClass, values: {readOnly: "true"}}
  source: kubernetes-sigs/secrets-store-csi-driver deploy/secrets-store-csi-driver.yaml
  pods: {node: [app=secrets-store-csi-driver, app=csi-secrets-store]}
  signs: [secrets store objects, secretproviderclass]
  fixes:
    AccessDenied: >-
      Let the pod's identity read the secret: an IAM policy, a Key Vault role or access policy, or a Vault role
      and policy for its service account. Check the identity that the SecretProviderClass names.
    RemotePathMissing: Compare each object's name, path and version in the SecretProviderClass with the vault's.

csi.cert-manager.io:
  folder: cert-manager-csi-driver
  source: cert-manager/csi-driver cmd/app/options/options.go

csi.spiffe.io:
  note: The SPIFFE agent's socket is not checked.
  source: spiffe/spiffe-csi cmd/spiffe-csi-driver/main.go
