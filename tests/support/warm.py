"""A Python that starts at once, since it is forked from one that has loaded the libraries.

The tests start some 200 processes, and each would take a second or two over its imports. The
stand-in for `python` hands its arguments, environment and open files to a server, passes signals on
to the fork, and ends as that does. The package itself is imported anew each time.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_LIBRARIES = """
filelock hydra._internal.hydra jinja2 joblib loky matplotlib.backends.backend_agg
matplotlib.backends.backend_pdf matplotlib.figure pandas pydantic.main rich.console scipy.optimize
requests scipy.sparse.linalg scipy.stats torch wandb wandb.apis._generated wandb.apis.public
wandb.sdk.artifacts._generated wandb_workspaces.workspaces
"""
_STAND_IN = """#!{python} -IS
import json, os, signal, socket, sys
held = [n for n in map(int, os.listdir("/proc/self/fd")) if os.path.exists(f"/proc/self/fd/{{n}}")]
line = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
line.connect({address!r})
for passed in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2:
    signal.signal(passed, lambda number, _: line.send(bytes([number])))
asked = json.dumps([sys.argv, dict(os.environ), os.getcwd(), held, os.getpid()])
socket.send_fds(line, [asked.encode()], held)
for number in held:
    os.close(number)
if (status := int(line.recv(16))) < 0:
    if status != -signal.SIGKILL:
        signal.signal(-status, signal.SIG_DFL)
    os.kill(os.getpid(), -status)
os._exit(status)
"""
_ABOVE_ALL_FILES = 500
# Memory that is freed is kept, since asking for it again takes a tenth of the tests' time.
_SERVERS_OWN = {"MALLOC_TRIM_THRESHOLD_": str(2**28), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
_SERVERS_OWN |= {"WANDB_ERROR_REPORTING": "false"}


def _run(arguments):
    """As Python reads its command line, as far as the tests need."""
    is_safe = "-P" in arguments[:2] or os.environ.get("PYTHONSAFEPATH")
    while arguments[0] in ("-P", "-B", "-u"):
        del arguments[0]
    added = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    sys.path[:0] = [*([] if is_safe else [os.getcwd()]), *added]
    importlib.invalidate_caches()
    sys.modules["__main__"] = main = type(sys)("__main__")
    match arguments:
        case ["-c", code, *rest]:
            sys.argv = ["-c", *rest]
            exec(code, vars(main))
        case ["-m", module, *rest]:
            sys.argv = [module, *rest]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case _:
            sys.argv = arguments
            runpy.run_path(arguments[0], run_name="__main__")


def _become(files, argv, env, folder, numbers, stand_in):
    """Returns the exit status."""
    for offset, file in enumerate(files):
        os.dup2(file, _ABOVE_ALL_FILES + offset)
    os.closerange(0, _ABOVE_ALL_FILES)
    for offset, number in enumerate(numbers):
        os.dup2(_ABOVE_ALL_FILES + offset, number)
        os.close(_ABOVE_ALL_FILES + offset)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    os.getppid, tempfile.tempdir, sys.executable = psutil.Process(stand_in).ppid, None, argv[0]
    signal.signal(signal.SIGINT, signal.default_int_handler)
    atexit._clear()
    try:
        _run(argv[1:])
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
            return 1
        return end.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        threading._shutdown()
        atexit._run_exitfuncs()
        sys.stdout.flush()
    return 0


class _Start(socketserver.BaseRequestHandler):
    def handle(self):
        asked, files, *_ = socket.recv_fds(self.request, 2**20, 64)
        if not (child := os.fork()):
            self.request.close()
            self.server.socket.close()
            os._exit(_become(files, *json.loads(asked)))
        for file in files:
            os.close(file)
        threading.Thread(target=self._pass_on_signals, args=[child], daemon=True).start()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with suppress(ConnectionError):
            self.request.send(b"%d" % status)

    def _pass_on_signals(self, child):
        with suppress(OSError):
            while number := self.request.recv(1):
                os.kill(child, number[0])
            os.kill(child, signal.SIGKILL)  # The line closes if the stand-in is killed.


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    socket_type, max_children, request_queue_size = socket.SOCK_SEQPACKET, 1000, 64


def _serve(address):
    server, tests = _Server(address, _Start), os.getppid()
    print(flush=True)
    for library in _LIBRARIES.split():
        importlib.import_module(library)
    importlib.import_module("numba").njit(lambda: 0)()  # Its first use loads more of it.
    gc.freeze()
    server.timeout = 1
    while os.getppid() == tests:
        server.handle_request()
        server.collect_children()


@contextmanager
def warm_python():
    """The stand-in's path."""
    command = [sys.executable, "-P", __file__]
    with tempfile.TemporaryDirectory() as folder:
        stand_in, address = Path(folder, "python"), os.path.join(folder, "socket")
        stand_in.write_text(
            _STAND_IN.format(python=Path(sys.executable).resolve(), address=address)
        )
        stand_in.chmod(0o700)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        with subprocess.Popen(
            [*command, address], env=os.environ | _SERVERS_OWN, **pipes
        ) as server:
            server.stdout.readline()
            try:
                yield str(stand_in)
            finally:
                server.kill()


if __name__ == "__main__":
    _serve(sys.argv[1])
