#!/bin/bash
# Runs a small whole workflow, and a study, locally and through a one-node Slurm, and compares the tables byte for byte.
# Usage, as root, with ghbf[slurm] on PATH and Debian's slurm-wlm, munge and iproute2: loopback.sh NEW_FOLDER
# Slurm lives in private network, mount, host-name and process namespaces, so nothing outlasts the script.
set -euo pipefail

if [ $$ != 1 ]; then
    mkdir "${1:?Name a new folder to work in.}"
    exec unshare --net --uts --mount --pid --fork --mount-proc --kill-child bash "$0" "$1"
fi
profile=$(dirname "$(realpath "$0")")
cd "$1"

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # With 127.0.0.1 alone, the resolver thinks that there is no IPv4.
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /etc/slurm
mkdir -p /run/munge /run/slurm/{state,spool}
mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed

cat > /etc/slurm/slurm.conf <<END
ClusterName=loopback
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=4000
PartitionName=main Nodes=localhost Default=YES State=UP
END
slurmctld
slurmd
timeout 60 bash -c 'until [ "$(sinfo --noheader --format %T)" = idle ]; do sleep 1; done'

echo '{n_datasets: 4, compute: {chunk_size: 2}, analyses: {as_published: null}, robustness: null}' > small.yaml
ghbf run --config small.yaml --out local
# This Slurm keeps no accounts, so the executor must ask squeue.
slurm=(--profile "$profile" --slurm-no-account --slurm-status-command squeue
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2)
ghbf run --config small.yaml --out cluster -- "${slurm[@]}"

ghbf simulate --subjects 70 --out trials.csv
study=(trials.csv --model rw --vary 'learning_rate ~ won' --hierarchical --draws 100)
ghbf fit "${study[@]}" --out local_study
ghbf fit "${study[@]}" --out cluster_study -- "${slurm[@]}"

ghbf audit cluster
ghbf audit cluster_study
tables() { (cd "$1" && find . -name '*.csv' -o -name '*.parquet' | sort | xargs sha256sum); }
diff <(tables local) <(tables cluster)
diff <(tables local_study) <(tables cluster_study)
echo "Slurm ran $(grep -c 'WEXITSTATUS 0' slurmctld.log) jobs. All $( (tables cluster; tables cluster_study) | wc -l) tables are the local ones."
