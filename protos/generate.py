"""Writes the Python code of the wire format: into the library, or under the folder given."""

import sys
from pathlib import Path

from grpc_tools import protoc

HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    root = sys.argv[1] if sys.argv[1:] else HERE.parent
    outputs = [f"--python_out={root}", f"--pyi_out={root}"]
    sys.exit(protoc.main(["", f"-Ippdm_mpc/net={HERE}", *outputs, "ppdm_mpc/net/ppdm_v1.proto"]))
