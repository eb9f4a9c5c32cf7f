"""Says why a pod is stuck.

subjects.py picks the objects, and answer.py examines each. diagnose.py weighs what the list of faults finds
(findings.py) against what the messages say (readings.py), and falls back on guesses.py.
"""
