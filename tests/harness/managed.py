"""Programs for .NET and Node, whose 64-bit builds come from conda-forge."""

import json
import os
import shutil
from pathlib import Path

from harness.hosted import Program
from harness.process import ON_WINDOWS, WINE, run
from harness.target import ROOT
from harness.tools import need, need_programs
from harness.workspace import Workspace, source_path

DOTNET = Path(os.environ.get("TEST_DOTNET", ROOT / "build" / "dotnet" / "dotnet" / "dotnet.exe"))
NODE = Path(os.environ.get("TEST_NODE", ROOT / "build" / "node" / "node.exe"))
ANY_DOTNET = {"runtimeOptions": {
    "rollForward": "Major", "framework": {"name": "Microsoft.NETCore.App", "version": "3.1.0"}}}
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
    if not ON_WINDOWS:  # Wine 8 would pass for Windows 7, where V8 gives no unwind data
        run([*WINE, "reg", "add", r"HKCU\Software\Wine\AppDefaults\node.exe", "/v", "Version",
             "/d", "win10", "/f"], work.folder)
    return Program([NODE, *flags, source], needs_files=True)


def dotnet_split(work: Workspace) -> Program:
    return dotnet(work, "split.cs")


def dotnet_stress(work: Workspace) -> Program:
    return dotnet(work, "churn.cs", FREES_CODE)


def node_split(work: Workspace) -> Program:
    """If V8 compiles in the background, then on a busy machine either function may stay in a tier
    that is four times slower, and the split is no longer 75 to 25."""
    return node(work, "split.js", "--no-concurrent-recompilation")


def node_stress(work: Workspace) -> Program:
    return node(work, "churn.js", "--expose-gc", "--compact-on-every-full-gc")
