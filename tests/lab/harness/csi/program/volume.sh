#!/bin/sh
# Mounts or unmounts one volume with the host's tools. Its attributes and secrets are in the environment.
# Usage: volume.sh publish|unpublish TARGET UNDO_FILE
set -eu
verb=$1 target=$2 undo=$3

later() { echo "$*" >> "$undo"; }

wait_for_disk() {
    for _ in $(seq 150); do [ -b "$1" ] && return || sleep 0.2; done
    echo "$1 did not appear"
    return 1
}

mount_disk() {
    blkid -p "$1" > /dev/null || { [ $? = 2 ] && "mkfs.$fs_type" -q "$1"; } || return
    mount -t "$fs_type" -o "$options" "$1" "$target"
}

mount_tmpfs() { mount -t tmpfs -o "$options" tmpfs "$target"; }
mount_bind() { mount --bind -o "$options" "$path" "$target"; }
# As a driver that copies its own program to a folder of the host, and runs it from there.
mount_engine() { cp /bin/true "$path/engine"; "$path/engine"; mount_tmpfs; }
mount_nfs() { mount -t nfs -o "$options" "$server:$share" "$target"; }
mount_smb() { mount -t cifs -o "$options,username=visitor,password=any" "$source" "$target"; }
mount_glusterfs() { mount -t glusterfs -o "$options" "$server:$share" "$target"; }
mount_cephfs() { mount -t ceph -o "$options,name=admin,secret=$key" "$monitors:/" "$target"; }

mount_loop() {
    modprobe loop
    disk=$(losetup --find --show "$path")
    later losetup --detach "$disk"
    mount_disk "$disk"
}

map_of() {
    for _ in $(seq 25); do
        for holder in /sys/block/"$(basename "$(readlink -f "$1")")"/holders/dm-*; do
            [ ! -e "$holder" ] || { cat "$holder/dm/name"; return; }
        done
        sleep 0.2
    done
    echo "no multipath map appeared" >&2
    return 1
}

# lists=yes: it asks iscsiadm for the node's record. map=yes: it mounts only a multipath map.
mount_iscsi() {
    for each in $portal ${portals:-}; do
        iscsiadm -m discoverydb -t sendtargets -p "$each" --discover
        [ -z "${lists:-}" ] || iscsiadm -m node -p "$each" -T "$iqn" > /dev/null
    done
    [ -z "${map:-}" ] || later "multipath -F || :"
    for each in $portal ${portals:-}; do
        iscsiadm -m node -p "$each" -T "$iqn" --login
        later iscsiadm -m node -p "$each" -T "$iqn" --logout
        disk=/dev/disk/by-path/ip-$each-iscsi-$iqn-lun-1
        wait_for_disk "$disk"
    done
    udevadm settle
    # Whatever multipathd means to take, it has taken by the time that a real driver gets to mount.
    ! pidof multipathd > /dev/null || { multipathd reconfigure; multipathd show paths; udevadm settle; }
    if [ -n "${map:-}" ]; then
        disk=/dev/mapper/$(map_of "$disk")
        wait_for_disk "$disk"
    fi
    mount_disk "$disk"
}

mount_nvme() {
    modprobe nvme-tcp || :
    nvme connect -t tcp -a "${portal%:*}" -s "${portal##*:}" -n "$nqn"
    later nvme disconnect -n "$nqn"
    wait_for_disk /dev/nvme0n1
    mount_disk /dev/nvme0n1
}

mount_rbd() {
    disk=$(rbd map "$image" -m "$monitors" --id admin --key "$key")
    later rbd unmap "$disk"
    mount_disk "$disk"
}

release() {
    ! mountpoint -q "$target" || umount "$target"
    [ ! -e "$undo" ] || { sh "$undo"; rm "$undo"; }
    [ ! -d "$target" ] || rmdir "$target"
}

if [ "$verb" = unpublish ]; then
    release
elif ! mountpoint -q "$target"; then
    mkdir -p "$target"
    trap release EXIT
    "mount_${protocol:-tmpfs}"
    trap - EXIT
fi
