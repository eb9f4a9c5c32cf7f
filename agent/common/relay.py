"""How a command is started in a pod for `node/NAME`. remote/relay.py describes its input."""

RELAYED_FLAG = "--relayed"  # in front of the command
RELAYED_STATUS = 64  # is added to its exit status, so that a crash does not pass for a verdict
