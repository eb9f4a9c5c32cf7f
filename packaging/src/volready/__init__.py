"""volready: will the kubelet be able to mount this volume?"""

__version__ = "0.2.0"
