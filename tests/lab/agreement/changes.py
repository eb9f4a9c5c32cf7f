"""Things that happen to a server or a CSI plugin for the length of one state."""

from contextlib import contextmanager


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.serve()


def serving(**settings):
    @contextmanager
    def change(server):
        server.serve(**settings)
        try:
            yield
        finally:
            server.serve()

    return change


def as_array(vendor, product, second_port=0):
    """The iSCSI server calls its disk as that vendor's storage does, and may have a second portal."""

    @contextmanager
    def change(iscsi):
        names = f"--params=vendor_id={vendor},product_id={product}"
        iscsi.tgtadm("logicalunit", "update", "--tid=1", "--lun=1", names)
        if second_port:
            iscsi.tgtadm("portal", "new", f"--params=portal={iscsi.address}:{second_port}")
        try:
            yield
        finally:
            iscsi.serve()

    return change


@contextmanager
def one_replica_down(gluster):
    gluster.kill_brick("mirror", sorted(gluster.running_bricks("mirror"))[-1])
    try:
        yield
    finally:
        gluster.start("mirror")


@contextmanager
def glusterd_down(gluster):
    gluster.stop_daemon()
    try:
        yield
    finally:
        gluster.start_daemon()
        gluster.start("mirror")


def after(*steps):
    """A change that is not undone, for something that lasts only as long as the state."""

    @contextmanager
    def change(subject):
        for step in steps:
            step(subject)
        yield

    return change


@contextmanager
def all_bricks_down(gluster):
    for brick in gluster.running_bricks("mirror"):
        gluster.kill_brick("mirror", brick)
    try:
        yield
    finally:
        gluster.start("mirror")
