"""Telling a network folder from a local one."""

import os
from pathlib import Path, PurePath

_NETWORK_SYSTEMS = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "afs", "9p", "ncpfs", "vboxsf"}
_CLUSTER_SYSTEMS = {"lustre", "gpfs", "beegfs", "ceph", "glusterfs", "panfs", "virtiofs"}


def is_on_network(path: Path) -> bool:
    import psutil

    real = os.path.realpath(path)  # Windows gives a mapped drive's share.
    if real.startswith("\\\\"):
        return True
    mounts = [mount for mount in psutil.disk_partitions(all=True) if PurePath(real).is_relative_to(mount.mountpoint)]
    if not mounts:
        return False
    # Of two at one place, such as an automounter and its share, the later covers the earlier.
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint))
    system = mount.fstype.lower()
    is_remote_drive = "remote" in mount.opts.split(",")
    return is_remote_drive or system in _NETWORK_SYSTEMS | _CLUSTER_SYSTEMS or system.startswith("fuse.")
