#!/bin/bash
# Installs the deb as an operator would, and waits for the agent's first verdict.
set -euo pipefail

dpkg --install --force-confold /opt/vagrant/volready.deb
if ! grep -q '^servers:' /etc/volready/config.yaml; then
    printf '\nservers:\n  - nfs://10.77.0.1/srv/export\ninterval: 10s\n' >> /etc/volready/config.yaml
    systemctl restart volready
fi
kubectl wait --timeout=5m --for=condition=volready/NFSReady "node/$(hostname)"
volready status || true
