"""Says whether volumes will mount, and where, before a deploy, a drain or an upgrade. It only reads.

Each question has its file, which picks the pods to ask the list of faults about.
"""
