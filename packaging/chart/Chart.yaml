apiVersion: v2
name: volready
description: Tells whether each node can mount its volumes, in Node conditions and labels
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.21.0-0"
keywords: [storage, volumes, node-conditions]
