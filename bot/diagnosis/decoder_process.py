"""Decodes untrusted files in a child process, so that a codec's crash harms no other photo."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe

from core.photo.decode import DecodeFailure, PhotoError, Pixels, decode, to_jpeg, to_pixels
from core.photo.plain_jpeg import without_metadata

log = logging.getLogger(__name__)

TIMEOUT_S = 30  # seconds for a photo
START_TIMEOUT_S = 60  # seconds
TRIES = 2  # a first crash may be due to the previous photo, or to a lack of memory
# Else glibc hands each picture's memory back, and faulting it in again costs 8 ms a photo.
KEEP_HEAP = {"MALLOC_TRIM_THRESHOLD_": "64000000", "MALLOC_MMAP_THRESHOLD_": "32000000"}

OnPixels = Callable[[tuple[int, int], Pixels], object]  # gets a picture's size and its pixels
DecodeAndEncode = Callable[[bytes, int, OnPixels], bytes]


def decode_and_encode(content: bytes, side: int, on_pixels: OnPixels) -> bytes:
    """Decode a file and return the JPEG to store. `on_pixels` runs first, to start inference."""
    picture = decode(content)
    on_pixels(picture.size, to_pixels(picture, side))
    return without_metadata(content, picture.size) or to_jpeg(picture)


class Decoder:
    """A child process for one thread that decodes a photo at a time, and restarts on a crash."""

    def __init__(self) -> None:
        self._closed = False
        self._start()

    def decode_and_encode(self, content: bytes, side: int, on_pixels: OnPixels) -> bytes:
        for _ in range(TRIES):
            self._await_start()
            with contextlib.suppress(EOFError, OSError):
                self._pipe.send((content, side))
                while self._pipe.poll(TIMEOUT_S):
                    match self._pipe.recv():
                        case bytes(kept):
                            return kept
                        case DecodeFailure() as failure, message:
                            raise PhotoError(failure, message)
                        case size, pixels:
                            on_pixels(size, pixels)
            if not self._closed:
                log.warning("A photo crashed or hung the decoder.")
            self._kill()
        self._await_start()  # which raises if the service is stopping
        raise PhotoError(DecodeFailure.DAMAGED, "the file is damaged: it stops the decoder")

    def close(self) -> None:
        """Stop the child process. Any thread may call this."""
        self._closed = True
        self._kill()

    def _start(self) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | KEEP_HEAP | {"LEAFWISE_TOKEN": ""},
                process_group=0,  # out of Ctrl-C's reach; it ends when its pipe closes
            )
        self._ready = False

    def _await_start(self) -> None:
        """Restart the child if it has died, and wait for it. A failure is not the photo's fault."""
        if self._child.poll() is not None and not self._closed:
            self._pipe.close()
            self._start()
        if not self._ready:
            with contextlib.suppress(EOFError, OSError):
                self._ready = self._pipe.poll(START_TIMEOUT_S) and self._pipe.recv()
        if self._closed or not self._ready:
            self._kill()
            raise ChildProcessError("The decoder is not running.")

    def _kill(self) -> None:
        self._child.kill()
        self._child.wait()


def main() -> None:
    with Connection(int(sys.argv[-1])) as pipe, contextlib.suppress(EOFError, ConnectionError):
        pipe.send(True)
        while True:
            content, side = pipe.recv()
            signal.alarm(2 * TIMEOUT_S)  # ends a hang that has outlived the service
            try:
                pipe.send(decode_and_encode(content, side, lambda *seen: pipe.send(seen)))
            except PhotoError as error:
                pipe.send((error.failure, str(error)))
            signal.alarm(0)


if __name__ == "__main__":
    main()
