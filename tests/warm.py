"""Stand-ins for the commands of RUN lines, which fork from a process that has imported Netwright already.

Importing would be most of the lit suite's time. The tests of the docs start the real commands.
"""

import gc
import marshal
import os
import runpy
import signal
import socket
import subprocess
import sys
import sysconfig
import traceback
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from tempfile import TemporaryDirectory

COMMANDS = ("netwright", "netwright-opt", "filecheck", "check-numbers")

CLIENT = """#!{python} -IS
import marshal, os, socket, sys
with socket.socket(socket.AF_UNIX) as server:
    server.connect({address!r})
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(marshal.dumps((sys.argv, os.getcwd(), dict(os.environ))))
    server.shutdown(socket.SHUT_WR)
    sys.exit(int(server.recv(8) or 139))
"""


@contextmanager
def warm_commands():
    """A folder to put first on PATH."""
    with TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{folder}/socket")
        listener.listen()
        for name in COMMANDS:
            Path(folder, name).write_text(CLIENT.format(python=sys.executable, address=address))
            Path(folder, name).chmod(0o755)
        # Python remembers whether a stream can seek, so the server's must be pipes, as most of its clients' are.
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-P", __file__], stdin=listener, **pipes) as server:
            listener.close()  # If the server dies, clients are refused and do not wait.
            try:
                yield folder
            finally:
                server.kill()


def run_command():
    name = Path(sys.argv[0]).name
    try:
        if name == "check-numbers":
            return import_module("netwright.tools.check_numbers").main()
        runpy.run_path(f"{sysconfig.get_path('scripts')}/{name}", run_name="__main__")
    except SystemExit as exit:
        return int(exit.code or 0)
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
    return 0


def answer(client):
    for number, stream in enumerate(socket.recv_fds(client, 1, 3)[1]):
        os.dup2(stream, number)
    sys.argv, folder, environment = marshal.loads(client.makefile("rb").read())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    client.sendall(b"%d" % run_command())


def serve(listener):
    ours = (module.name for module in walk_packages(import_module("netwright").__path__, "netwright."))
    for name in ("numpy.random", "filecheck.main", *ours):
        import_module(name)
    gc.freeze()
    gc.set_threshold(100_000)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with listener.accept()[0] as client:
            if os.fork() == 0:
                try:
                    answer(client)
                finally:
                    os._exit(0)


if __name__ == "__main__":
    serve(socket.socket(fileno=os.dup(0)))
