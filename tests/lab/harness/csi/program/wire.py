"""Just enough protobuf and gRPC serving that the plugin needs no generated code."""

import signal
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import grpc

VARINT, BYTES = 0, 2


def _varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def encode(*values):
    """Fields 1, 2, ... are these texts, messages or numbers. None leaves one out, and a list repeats it."""
    message = b""
    for number, field in enumerate(values, 1):
        for value in field if isinstance(field, list) else [field]:
            if isinstance(value, int):
                message += bytes([number << 3 | VARINT]) + _varint(value) if value else b""
            elif value is not None:
                data = value.encode() if isinstance(value, str) else value
                message += bytes([number << 3 | BYTES]) + _varint(len(data)) + data
    return message


def encode_map(mapping):
    return [encode(key, value) for key, value in mapping.items()]


def decode(message):
    """The values of each field, by its number."""
    fields, data = defaultdict(list), iter(message)

    def varint(byte):
        return byte if byte < 0x80 else byte & 0x7F | varint(next(data)) << 7

    for first in data:
        tag, number = varint(first), varint(next(data))
        fields[tag >> 3].append(bytes(next(data) for _ in range(number)) if tag & 7 == BYTES else number)
    return fields


def text(fields, number):
    return b"".join(fields[number]).decode()


def inner(fields, number):
    return decode(b"".join(fields[number]))


def text_map(fields, number):
    return {text(entry, 1): text(entry, 2) for entry in map(decode, fields[number])}


def serve(path, services, on_call=lambda context: None):
    """Log each call by name. As real plugins do, take the socket away on SIGTERM."""

    def handler(name, method):
        def call(request, context):
            print(name, flush=True)
            on_call(context)
            return method(decode(request), context) or b""

        return grpc.unary_unary_rpc_method_handler(call)

    handlers = [
        grpc.method_handlers_generic_handler(service, {name: handler(name, m) for name, m in methods.items()})
        for service, methods in services.items()
    ]
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    server = grpc.server(ThreadPoolExecutor(32), handlers)
    server.add_insecure_port(f"unix:{path}")
    server.start()
    print("serving", flush=True)
    stopping.wait()
    server.stop(0).wait()
