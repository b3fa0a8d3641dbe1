"""A program that opens listening sockets in a sandbox's network and hands them to Darner.

A socket stays in the network in which it was made, so Darner can then accept connections from outside, and the sandbox
needs no program of its own for it. Arguments: Darner's Unix socket, the process whose network to join (`-` to stay in
this one, and keep it alive until Darner hangs up), and the ports.
"""

import ctypes
import fcntl
import os
import socket
import sys

NS_GET_USERNS = 0xB701


def join_network(pid: str) -> None:
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    libc = ctypes.CDLL(None, use_errno=True)
    for namespace in (fcntl.ioctl(network, NS_GET_USERNS), network):
        if libc.setns(namespace, 0):
            raise OSError(ctypes.get_errno(), "setns")


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)
    except (OSError, ValueError):
        return socket.create_server(("", port))


def main(address: str, pid: str, *ports: str) -> None:
    with socket.socket(socket.AF_UNIX) as darner:
        darner.connect(address)
        if pid != "-":
            join_network(pid)
        listeners = [listen(int(port)) for port in ports]
        socket.send_fds(darner, [b"."], [listener.fileno() for listener in listeners])
        darner.recv(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
