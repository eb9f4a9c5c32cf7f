"""Every fault that a cluster's objects can show, each written once, in the file of its subject.

listing.py names them all, and review.py asks them. A fault is a function that gives Problems.
"""
