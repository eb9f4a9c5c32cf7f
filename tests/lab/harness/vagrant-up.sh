#!/bin/bash
# vagrant-up.sh FOLDER COMMAND...: brings the Vagrantfile's node up under a libvirt of its own, and runs the command.
# Run it in new mount and PID namespaces: all that it starts then ends with it.
set -euo pipefail
folder=$1
shift

mount -t tmpfs none /run
mkdir -p /run/lock "$folder"/{var/lib/libvirt/images,var/log/libvirt,var/cache/libvirt,etc}
cp -a /etc/libvirt "$folder/etc/"
rm -f "$folder"/etc/libvirt/qemu/networks/autostart/*
# The lab has no cgroup controllers to give, and its folders are root's alone.
cat > "$folder/etc/libvirt/qemu.conf" <<END
user = "root"
group = "root"
remember_owner = 0
security_driver = "none"
namespaces = []
cgroup_controllers = []
END
for path in /etc/libvirt /var/{lib,log,cache}/libvirt; do mount --bind "$folder$path" "$path"; done
virtlogd --daemon
libvirtd --daemon

if ! vagrant up --provider libvirt --no-tty; then
    vagrant ssh --command 'journalctl --no-pager --lines 60 --unit volready'
    exit 1
fi
vagrant ssh-config > "$folder/ssh-config"
printf 'ControlMaster auto\nControlPersist 600\nControlPath /run/vagrant-ssh\n' >> "$folder/ssh-config"
"$@"
vagrant destroy --force
