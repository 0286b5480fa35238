# PyInstaller: one folder, with the window's program and its twin for the command line.
# installer/build.ps1 and installer/build-on-debian.sh run it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.insert(0, SPECPATH)
from installer import assets

WORK = Path(SPECPATH, "build")
WORK.mkdir(exist_ok=True)
# numba keeps compiled code beside a module's source, and without it would compile at each start.
AS_SOURCE = ["engine", "pybaselines"]
UNUSED_MODULES = [
    "dask", "distributed", "matplotlib", "pandas", "pytest", "setuptools", "tkinter",
    "OpenGL", "pyqtgraph.examples", "pyqtgraph.opengl", "PySide6.QtNetwork",
    "sympy", "torch._dynamo", "torch._inductor", "torch.onnx", "torch.utils.tensorboard",
]
UNUSED_FILES = (
    "opengl32sw.dll", "translations", "qt6network", "plugins/tls", "psims/controlled",
    "torch/bin/", "torch/include/", "torch/share/", "torch/_inductor/", "torch/_dynamo/",
)

program = Analysis(
    ["main.py"],
    datas=[
        ("resources", "resources"),
        ("docs", "docs"),
        *collect_data_files("chardet"),
        ("engine/records/db/migrations", "engine/records/db/migrations"),
    ],
    hiddenimports=[
        *collect_submodules("cli"),
        *collect_submodules("engine.estimators"),  # the table of methods names them
        *collect_submodules("gui.pages"),
        "engine.lab.lab",
        "pymysql",
        "serial.urlhandler.protocol_socket",
        "sqlalchemy.dialects.mysql.pymysql",
    ],
    excludes=UNUSED_MODULES,
    module_collection_mode=dict.fromkeys(AS_SOURCE, "py"),
)


def used(entries):
    def is_used(name):
        name = Path(name).as_posix().lower()
        return "__pycache__" not in name and not any(part in name for part in UNUSED_FILES)

    return [entry for entry in entries if is_used(entry[0])]


# apsw is compiled throughout, so it is not among the pure modules.
assets.write_licences(WORK / "Licences.txt", ["apsw", *(entry[0] for entry in program.pure)])
assets.write_installer_settings(WORK / "version.nsh")
icon, archive = assets.write_icon(WORK / "breathprint.ico"), PYZ(program.pure)
twins = [
    EXE(
        archive, program.scripts, [], name=name, console=console, exclude_binaries=True,
        contents_directory="breathprint-files", icon=str(icon), version=assets.version_details(name),
        upx=False,
    )
    for name, console in (("Breathprint", False), ("breathprint-cli", True))
]
COLLECT(*twins, used(program.binaries), used(program.datas), name="Breathprint", upx=False)
