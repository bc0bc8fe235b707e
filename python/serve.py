"""What `breakeven time-model` and `time-python` start in the user's Python."""

import argparse
import json
import os
import socket
import sys

parser = argparse.ArgumentParser()
for name in ("functions", "onnx", "over", "scratch", "program"):
    parser.add_argument(f"--{name}")
for name in ("supervisor", "caller", "cores"):
    parser.add_argument(f"--{name}", type=int)
for name in ("tolerance", "seconds"):
    parser.add_argument(f"--{name}", type=float)
for name in ("dim", "provider", "data"):
    parser.add_argument(f"--{name}", action="append", default=[])
flags = parser.parse_args()
channel = socket.socket(fileno=flags.supervisor)
channel.set_inheritable(False)

if flags.caller is not None:
    # `compare` answers in its own process. This one stands in for it until either ends.
    caller = socket.socket(fileno=flags.caller)
    socket.send_fds(caller, [b"."], [channel.fileno()])
    caller.recv(1)
    sys.exit()

# Outside the terminal's process group, reading from it would stop this process.
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
try:
    from breakeven._functions import Functions
    from breakeven._server import Server, Source, Unfit, describe, send
except Exception as error:
    reason = f"{sys.executable}: {error}; it needs Python 3.10 and NumPy (see --python)"
    text = json.dumps({"refused": reason})
    channel.sendall(f"{len(text)}\n{text}".encode())
    sys.exit()

try:
    if flags.onnx:
        from breakeven._onnx import Model
    source: Source = Model(flags) if flags.onnx else Functions.of_file(flags.functions)
except Unfit as error:
    send(channel, {"refused": str(error)})
except (Exception, SystemExit) as error:
    send(channel, {"refused": f"{flags.onnx or flags.functions}: {describe(error)}"})
else:
    Server(source, flags.tolerance).serve(channel)
