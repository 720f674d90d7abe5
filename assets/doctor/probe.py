"""What `sandbox doctor` runs in containers.

probe.py listen WORD    answers TCP and UDP with WORD for five minutes, and prints where
probe.py try JSON       tries to reach such listeners, and prints what answered
probe.py self           prints what this container has: interfaces, IPv6 addresses, privileges
"""

import json
import os
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

PATIENCE = 1.5


def lines(path):
    if not os.path.exists(path):
        return []
    with open(path) as file:
        return [line.split() for line in file]


def own_addresses():
    trie = lines("/proc/net/fib_trie")
    local = {before[-1] for before, line in zip(trie, trie[1:]) if line[-1] == "LOCAL"}
    return sorted(address for address in local if not address.startswith("127."))


def listen(word):
    tcp = socket.create_server(("", 0), backlog=128)
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("", 0))

    def answer_tcp():
        while True:
            with tcp.accept()[0] as connection:
                connection.sendall(word)

    def answer_udp():
        while True:
            udp.sendto(word, udp.recvfrom(64)[1])

    for answer in answer_tcp, answer_udp:
        threading.Thread(target=answer, daemon=True).start()
    ports = {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1]}
    print(json.dumps({"addresses": own_addresses(), **ports}), flush=True)
    time.sleep(300)


def answers(protocol, address, listener):
    try:
        if protocol == "icmp":
            with socket.socket(type=socket.SOCK_DGRAM, proto=socket.IPPROTO_ICMP) as ping:
                ping.settimeout(PATIENCE)
                ping.sendto(b"\x08\0\0\0\0\0\0\x01", (address, 0))
                return ping.recv(64)[0] == 0
        with socket.socket(type=socket.SOCK_STREAM if protocol == "tcp" else socket.SOCK_DGRAM) as client:
            client.settimeout(PATIENCE)
            client.connect((address, listener[protocol]))
            if protocol == "udp":
                client.send(b"?")
            return client.recvfrom(64)[0].decode() == listener["word"]
    except OSError:
        return False


def attempt(listener):
    ways = [(protocol, address) for protocol in ("tcp", "udp", "icmp") for address in listener["addresses"]]
    with ThreadPoolExecutor(64) as pool:
        results = pool.map(lambda way: answers(*way, listener), ways)
        return [{"protocol": protocol, "address": address} for (protocol, address), ok in zip(ways, results) if ok]


def succeeds(attempt, *arguments):
    try:
        attempt(*arguments)
        return True
    except OSError:
        return False


def open_ping_socket():
    socket.socket(type=socket.SOCK_DGRAM, proto=socket.IPPROTO_ICMP).close()


def connect_to_link(index):
    """Sends nothing. It succeeds only where the interface has an IPv6 address to send from."""
    with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as client:
        client.connect(("ff02::1", 9, 0, index))


def with_ipv6():
    # A runtime with a /proc of its own may not list an address that is there.
    usable = {name for index, name in socket.if_nameindex() if succeeds(connect_to_link, index)}
    return sorted((usable | {line[-1] for line in lines("/proc/net/if_inet6")}) - {"lo"})


def describe():
    status = {line[0]: line[-1] for line in lines("/proc/self/status") if line}
    return {
        # Docker 20.10 adds a default route even here, to a gateway that does not exist, so routes are not counted.
        "interfaces": len({line[0] for line in lines("/proc/net/route")[1:]}),
        "ipv6": with_ipv6(),
        "canPing": succeeds(open_ping_socket),
        "uid": os.getuid(),
        "capabilities": int(status["CapEff:"], 16) != 0,
    }


if sys.argv[1] == "listen":
    listen(sys.argv[2].encode())
else:
    print(json.dumps(attempt(json.loads(sys.argv[2])) if sys.argv[1] == "try" else describe()))
