"""Says all that is wrong with a cluster's storage now.

run.py asks the list of faults about every object, and explain about those that are stuck (stuck.py).
coverage.py says what could not be read.
"""
