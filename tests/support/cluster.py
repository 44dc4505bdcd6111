"""A real one-node SLURM cluster without accounting, in a network namespace with only loopback."""

import os
import shutil
import socket
import stat
import subprocess
import tempfile
from pathlib import Path

from support.user import needs, wait_for

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "ip", "unshare", "nsenter")
CONFIG = """\
ClusterName=test
SlurmUser=root
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={root}/munge.sock,cred_expire=10
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
MaxArraySize=3
GresTypes=gpu
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000 Gres=gpu:1
PartitionName=main Nodes=node Default=YES PriorityTier=1
PartitionName=urgent Nodes=node PriorityTier=2 PreemptMode=OFF
"""


class Cluster:
    def __init__(self):
        needs(os.geteuid() == 0 and all(map(shutil.which, PROGRAMS)), "root and SLURM's daemons")
        # Not under pytest's folder: a socket's path must be short, and open to all.
        self.root = Path(tempfile.mkdtemp(prefix="slurm"))
        self.root.chmod(0o755)
        self.env = {"SLURM_CONF": str(self.root / "slurm.conf")}
        self.prefix, self._daemons = [], []

    def _daemon(self, name, *command):
        with open(self.root / f"{name}.log", "w") as log:
            options = {"env": os.environ | self.env, "stdout": log, "stderr": log}
            self._daemons.append(subprocess.Popen([*self.prefix, *command], **options))
        return self._daemons[-1]

    def run(self, *command, check=True):
        options = {"env": os.environ | self.env, "capture_output": True, "text": True}
        return subprocess.run([*self.prefix, *command], check=check, **options).stdout

    def start(self):
        root, host = self.root, socket.gethostname().partition(".")[0]
        holder = self._daemon("namespace", "unshare", "--net", "sleep", "3600")
        wait_for(lambda: Path(f"/proc/{holder.pid}/comm").read_text() == "sleep\n", 10)
        self.prefix = ["nsenter", f"--target={holder.pid}", "--net"]
        self.run("ip", "link", "set", "lo", "up")
        # The resolver gives no IPv4 address on a machine that has only 127.0.0.1.
        self.run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
        (root / "key").touch(0o600)
        (root / "key").write_bytes(os.urandom(64))
        os.mknod(root / "gpu0", stat.S_IFCHR | 0o666, os.stat("/dev/null").st_rdev)
        (root / "gres.conf").write_text(f"Name=gpu File={root}/gpu0\n")
        (root / "slurm.conf").write_text(CONFIG.format(root=root, host=host))
        (root / "spool").mkdir()
        files = {
            "key-file": "key",
            "socket": "munge.sock",
            "pid-file": "m.pid",
            "seed-file": "seed",
        }
        self._daemon("munged", "munged", "-F", *(f"--{k}={root / v}" for k, v in files.items()))
        wait_for((root / "munge.sock").exists, 30)
        self._daemon("slurmctld", "slurmctld", "-D")
        self._daemon("slurmd", "slurmd", "-D", "-N", "node")
        wait_for(lambda: "idle" in self.run("sinfo", "-h", "-o%T", check=False), 60)

    def jobs(self, *fields, states="all"):
        """A tuple of squeue's `fields`, such as "T" for the state, for each job and task."""
        layout = "|".join(f"%{field}" for field in fields)
        lines = self.run("squeue", "-h", "-r", f"--states={states}", "-Si", f"-o{layout}")
        return [tuple(line.split("|")) for line in lines.splitlines()]

    def drain(self):
        wait_for(lambda: not self.run("squeue", "-h"), 400)

    def stop(self):
        try:
            if len(self._daemons) == 4:  # Jobs first, or they would outlive the cluster.
                self.run("scancel", "--me")
                self.drain()
        finally:
            for daemon in reversed(self._daemons):
                daemon.terminate()
                daemon.wait()
            shutil.rmtree(self.root)
