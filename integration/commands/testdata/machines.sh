#!/bin/sh
# Usage, as root in a new mount namespace: machines.sh SCENARIO ZARRFS STORE
# Sets the namespace up like a kind of machine, and uses zarrfs there.
set -eu
umask 022
mount -t tmpfs -o mode=755 home /mnt
cp "$2" /mnt/zarrfs
cp -r "$3" /mnt/store
cd /mnt
install -d -o nobody mnt tmp
export TMPDIR=/mnt/tmp
trap 'umount --lazy /mnt/mnt 2> /dev/null || true' EXIT

# A device that everyone may open, as distributions ship it.
mknod -m 666 fuse c 10 229
mount --bind fuse /dev/fuse

as_user() { setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@"; }
hide() { mount --bind /dev/null "$1"; }

user() {
    as_user ./zarrfs mount store mnt
    as_user cat mnt/a/data.raw
    as_user ./zarrfs unmount mnt
    rmdir mnt
}

user_clears_a_dead_mount() {
    as_user ./zarrfs mount --log-level info --log-file tmp/log store mnt
    kill -KILL "$(sed -n 's/.*"pid": \([0-9]*\).*/\1/p' tmp/log)"
    while as_user stat mnt > /dev/null 2>&1; do sleep 0.01; done
    as_user ./zarrfs unmount mnt
    user
}

user_runs() {
    as_user ./zarrfs run store -- cat {}/a/data.raw
    rmdir tmp
}

root_without_fusermount() {
    hide "$(command -v fusermount3)"
    ./zarrfs run store -- cat {}/a/data.raw
}

others_are_kept_out() {
    ./zarrfs mount store mnt
    if as_user cat mnt/a/data.raw 2> /dev/null; then exit 1; fi
    ./zarrfs unmount mnt
    ./zarrfs mount --allow-other store mnt
    as_user cat mnt/a/data.raw
}

# What a CSI driver does: it mounts, and hands the descriptor to a daemon that has neither privileges nor the device.
hand_over() {
    eval "exec $1<> /dev/fuse"
    mount --no-mtab --internal-only -t fuse.zarrfs -o "ro,nosuid,nodev,allow_other,fd=$1,rootmode=40000,user_id=0,group_id=0" store mnt
    hide /dev/fuse
    hide "$(command -v fusermount3)"
}

descriptor() {
    hand_over 3
    as_user ./zarrfs mount store /dev/fd/3
    exec 3>&-
    cat mnt/a/data.raw
    ./zarrfs unmount mnt
}

descriptor_in_the_foreground() {
    hand_over 7
    as_user ./zarrfs mount --foreground store /dev/fd/7 &
    exec 7>&-
    cat mnt/a/data.raw
    umount --no-mtab mnt
    wait $!
}

descriptor_served_before() {
    hand_over 3
    ./zarrfs mount --foreground store /dev/fd/3 &
    stat mnt > /dev/null
    kill -TERM $!
    wait $!
    ./zarrfs mount store /dev/fd/3
}

descriptor_not_mounted() { ./zarrfs mount store /dev/fd/3 3<> /dev/fuse; }
descriptor_of_a_file() { ./zarrfs mount store /dev/fd/3 3< store/zarr.json; }

user_namespace() {
    hide "$(command -v fusermount3)"
    as_user unshare --user --map-root-user --mount ./zarrfs run store -- cat {}/a/data.raw
}

fstab() {
    mount -t tmpfs programs /usr/local/bin
    ln -s /mnt/zarrfs /usr/local/bin
    options=defaults,noauto,nofail,noatime,allow_other,zarr_format=2,ttl=inf,list=nii,list=mrc,uid=12,gid=34
    echo "/mnt/store /mnt/mnt fuse.zarrfs $options 0 0" > fstab
    mount --no-mtab --fstab fstab /mnt/mnt
    findmnt mnt
    ls -A mnt/a
    stat -c %u:%g mnt/a/data.raw
    umount --no-mtab mnt
}

no_device() {
    mount -t tmpfs devices /dev
    mknod /dev/null c 1 3
    ./zarrfs mount store mnt
}

user_without_fusermount() {
    hide "$(command -v fusermount3)"
    as_user ./zarrfs mount store mnt
}

user_in_a_foreign_directory() {
    chown root mnt
    as_user ./zarrfs mount store mnt
}

user_unmounts_while_busy() {
    as_user ./zarrfs mount store mnt
    as_user sh -c './zarrfs unmount mnt < mnt/a/data.raw'
}

user_allows_others() {
    hide /etc/fuse.conf
    as_user ./zarrfs mount --allow-other store mnt
}

root_without_capability() {
    setpriv --bounding-set -sys_admin --inh-caps -sys_admin ./zarrfs mount store mnt
}

"$1"
