"""A symbol server on this machine, and a program whose files it can serve."""

import struct
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import UUID

from harness.process import run, windows_path
from harness.scripted import BUILD_ID, FRAME, Script
from harness.workspace import Workspace


class Request(BaseHTTPRequestHandler):
    def answer(self, status: int, body: bytes = b"", **headers: object) -> None:
        self.send_response(status)
        headers.setdefault("Content_Length", len(body))
        for name, value in headers.items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object, **__: object) -> None:
        pass


Answer = bytes | Callable[[Request], None]


class SymbolServer:
    """Serves `files` by their paths below `url`, and lists in `asked` every path asked for."""

    def __init__(self) -> None:
        self.files: dict[str, Answer] = {}
        self.otherwise: Answer = lambda request: request.answer(404, b"<html>Not found</html>")
        self.asked: list[str] = []
        self.closing = threading.Event()
        owner = self

        class Handler(Request):
            def do_GET(self) -> None:
                path = self.path.removeprefix("/store/")
                owner.asked.append(path)
                answer = owner.files.get(path, owner.otherwise)
                try:
                    self.answer(200, answer) if isinstance(answer, bytes) else answer(self)
                except ConnectionError:
                    pass  # the client has refused it

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/store"

    def __enter__(self) -> "SymbolServer":
        threading.Thread(target=self.server.serve_forever, args=(0.02,)).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()


class Build:
    """App.exe, whose one function only App.pdb names. Keys are paths in a symbol store."""

    def __init__(self, work: Workspace, function: str):
        self.work = work
        self.folder = work.folder / function
        self.folder.mkdir()
        (self.folder / "a.c").write_text(f"int {function}(void) {{ return {len(function)}; }}\n")
        run(["clang", f"--target={work.target.triplet}", "-g", "-gcodeview", "-c", "a.c"],
            self.folder)
        run(["lld-link", "/debug", f"/entry:{function}", "/subsystem:console", "/nodefaultlib",
             "/safeseh:no", "/base:0x10000000", "/timestamp:11259375", "/pdbaltpath:App.pdb",
             "/out:App.exe", "a.o"], self.folder)
        self.exe = (self.folder / "App.exe").read_bytes()
        self.pdb = (self.folder / "App.pdb").read_bytes()
        self.guid, self.age = struct.unpack_from("<16sI", self.exe, self.exe.index(b"RSDS") + 4)
        [pe] = struct.unpack_from("<I", self.exe, 60)
        [size] = struct.unpack_from("<I", self.exe, pe + 80)
        self.exe_key = f"App.exe/00ABCDEF{size:x}/App.exe"
        self.pdb_key = f"App.pdb/{UUID(bytes_le=self.guid).hex.upper()}{self.age:X}/App.pdb"
        run(["gcab", "-cz", "App.pd_", "App.pdb"], self.folder)
        self.cabinet = (self.folder / "App.pd_").read_bytes()
        self.cabinet_key = self.pdb_key[:-1] + "_"

    def record(self, folder: Path, with_exe: bool = True, others: tuple[str, ...] = ()) -> None:
        """Writes a recording with samples in the function, and in the `others`, which are gone."""
        if with_exe:
            (folder / "App.exe").write_bytes(self.exe)
        script = Script(self.work, self.folder / "App.exe", windows_path(folder / "App.exe"))
        script.add(BUILD_ID, struct.pack("<2I16s8s", 1, self.age, self.guid, b"App.pdb"))
        script.thread(1)
        script.samples(100, script.add(FRAME, struct.pack("<2IQ", 0, 1, 0x10001001)))
        for path in others:
            script.samples(1, script.frame_in(script.module(path), 0x1000))
        script.write(folder / "gmon.out.tick")


def cached_files(cache: Path) -> list[str]:
    """All but the notes of what was not found."""
    return sorted(path.relative_to(cache).as_posix() for path in cache.rglob("*")
                  if path.is_file() and path.parent.name != "000NotFound")
