"""Programs for .NET and Node, whose 64-bit builds come from conda-forge."""

import json
import os
import shutil
from pathlib import Path

from harness.hosted import Program
from harness.process import run
from harness.target import ROOT
from harness.tools import need, need_programs
from harness.workspace import Workspace, source_path

DOTNET = Path(os.environ.get("TEST_DOTNET", ROOT / "build" / "dotnet" / "dotnet" / "dotnet.exe"))
NODE = Path(os.environ.get("TEST_NODE", ROOT / "build" / "node" / "node.exe"))
ANY_DOTNET = {"runtimeOptions": {"rollForward": "Major",
                                 "framework": {"name": "Microsoft.NETCore.App", "version": "3.1.0"}}}
# With or without a profiler, .NET crashes under Wine 8 as it frees code that is mapped twice.
FREES_CODE = {"DOTNET_EnableWriteXorExecute": "0"}


def dotnet(work: Workspace, source: str, env: dict[str, str] | None = None) -> Program:
    """Mono's compiler is a small part of the size of .NET's own, and .NET runs what it makes."""
    need(DOTNET)
    need_programs("mcs")
    assembly = work.folder / Path(source).with_suffix(".dll")
    run(["mcs", "-optimize+", f"-out:{assembly}", source_path(source)], work.folder)
    assembly.with_suffix(".runtimeconfig.json").write_text(json.dumps(ANY_DOTNET))
    # Wine loads no assembly while its mscoree.dll is turned off.
    overrides = os.environ.get("WINEDLLOVERRIDES", "").replace("mscoree,", "")
    return Program([DOTNET, assembly.name], {"WINEDLLOVERRIDES": overrides,
                                             "DOTNET_CLI_TELEMETRY_OPTOUT": "1", **(env or {})})


def node(work: Workspace, source: str, *flags: str) -> Program:
    need(NODE)
    shutil.copy(source_path(source), work.folder)
    # Wine 8 says that it is Windows 7.
    return Program([NODE, *flags, source], {"NODE_SKIP_PLATFORM_CHECK": "1"}, needs_files=True)
