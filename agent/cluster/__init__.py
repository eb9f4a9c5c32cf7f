"""One store of typed objects, live or saved, with manifests laid over it. Start with store.py."""
